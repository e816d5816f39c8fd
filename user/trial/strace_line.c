#include "trial/strace_line.h"

#include "target/command_line.h"

static void build_strace(const char *call, const char *path, const char *expression,
			 struct strings *argv)
{
	strings_add_argv(argv, (char *[]){ "strace", "-f", "-qqq", "-o", "/dev/null", "-e", NULL });
	strings_take(argv, xformat("trace=%s", call));
	if (path) {
		strings_add(argv, "-P");
		strings_add(argv, path);
	}
	strings_add(argv, "-e");
	strings_add(argv, expression);
}

bool trial_try_strace(struct trial *trial, const char *call, const char *path,
		      const char *expression)
{
	AUTO(strings_free) struct strings argv = { 0 };
	AUTO(trial_result_free) struct trial_result again = { 0 };

	build_strace(call, path, expression, &argv);
	if (!trial_repeat(trial, (struct run_options){ .prefix = &argv }, &again) ||
	    strcmp(again.effect, trial->result.effect) != 0)
		return false;
	trial->result.call.strace = target_command_line(trial->env->target, "", &argv, "");
	return true;
}
