#include "cli/rule_options.h"

#include "base/clock.h"
#include "base/number.h"
#include "cli/message.h"
#include "engine/engine.h"
#include "syscall/names.h"

#include <sys/stat.h>

static int add_rule(struct rule_options *options, const char *option, const char *kind,
		    const char *value, struct error *err)
{
	AUTO_FREE char *text = xformat("%s%s", kind, value);
	AUTO_FREE char *brief = rule_display_text(value);
	AUTO_FREE char *origin = xformat("%s %s", option, brief);
	const struct rule *rule =
		ruleset_add(&options->load.rules, text, SPELLING_EXACT, origin, err);

	return rule ? 0 : -1;
}

static int set_expression(void *field, const char *value, struct error *err)
{
	struct rule_options *options = field;
	int taken = options->strace ? strace_options_take(options->strace, value, err) : 0;

	if (taken)
		return taken < 0 ? -1 : 0;
	return add_rule(options, "-e", "", value, err);
}

static int set_inject(void *options, const char *value, struct error *err)
{
	return add_rule(options, "--inject", "inject=", value, err);
}

static int set_fault(void *options, const char *value, struct error *err)
{
	return add_rule(options, "--fault", "fault=", value, err);
}

static int set_condition(void *options, const char *value, struct error *err)
{
	return add_rule(options, "--condition", "condition=", value, err);
}

static int set_errorload(void *field, const char *path, struct error *err)
{
	struct rule_options *options = field;
	struct errorload *load = &options->load;
	size_t before = load->rules.rules.count;
	uint64_t seed = load->rules.seed;
	bool had_seed = load->has_seed;

	if (errorload_read(path, load, err) < 0)
		return -1;
	if (had_seed && seed != load->rules.seed)
		options->other_seed = path;
	if (load->rules.rules.count > before)
		return 0;
	error_fill(err, EINVAL, "%s: it holds no rules", path);
	if (load->values.count)
		error_advise(err,
			     "its values have no timing; `sysfault campaign --faults` tries them");
	return -1;
}

static int set_seed(void *field, const char *value, struct error *err)
{
	struct rule_options *options = field;

	options->has_seed = true;
	return option_number(&options->seed, value, err);
}

#define AT(member) offsetof(struct rule_options, member)

const struct option_row rule_option_rows[] = {
	{ 'e', NULL, "RULE", set_expression, 0,
	  "Add a rule, inject=... or fault=...; see RULES. May be repeated." },
	{ 0, "inject", "SET:OPTIONS", set_inject, 0,
	  "The same as -e inject=SET:OPTIONS. May be repeated." },
	{ 0, "fault", "SET[:OPTIONS]", set_fault, 0,
	  "The same as -e fault=SET:OPTIONS. May be repeated." },
	{ 0, "condition", "NAME[:OPTIONS]", set_condition, 0,
	  "Add a state of the machine, such as disk-full; see CONDITIONS. May be repeated." },
	{ 0, "errorload", "FILE", set_errorload, 0,
	  "Add the rules of a JSON file: sysfault's own format, or a SyscaLLM configuration. May "
	  "be repeated." },
	{ 'P', "path", "PATH", option_list, AT(paths),
	  "Only calls on this file, or on anything under this directory, whether they name it "
	  "absolutely, relatively or by descriptor. PATH may be a pattern with *, ? and [...], "
	  "such as '*.log'. May be repeated." },
	{ 0, "trace-path", "PATH", option_list, AT(paths),
	  "strace's name for --path. May be repeated." },
	{ 0, "exact-paths", NULL, option_flag, AT(exact_paths),
	  "As in strace, -P DIR selects only the calls that name DIR or have a descriptor of it, "
	  "and not those on the files under it." },
	{ 0, "except", "PATH", option_list, AT(except),
	  "Never calls on this file, directory or pattern. May be repeated." },
	{ 0, "seed", "S", set_seed, 0, "The seed of prob= (default: the errorload's, or 0)." },
	{ 0 },
};

const char rule_help[] =
	"A rule is inject=SET:OPTION:OPTION..., as in strace -f. fault=SET is short for "
	"inject=SET:error=ENOSYS. SET lists names, numbers, /regexes and %classes with commas "
	"between, and a leading ! inverts it. If two rules fire on one call, the later one "
	"wins.\n\n"
	" What happens (* needs the ptrace engine):\n"
	"   error=ERRNO, retval=N     skip the call, and give this result\n"
	"   signal=SIG                raise a signal as the call starts\n"
	" * after                     run the call, then give the result\n"
	" * short=N                   run a read or write with at most N bytes\n"
	" * reset                     really end the connection, or refuse it\n"
	" * delay_enter=T[..T], delay_exit=T[..T]\n"
	" * poke_enter=@argN=HEX, poke_exit=@argN=HEX\n"
	" * syscall=NAME              run this harmless call in its place\n"
	" To which calls:\n"
	"   comm=NAME                 of threads with this name\n"
	"   argN=VALUE[/MASK]         with this argument, from arg1 to arg6\n"
	"   fd=file|socket|pipe       on this kind of descriptor\n"
	"   peer=[ADDRESS][/BITS][:PORT]\n"
	"                             on sockets with this remote end\n"
	"   local=[ADDRESS][/BITS][:PORT]\n"
	"                             on sockets with this near end\n"
	"   site=SITE                 from this call stack\n"
	" How often:\n"
	"   when=FIRST[..LAST][+[STEP]]\n"
	"   scope=thread|process|all  what when= counts over (default: thread)\n"
	"   prob=P, count=N           a seeded probability; a limit on faults";

const char condition_help[] =
	"A condition holds for every thread and call that the real one would touch. -P narrows "
	"those of a disk, and peer= and local= those of a peer. comm=, prob= and count= work as in "
	"rules. when=N and site=SITE choose the call at which it begins, and for=T ends it.\n\n"
	"   disk-full[:after=SIZE]    a short write, and then no new space\n"
	"   disk-broken, read-only    EIO; EROFS\n"
	"   disk-slow:delay=T[..T]    reads, writes and syncs wait\n"
	"   disk-slow:rate=SIZE, disk-slow:iops=N\n"
	"                             a running target's disk I/O is limited\n"
	"   no-descriptors, no-processes, no-memory\n"
	"                             every call that makes one, or takes more, fails\n"
	"   peer-down                 connections are reset, and new ones refused\n"
	"   peer-closed[:after=SIZE]  an orderly end of file, too early\n"
	"   peer-silent               nothing arrives\n"
	"   peer-slow:delay=T[..T]    replies arrive late\n"
	"   dns-down                  no name server answers";

void rule_options_set_start(struct ruleset *rules, struct fault_start start)
{
	bool only_conditions = true, stops_loader = false;

	VEC_EACH(rule, &rules->rules) {
		only_conditions &= rule->condition && !rule->has_site;
		stops_loader |= rule->condition == CONDITION_NO_MEMORY ||
				((rule->condition == CONDITION_NO_DESCRIPTORS ||
				  rule->condition == CONDITION_DISK_BROKEN) &&
				 !rule->paths.count);
	}
	rules->start = start;
	rules->start.after_loader |= !start.given && only_conditions && stops_loader;
}

struct ruleset *rule_options_finish(struct rule_options *options, struct error *err)
{
	struct ruleset *rules = &options->load.rules;

	if (options->other_seed && !options->has_seed) {
		error_fill(err, EINVAL, "--errorload: %s has another seed than a file before it",
			   options->other_seed);
		error_advise(err, "a run has one seed: choose it with --seed");
		return NULL;
	}
	if (options->exact_paths && !options->paths.count) {
		error_fill(err, EINVAL, "--exact-paths needs -P");
		return NULL;
	}
	ruleset_add_paths(rules, 0, &options->paths, &options->except);
	VEC_EACH(rule, &rules->rules)
		rule->exact_paths = options->exact_paths;
	if (options->has_seed)
		rules->seed = options->seed;
	VEC_EACH(rule, &rules->rules)
		if (rule->result_kind == RESULT_VALUE && errno_of_result(rule->result))
			message("warning: %s: the C library takes this value for the error %s",
				rule->origin, errno_label(errno_of_result(rule->result)).text);
	return rules;
}

bool rule_options_warn_of_folder(const struct rule_options *options, const char *root, bool always)
{
	bool matters = false;

	VEC_EACH(rule, &options->load.rules.rules)
		matters |= !rule->condition && (always || rule->first != 1 ||
						rule->last != UINT64_MAX || rule->step != 1);
	for (size_t i = 0; matters && !options->exact_paths && i < options->paths.count; i++) {
		AUTO_FREE char *path = xformat("%s%s", root ? root : "", options->paths.items[i]);
		struct stat info;

		if (stat(path, &info) < 0 || !S_ISDIR(info.st_mode))
			continue;
		message("warning: -P %s also selects and counts the calls on everything under that "
			"folder; --exact-paths selects only those on the folder, as strace does",
			options->paths.items[i]);
		return true;
	}
	return false;
}

void rule_options_free(struct rule_options *options)
{
	errorload_free(&options->load);
	strings_free(&options->paths);
	strings_free(&options->except);
}

static int set_start(void *field, const char *value, struct error *err)
{
	struct fault_start *start = field;

	*start = (struct fault_start){ .after_loader = strcasecmp(value, "loader") == 0,
				       .given = true };
	if (start->after_loader || parse_duration(value, SECOND, &start->delay_ns, err) == 0)
		return 0;
	return error_hint(err, "give the word loader, or a time such as 2s");
}

const struct option_row start_option_rows[] = {
	{ 0, "start-after", "loader|T", set_start, 0,
	  "Start the faults after the dynamic loader has loaded each program, or after a time such "
	  "as 2s. Earlier calls are not counted. The default is 0, or loader for conditions that "
	  "no program could start under." },
	{ 0 },
};

const struct option_row engine_option_rows[] = {
	{ 0, "engine", "E", option_engine, 0,
	  "auto (the default) takes the fastest engine that supports all the rules, and says "
	  "which. ebpf and ptrace name an engine; override, fmodret and lsm name one eBPF hook. A "
	  "named one never falls back." },
	{ 0 },
};

int option_engine(void *field, const char *value, struct error *err)
{
	return engine_choice_parse(value, field, err);
}
