#include "faults/shell_command.h"

#include "base/hash.h"
#include "syscall/names.h"
#include "target/command_line.h"

#define FEWEST_DESCRIPTORS 4 /* the dynamic loader needs one besides the standard three */
#define MOST_DESCRIPTORS 12
#define LEAST_DATA_KB 256
#define MOST_DATA_KB (64 << 10)
#define FILE_LIMIT_UNIT 512

/* A limit may fail other calls than the fault did, so the evidence must agree too. */
static bool is_alike(const struct trial_result *one, const struct trial_result *other)
{
	return strcmp(one->effect, other->effect) == 0 &&
	       (one->verdict != VERDICT_SILENT_CORRUPTION ||
		strcmp(or_empty(one->call.path), "standard output") == 0 ||
		hash_without_digits(HASH_START, or_empty(one->evidence)) ==
			hash_without_digits(HASH_START, or_empty(other->evidence)));
}

enum attempt {
	SAME_RESULT,
	OTHER_RESULT,
	NO_EFFECT, /* so a higher limit has none either */
};

/* `before` and `after` stand around the command in a shell. */
static enum attempt try_shell(struct trial *trial, const char *before, const char *after)
{
	AUTO(trial_result_free) struct trial_result again = { 0 };
	AUTO(strings_free) struct strings prefix = { 0 };
	AUTO_FREE char *script = xformat("%sexec \"$@\"%s", before, after);

	strings_add_argv(&prefix, (char *[]){ "sh", "-c", script, "sh", NULL });
	if (!trial_repeat(trial, (struct run_options){ .prefix = &prefix }, &again) ||
	    !is_alike(&trial->result, &again))
		return again.verdict == VERDICT_NO_CHANGE ? NO_EFFECT : OTHER_RESULT;
	trial->result.call.shell =
		target_command_line(trial->env->target, before, &(struct strings){ 0 }, after);
	return SAME_RESULT;
}

static enum attempt try_limit(struct trial *trial, const char *command, uint64_t limit)
{
	AUTO_FREE char *before = xformat("%s %" PRIu64 "; ", command, limit);

	return try_shell(trial, before, "");
}

/* A write past the limit on a file's size is short, and the next one fails, as on a full disk. */
static void try_full_disk(struct trial *trial, const struct rule *rule)
{
	static const char file_limit[] = "trap '' XFSZ; ulimit -f";
	uint64_t blocks = (rule->allowance + rule->short_length) / FILE_LIMIT_UNIT;

	if (strcmp(or_empty(trial->result.call.path), "standard output") == 0)
		try_shell(trial, "", " > /dev/full");
	else if (trial->result.call.fd_kind == SF_FD_FILE &&
		 (!blocks || try_limit(trial, file_limit, blocks) != SAME_RESULT))
		try_limit(trial, file_limit, 0);
}

void find_shell_command(struct trial *trial, const struct rule *rule)
{
	int error = errno_of_result(rule->result);
	uint64_t limit = error == EMFILE ? FEWEST_DESCRIPTORS : LEAST_DATA_KB;

	/* Each attempt at a hang would take a whole timeout. */
	if (trial->result.verdict == VERDICT_HANG)
		return;
	if (error == ENOSPC || (rule->short_length && strstr(trial->result.call.syscall, "write")))
		try_full_disk(trial, rule);
	while (error == EMFILE && limit <= MOST_DESCRIPTORS &&
	       try_limit(trial, "ulimit -n", limit) == OTHER_RESULT)
		limit++;
	while (error == ENOMEM && limit <= MOST_DATA_KB &&
	       try_limit(trial, "ulimit -d", limit) == OTHER_RESULT)
		limit *= 2;
}
