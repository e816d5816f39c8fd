#include "misconf/read_back.h"

#include "base/clock.h"
#include "base/optional.h"
#include "base/quote.h"

#include <pcre2.h>

#define MARK "{option}"

DEFINE_AUTO(pcre2_code *, pcre2_code_free)
DEFINE_AUTO(pcre2_match_data *, pcre2_match_data_free)

static char *valid_utf8(const char *bytes, size_t length)
{
	struct text text = { 0 };

	quote_utf8(&text, bytes, length);
	return text_take(&text);
}

/* Without a group, all of the reply is the answer. */
static void add_groups(const char *pattern, const struct text *reply, struct strings *out)
{
	PCRE2_SIZE offset = 0;
	int problem = 0;
	AUTO(pcre2_code_free_at)
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_DOTALL,
					 &problem, &offset, NULL);
	AUTO(pcre2_match_data_free_at)
	pcre2_match_data *data = xcheck(pcre2_match_data_create(10, NULL));
	int count =
		pcre2_match(code, (PCRE2_SPTR)text_string(reply), reply->length, 0, 0, data, NULL);
	const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(data);

	if (count == 1)
		strings_take(out, valid_utf8(text_string(reply), reply->length));
	for (int i = 1; i < count; i++)
		if (ends[2 * i] != PCRE2_UNSET)
			strings_take(out, valid_utf8(text_string(reply) + ends[2 * i],
						     ends[2 * i + 1] - ends[2 * i]));
}

static int ask(struct client *client, struct step step, const char *option,
	       struct strings *spellings, struct error *err)
{
	bool is_shell = step.argv.count == 3 && strcmp(step.argv.items[1], "-c") == 0;
	AUTO_FREE char *send = step.send ? step_replace(step.send, MARK, option) : NULL;
	AUTO_FREE char *literal = xformat("\\Q%s\\E", strstr(option, "\\E") ? "" : option);
	AUTO_FREE char *expect = step_replace(step.expect ? step.expect : "", MARK, literal);
	uint64_t limit = clock_now() + client->run->spec->timeouts.request_ns;
	AUTO(strings_free) struct strings argv = { 0 };
	AUTO(text_free) struct text quoted = { 0 };
	AUTO(text_free) struct text encoded = { 0 };
	struct answer answer;

	quote_shell(&quoted, option);
	VEC_EACH(word, &step.argv)
		strings_take(&argv, step_replace(*word, MARK, is_shell ? quoted.bytes : option));
	percent_encode(&encoded, option, strlen(option), "-._~");
	AUTO_FREE char *path = step_replace(or_empty(step.http.path), MARK, text_string(&encoded));

	step.http.path = path;
	step.argv = argv;
	step.send = send;
	step.expect = expect;
	if (client_attempt(client, &step, 1, (struct deadlines){ limit, limit }, &answer, err) < 0)
		return -1;
	if (answer.reply == REPLY_OK)
		add_groups(expect, &client->last_reply, spellings);
	return 0;
}

int read_back(struct client *client, const char *option, struct strings *spellings,
	      struct error *err)
{
	VEC_EACH(step, &client->run->target->config.read_back.list)
		if (ask(client, *step, option, spellings, err) < 0)
			return -1;
	client_disconnect(client);
	return 0;
}
