/* Parses a target's lists of steps. */
#pragma once

#include "base/json_write.h"
#include "base/text.h"
#include "target/capture.h"
#include "target/http_request.h"

/* The strings that are const belong to the target's document. */
struct step {
	enum {
		STEP_SEND,
		STEP_HTTP,
		STEP_RUN,
		STEP_SIGNAL,
		STEP_SLEEP
	} kind;
	const char *name;	  /* may be NULL */
	struct json_cursor place; /* in the document */
	const char *send;
	struct http_request http;
	struct strings argv;
	int signal;
	uint64_t sleep_ns;

	const char *expect, *error; /* patterns; may be NULL */
	const char *body;	    /* a file that the rest of the reply must equal; may be NULL */
	bool fresh;		    /* on a connection of its own, not the held one */
	bool until;		    /* retried until it passes */
	bool ignored;		    /* its output is not searched for a mutated option */
	bool golden;		    /* its reply must also be like those of the golden runs */
	uint64_t repeat;
	/* Repeat only for the numbers that the step of this name had acknowledged. */
	const char *of;
	struct captures captures;
	struct strings uses; /* the names of the captured values in its texts */
};

static inline bool step_is_repeated(const struct step *step)
{
	return step->repeat > 1 || step->of;
}

/* Whether it asks the server something, rather than waits or signals. */
static inline bool step_is_request(const struct step *step)
{
	return step->kind != STEP_SIGNAL && step->kind != STEP_SLEEP;
}

struct steps {
	VEC(struct step) list;
};

static inline bool steps_have_http(const struct steps *steps)
{
	VEC_EACH(step, &steps->list)
		if (step->kind == STEP_HTTP)
			return true;
	return false;
}

/* A list of steps, or one step. */
int steps_read(struct json_cursor cursor, struct steps *out, struct error *err);
void steps_free(struct steps *steps);
/* A list of words, or one string for sh -c. */
int command_read(struct json_cursor cursor, struct strings *argv, struct error *err);
/* The words of a run step's command. */
struct strings step_command(const struct step *step, const struct bindings *bindings);
/* The text with each `mark` replaced. */
char *step_replace(const char *text, const char *mark, const char *with);
/* How messages name the step. */
char *step_label(const struct step *step, const struct bindings *bindings);
