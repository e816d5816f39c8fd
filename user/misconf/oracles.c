#include "misconf/oracles.h"

#include "base/quote.h"

#include <sys/param.h>

#define SHOWN_TAIL 1200

size_t oracles_first_failure(const struct target *target, const struct step_outputs *steps)
{
	size_t index = 0;

	VEC_EACH(script, &target->config.scripts) {
		bool seen = strstr(or_empty(step_output_at(steps, index)->console), script->oracle);

		if (*script->oracle && seen == script->absent)
			break;
		index++;
	}
	return index;
}

char *oracles_describe_failure(const struct target *target, size_t index)
{
	const struct ceit_script *script = &target->config.scripts.items[index];

	return xformat("step %zu %s \"%s\"", index + 1,
		       script->absent ? "printed" : "did not print", script->oracle);
}

static int fail_self_check(const struct target *target, const char *failure,
			   const struct step_output *step, struct error *err)
{
	AUTO_FREE char *printed = xformat("%s%s", or_empty(step->console), or_empty(step->log));
	size_t length = strlen(printed), skipped = length - MIN(length, SHOWN_TAIL);
	AUTO(text_free) struct text shown = { 0 };

	text_add(&shown, !length   ? "it printed nothing"
			 : skipped ? "its output ends:\n"
				   : "its output:\n");
	quote_utf8(&shown, printed + skipped, length - skipped);
	error_fill(err, EINVAL,
		   "the self-check of %s failed, with the configuration unchanged: %s\n%s",
		   target->name, failure, shown.bytes);
	return error_hint(err, "it runs in a sandbox, which has no service manager");
}

int oracles_check_golden(const struct target *target, const struct step_outputs *steps,
			 struct error *err)
{
	size_t failed = oracles_first_failure(target, steps);

	if (failed == target->config.scripts.count)
		return 0;
	AUTO_FREE char *failure = oracles_describe_failure(target, failed);

	return fail_self_check(target, failure, step_output_at(steps, failed), err);
}

int config_check_golden(const struct target *target, const struct run_result *run,
			struct error *err)
{
	const struct config_run_data *data = run->extension;
	const char *failures[] = { symptom_text(&run->stats, SYMPTOM_LIMIT),
				   symptom_text(&run->stats, SYMPTOM_NO_REPLY), data->failure,
				   symptom_text(&run->stats, SYMPTOM_NO_EXIT) };

	for (size_t i = 0; i < COUNT_OF(failures); i++)
		if (failures[i])
			return fail_self_check(
				target, failures[i],
				step_output_at(&data->steps, data->steps.list.count - 1), err);
	return oracles_check_golden(target, &data->steps, err);
}
