/* The part of a target that says where its configuration is, and how to tell what came of it. */
#pragma once

#include "target/step.h"

/* Patterns for lines that are to be dropped, and for text that is to be taken out of lines. */
struct line_filters {
	struct strings drop, purge;
};

/* A step of CeitInspector's: a shell command that passes if it prints the oracle. */
struct ceit_script {
	const char *script, *oracle;
	bool absent;  /* it passes if it does not print it */
	bool running; /* it is meant to go on running */
	bool ignored; /* what it prints names no culprit */
	bool waits;   /* for its end, however long that takes */
	uint64_t timeout_ns;
	struct line_filters filters;
};

/* The strings that are const belong to the target's document. All of them may be NULL. */
struct target_config {
	const char *file;
	const char *syntax, *delimiter, *ending, *lens;
	const char *section; /* of the options that name none */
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
