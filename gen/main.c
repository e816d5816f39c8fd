/* sysfault-gen: the part of `sysfault gen` that talks to the network. */
#include "base/path.h"
#include "base/quote.h"
#include "generate.h"

#include <stdio.h>
#include <unistd.h>

static int run_job(const char *text, struct error *err)
{
	AUTO(gen_job_free) struct gen_job job = { 0 };
	int status = gen_job_decode(text, &job, err) < 0 ? -1 : generate(&job, err);

	if ((fflush(stdout) != 0 || ferror(stdout)) && status >= 0)
		return error_sys(err, "cannot write to standard output");
	return status;
}

/* Run by hand, it takes the options of `sysfault gen`, which is what reads them. */
static int run_sysfault(char **args, struct error *err)
{
	AUTO(strings_free) struct strings argv = { 0 };

	strings_take(&argv, path_beside_self("sysfault"));
	strings_add(&argv, "gen");
	strings_add_argv(&argv, args);
	execv(argv.items[0], argv.items);
	return error_sys(err, "cannot run %s", argv.items[0]);
}

static void print(const char *label, const char *text)
{
	AUTO_FREE char *printable = quote_string(text);

	if (*text)
		fprintf(stderr, "sysfault: %s: %s\n", label, printable);
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	int status = argc == 3 && strcmp(argv[1], GEN_JOB_ARGUMENT) == 0
			     ? run_job(argv[2], &err)
			     : run_sysfault(argv + 1, &err);

	if (status >= 0)
		return status;
	print("error", err.message);
	print("hint", err.hint);
	return EXIT_SYSFAULT;
}
