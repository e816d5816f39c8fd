/* Parses a target's lists of steps. */
#pragma once

#include "base/json_write.h"
#include "base/text.h"

/* The strings that are const belong to the target's document. */
struct step {
	enum {
		STEP_SEND,
		STEP_RUN,
		STEP_SIGNAL,
		STEP_SLEEP
	} kind;
	const char *name; /* may be NULL */
	const char *send;
	struct strings argv;
	int signal;
	uint64_t sleep_ns;

	const char *expect, *error; /* patterns; may be NULL */
	const char *body;	    /* a file that the rest of the reply must equal; may be NULL */
	bool fresh;		    /* on a connection of its own, not the held one */
	bool until;		    /* retried until it passes */
	bool ignored;		    /* its output is not searched for a mutated option */
	uint64_t repeat;
	/* Repeat only for the numbers that the step of this name had acknowledged. */
	const char *of;
};

struct steps {
	VEC(struct step) list;
};

/* A list of steps, or one step. */
int steps_read(struct json_cursor cursor, struct steps *out, struct error *err);
void steps_free(struct steps *steps);
/* A list of words, or one string for sh -c. */
int command_read(struct json_cursor cursor, struct strings *argv, struct error *err);
/* The text with each {i} replaced by the number. */
char *step_expand(const char *text, uint64_t number);
/* The text with each `mark` replaced. */
char *step_replace(const char *text, const char *mark, const char *with);
/* How messages name the step. */
char *step_label(const struct step *step, uint64_t number);
