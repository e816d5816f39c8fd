#include "reply.h"

#include "base/map.h"

/* `limit` is 0 for none. The server need not have kept to it. */
static void drop_repeats_and_excess(struct value_list *list, uint64_t limit)
{
	struct map seen = { 0 };
	size_t kept = 0;

	VEC_EACH(value, &list->values) {
		uint64_t result = (uint64_t)value->result;

		if (!map_get(&seen, result) && (!limit || kept < limit))
			list->values.items[kept++] = *value;
		map_put(&seen, result, list);
	}
	list->values.count = kept;
	map_free(&seen, NULL);
}

static void reject(struct outcome *out, const struct endpoint *endpoint, const char *why,
		   const char *words)
{
	AUTO_FREE char *quoted = endpoint_quote(endpoint, words);

	out->status = STATUS_INVALID;
	out->problem = xformat("%s%s%s", why, *quoted ? ": " : "", quoted);
}

static void judge_content(const char *content, const struct task *task, uint64_t max_values,
			  const struct endpoint *endpoint, struct outcome *out)
{
	AUTO_JSON struct json_object *document = NULL;
	struct error ignored;

	if (value_list_parse(content, &document, &ignored) < 0) {
		reject(out, endpoint, *content ? "not JSON" : "no content", content);
		return;
	}
	if (value_list_read(document, task->call, task->kind, &out->list, &ignored) < 0) {
		reject(out, endpoint, "not the list that was asked for", content);
		return;
	}
	drop_repeats_and_excess(&out->list, max_values);
	VEC_EACH(dropped, &out->list.dropped) {
		AUTO_FREE char *raw = *dropped;

		*dropped = endpoint_quote(endpoint, raw);
	}
	if (out->list.dropped.count)
		out->status = STATUS_OUT_OF_RANGE;
	else
		out->status = out->list.values.count ? STATUS_CLEAN : STATUS_EMPTY;
}

/* Some servers count reasoning only in the total. */
static void count_tokens(struct json_object *usage, struct outcome *out)
{
	uint64_t total = json_number(usage, "total_tokens");

	out->input_tokens = json_number(usage, "prompt_tokens");
	out->output_tokens = json_number(usage, "completion_tokens");
	if (!out->input_tokens && total > out->output_tokens)
		out->input_tokens = total - out->output_tokens;
	if (total > out->input_tokens + out->output_tokens)
		out->output_tokens = total - out->input_tokens;
}

void reply_judge(const char *body, const struct task *task, uint64_t max_values,
		 const struct endpoint *endpoint, struct outcome *out)
{
	AUTO_JSON struct json_object *document = NULL;
	struct error ignored;
	int parsed = json_parse(body, &document, &ignored);
	struct json_object *choice = json_at(json_child(document, "choices"), 0);
	struct json_object *message = json_child(choice, "message");
	const char *ending = json_text(choice, "finish_reason");

	count_tokens(json_child(document, "usage"), out);
	out->is_from_ollama = strcmp(json_text(document, "system_fingerprint"), "fp_ollama") == 0;
	if (parsed < 0 || !choice)
		reject(out, endpoint, "not a chat completion", body);
	else if (*json_text(message, "refusal"))
		reject(out, endpoint, "refused", json_text(message, "refusal"));
	else if (strcmp(ending, "length") == 0)
		reject(out, endpoint, "cut off; raise --max-tokens, or set --max-values", "");
	else if (strcmp(ending, "content_filter") == 0)
		reject(out, endpoint, "stopped by the content filter", "");
	else
		judge_content(json_text(message, "content"), task, max_values, endpoint, out);
}
