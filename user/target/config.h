/* A target's "config": where its configuration is, and how to observe a mutant's effect. */
#pragma once

#include "target/step.h"

/* Patterns for lines to drop, and for text to remove from lines. */
struct line_filters {
	struct strings drop, purge;
};

/* A CeitInspector test step: a shell command that passes if it prints the oracle. */
struct ceit_script {
	const char *script, *oracle;
	bool absent;  /* passes if the oracle is not printed */
	bool running; /* is expected to keep running */
	bool ignored; /* its output is not searched for the option */
	bool waits;   /* wait for its exit, with no timeout */
	uint64_t timeout_ns;
	struct line_filters filters;
};

/* The strings that are const belong to the target's document. All of them may be NULL. */
struct target_config {
	const char *file;
	const char *syntax, *delimiter, *ending, *lens;
	const char *section; /* the default section of the options */
	const char *workload;
	bool append;		    /* a mutant is always a new last line */
	struct json_cursor options; /* a list; absent if they are to be inferred */
	struct steps check, read_back;
	struct line_filters filters;

	/* In place of the target's start and workload. */
	VEC(struct ceit_script) scripts;
	const char *log;
	uint64_t interval_ns;
};

int target_config_read(struct json_cursor cursor, struct target_config *out, struct error *err);
void target_config_free(struct target_config *config);
