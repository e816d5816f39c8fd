#include "exchange.h"

#include "prompt.h"
#include "reply.h"

#include <inttypes.h>
#include <sys/param.h>

/* No context is smaller, so a lower count is of something else, such as the uncached tokens. */
#define SMALLEST_CONTEXT 1024
#define MAX_PADDING 65536

char *exchange_request(struct exchange *exchange, const struct server *server, const char *page)
{
	if (exchange->padding)
		return prompt_padded_request(server->job, &exchange->task, page, exchange->padding);
	exchange->sent = server->dialect;
	return prompt_request(server->job, &exchange->task, page, exchange->sent);
}

/* Takes over `problem`. The tokens still count, since they were paid for. */
static void discard_answer(struct outcome *outcome, enum status status, char *problem)
{
	struct outcome answer = *outcome;

	*outcome = (struct outcome){ .status = status,
				     .problem = problem,
				     .input_tokens = answer.input_tokens,
				     .output_tokens = answer.output_tokens };
	outcome_free(&answer);
}

static void discard_as_cut(struct outcome *outcome)
{
	discard_answer(outcome, STATUS_INVALID,
		       xformat("the server cut the prompt to fit its context, and read %" PRIu64
			       " tokens; "
			       "enlarge the context%s, or shorten the page with --sections",
			       outcome->input_tokens,
			       outcome->is_from_ollama ? " with OLLAMA_CONTEXT_LENGTH" : ""));
}

/*
 * Ollama cuts a prompt without saying so, and counts only what is left. If a prompt that is longer
 * by the answer's length counts for that much more, both the prompt and the answer had room.
 */
static void take_check(struct exchange *exchange, const struct server *server, const char *reply,
		       const char *problem)
{
	AUTO(outcome_free) struct outcome check = { 0 };
	struct outcome *outcome = &exchange->outcome;

	if (reply)
		reply_judge(reply, &exchange->task, 0, &server->endpoint, &check);
	if (!check.input_tokens)
		discard_answer(outcome, STATUS_NO_REPLY,
			       xformat("cannot tell whether the prompt was cut: %s",
				       reply ? "the server did not count its tokens" : problem));
	else if (check.input_tokens < outcome->input_tokens + exchange->padding)
		discard_as_cut(outcome);
	outcome->input_tokens += check.input_tokens;
	outcome->output_tokens += check.output_tokens;
}

bool exchange_take(struct exchange *exchange, struct server *server, const char *page,
		   const char *reply, const char *problem)
{
	struct outcome *outcome = &exchange->outcome;

	if (exchange->padding) {
		take_check(exchange, server, reply, problem);
		return true;
	}
	if (!reply) {
		if (dialect_adapt(&server->dialect, exchange->sent, problem))
			return false;
		discard_answer(outcome, STATUS_NO_REPLY, xstrdup(problem));
		return true;
	}
	reply_judge(reply, &exchange->task, server->job->max_values, &server->endpoint, outcome);
	if (outcome->input_tokens >= SMALLEST_CONTEXT &&
	    outcome->input_tokens < prompt_words(server->job, &exchange->task, page))
		discard_as_cut(outcome);
	else if (outcome->is_from_ollama && !outcome->problem)
		exchange->padding = MIN(outcome->output_tokens, MAX_PADDING) + 1;
	return !exchange->padding;
}
