#include "experiment/state.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>

uint64_t state_time(const struct experiment_state *state, uint64_t clock_ns)
{
	return clock_ns - state->zero_ns;
}

uint64_t state_now(const struct experiment_state *state)
{
	return state_time(state, clock_now());
}

static char *format_list(const char *format, va_list arguments)
{
	char *text = NULL;

	return xcheck(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void state_abort(struct experiment_state *state, const char *format, ...)
{
	struct experiment_result *result = state->result;
	va_list arguments;

	if (result->aborted)
		return;
	VEC_EACH(injection, &state->injections)
		worker_dismiss(&injection->worker);
	va_start(arguments, format);
	result->abort_reason = format_list(format, arguments);
	va_end(arguments);
	result->aborted = true;
	if (!state->failed)
		view_line(&state->view, state_now(state), TONE_BAD, "abort", "%s",
			  result->abort_reason);
}

void state_fail(struct experiment_state *state, const struct error *err)
{
	if (!state->failed)
		state->failure = *err;
	state->failed = true;
	state_abort(state, "sysfault failed: %s", err->message);
}

void state_warn(struct experiment_state *state, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = format_list(format, arguments);

	va_end(arguments);
	if (strings_find(&state->result->warnings, text) >= 0)
		return;
	strings_add(&state->result->warnings, text);
	view_line(&state->view, state_now(state), TONE_FAULT, "warning", "%s", text);
}
