#include "prompt.h"

#include "base/json_write.h"
#include "errorload/man_errnos.h"
#include "syscall/names.h"

#define SKIPPED_SECTIONS                                                                           \
	"LIBRARY,ATTRIBUTES,STANDARDS,CONFORMING TO,HISTORY,EXAMPLE,EXAMPLES,SEE ALSO,COLOPHON"

static const char role[] =
	"You help engineers test how their own Linux programs cope when a system call misbehaves. "
	"A test tool skips one call and hands the program a result that you chose. You read the "
	"call's manual page and choose the results most likely to expose careless handling. You "
	"answer with JSON only.";

static const char success_question[] =
	"List return values that make %s look successful, as the kernel would return them. Cover "
	"three kinds:\n"
	"1. Plausible but wrong: values that a real success could give, but that would not match "
	"what happened, such as a short count or a descriptor that is already in use.\n"
	"2. Boundary: the edges of what the page allows, and of the integer types that callers "
	"store the result in.\n"
	"3. Plainly invalid: values that this call can never return.\n"
	"Each is a decimal integer from 0 to 18446744073709547520; anything higher reads as an "
	"error.";

static const char error_question[] =
	"List errors to make %s fail with. Cover two kinds:\n"
	"1. Documented: every error that the page gives for this call.\n"
	"2. Foreign: a few errors that the page does not give, but that a file system, a driver, a "
	"security module or a seccomp filter could cause, and that callers are unlikely to "
	"expect.\n"
	"Each is the name of a Linux errno.";

char *prompt_excerpt(const struct gen_job *job, const char *page)
{
	return page_sections(page, job->sections ? job->sections : SKIPPED_SECTIONS,
			     !job->sections);
}

/* The page comes first: servers reuse their work on a prefix that they have seen. */
static char *question(const struct gen_job *job, const struct task *task, const char *page)
{
	AUTO_FREE char *excerpt = prompt_excerpt(job, page);
	struct text text = { 0 };

	text_format(&text, "<manual>\n%s</manual>\n\n", excerpt);
	text_format(&text, "System call: %s\n", task->call->name);
	text_add(&text, "The page may describe other calls too; answer for this one only.\n");
	text_format(&text, task->kind == RESULT_ERROR ? error_question : success_question,
		    task->call->name);
	text_add(&text, " Give each once, the most revealing first");
	if (job->max_values)
		text_format(&text, ", and at most %" PRIu64, job->max_values);
	text_format(&text,
		    ". Answer with a JSON object whose only key is \"%s\", holding the list.",
		    value_list_key(task->kind));
	return text_take(&text);
}

static struct json_object *list_schema(const struct gen_job *job, enum rule_result kind,
				       struct dialect dialect)
{
	struct json_object *list = json_new_object();

	json_put_string(list, "type", "array");
	if (dialect.takes_limits)
		json_put_u64(list, "maxItems", job->max_values);
	struct json_object *item = json_put(list, "items", json_new_object());

	/* No upper bound: servers keep bounds in a double or a signed integer. */
	json_put_string(item, "type", kind == RESULT_ERROR ? "string" : "integer");
	if (kind == RESULT_VALUE) {
		if (dialect.takes_limits)
			json_put_int(item, "minimum", 0);
		return list;
	}
	struct json_object *names = json_put(item, "enum", json_new_array());

	for (int number = 1; number <= LAST_PUBLIC_ERRNO; number++)
		if (errno_name(number))
			json_append(names, json_new_string(errno_name(number)));
	return list;
}

static struct json_object *response_format(const struct gen_job *job, enum rule_result kind,
					   struct dialect dialect)
{
	struct json_object *format = json_new_object();

	json_put_string(format, "type", "json_schema");
	struct json_object *named = json_put(format, "json_schema", json_new_object());

	json_put_string(named, "name",
			kind == RESULT_ERROR ? "SyscallErrorCode" : "SyscallSuccess");
	json_put_bool(named, "strict", true);
	struct json_object *schema = json_put(named, "schema", json_new_object());

	json_put_string(schema, "type", "object");
	json_put(json_put(schema, "properties", json_new_object()), value_list_key(kind),
		 list_schema(job, kind, dialect));
	json_append(json_put(schema, "required", json_new_array()),
		    json_new_string(value_list_key(kind)));
	json_put_bool(schema, "additionalProperties", false);
	return format;
}

static void add_message(struct json_object *messages, const char *speaker, const char *content)
{
	struct json_object *message = json_append(messages, json_new_object());

	json_put_string(message, "role", speaker);
	json_put_string(message, "content", content);
}

/* A max_tokens from --param takes the place of --max-tokens. */
static void name_token_limit(struct json_object *request, struct dialect dialect)
{
	struct json_object *limit = json_child(request, "max_completion_tokens");

	if (limit && dialect.takes_max_tokens && !json_child(request, "max_tokens"))
		json_put(request, "max_tokens", json_object_get(limit));
	if (json_child(request, "max_tokens"))
		json_object_object_del(request, "max_completion_tokens");
}

static struct json_object *new_request(const struct gen_job *job, const struct task *task,
				       const char *asked, struct dialect dialect)
{
	struct json_object *request = json_new_object();

	json_put_string(request, "model", job->model);
	struct json_object *messages = json_put(request, "messages", json_new_array());

	add_message(messages, "system", role);
	add_message(messages, "user", asked);
	json_put(request, "response_format", response_format(job, task->kind, dialect));
	json_object_object_foreach(job->parameters, name, value) {
		/* With one seed, all runs would be the same. */
		if (strcmp(name, "seed") == 0)
			json_put_u64(request, name, json_object_get_uint64(value) + task->run - 1);
		else
			json_put(request, name, json_object_get(value));
	}
	name_token_limit(request, dialect);
	return request;
}

char *prompt_request(const struct gen_job *job, const struct task *task, const char *page,
		     struct dialect dialect)
{
	AUTO_FREE char *asked = question(job, task, page);
	AUTO_JSON struct json_object *request = new_request(job, task, asked, dialect);

	return xstrdup(json_line(request));
}

char *prompt_padded_request(const struct gen_job *job, const struct task *task, const char *page,
			    uint64_t padding)
{
	AUTO_FREE char *asked = question(job, task, page);
	AUTO(text_free) struct text padded = { 0 };

	text_add(&padded, asked);
	for (uint64_t i = 0; i < padding; i++)
		text_add(&padded, " the");

	AUTO_JSON struct json_object *request = new_request(
		job, task, text_string(&padded), (struct dialect){ .takes_max_tokens = true });

	json_put_int(request, "max_tokens", 1);
	return xstrdup(json_line(request));
}

size_t prompt_words(const struct gen_job *job, const struct task *task, const char *page)
{
	AUTO_FREE char *asked = question(job, task, page);
	AUTO(strings_free) struct strings words = { 0 };

	strings_split(&words, asked, " \t\n");
	return words.count;
}
