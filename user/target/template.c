#include "target/template.h"

#include "base/json_write.h"
#include "base/quote.h"

#include <ctype.h>
#include <inttypes.h>

#define OPENING "{captured:"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define UNRESERVED "-._~"
#define URL_BYTES UNRESERVED "!$%&'()*+,/:;=?@[]"
#define MAX_NESTING 16

/* Which quotes are open at the end of a text. A shell's $( ) starts afresh. */
struct quoting {
	char open[MAX_NESTING]; /* a quote, or 0 */
	size_t depth;
	bool escaped;
	char last;
};

static void follow_quotes(struct quoting *quoting, char byte, bool is_shell)
{
	char *open = &quoting->open[quoting->depth];

	if (quoting->escaped)
		quoting->escaped = false;
	else if (byte == '\\' && *open != '\'')
		quoting->escaped = true;
	else if (byte == *open)
		*open = 0;
	else if (!*open && (byte == '"' || (is_shell && byte == '\'')))
		*open = byte;
	else if (is_shell && byte == '(' && (!*open || (*open == '"' && quoting->last == '$')))
		quoting->depth += quoting->depth + 1 < MAX_NESTING;
	else if (is_shell && byte == ')' && !*open && quoting->depth)
		quoting->depth--;
	quoting->last = byte;
}

/* The length of the NAME of a {captured:NAME} that starts at `at`; or 0. */
static size_t name_length(const char *at)
{
	const char *name = after_prefix(at, OPENING);
	size_t length = name ? strspn(name, NAME_BYTES "-") : 0;

	return length && name[length] == '}' ? length : 0;
}

static const struct binding *binding_at(const char *at, const struct bindings *bindings)
{
	size_t length = name_length(at);

	VEC_EACH(binding, &bindings->captured)
		if (length && strlen(binding->name) == length &&
		    memcmp(binding->name, at + strlen(OPENING), length) == 0)
			return binding;
	return NULL;
}

void percent_encode(struct text *out, const char *bytes, size_t length, const char *kept)
{
	for (size_t i = 0; i < length; i++) {
		unsigned char byte = bytes[i];

		if (byte && byte < 0x80 && (isalnum(byte) || strchr(kept, byte)))
			text_append(out, &byte, 1);
		else
			text_format(out, "%%%02X", byte);
	}
}

/* A value that starts the path is a URL, such as that of a Location header. */
static void add_url(struct text *out, const struct text *value)
{
	const char *url = text_string(value);
	const char *host = after_prefix(url, "http://");

	host = host ? host : after_prefix(url, "https://");
	if (host)
		url = host + strcspn(host, "/?#");
	text_add(out, *url == '/' ? "" : "/");
	percent_encode(out, url, strcspn(url, "#"), URL_BYTES);
}

static void add_header_value(struct text *out, const struct text *value)
{
	for (size_t i = 0; i < value->length; i++) {
		if (iscntrl((unsigned char)value->bytes[i]))
			percent_encode(out, value->bytes + i, 1, "");
		else
			text_append(out, value->bytes + i, 1);
	}
}

/* The group makes a quantifier that follows apply to the whole value. */
static void add_literal_pattern(struct text *out, const struct text *value)
{
	text_add(out, "(?:");
	for (size_t i = 0; i < value->length; i++)
		text_format(out, "\\x%02x", (unsigned char)value->bytes[i]);
	text_add(out, ")");
}

/* Outside a string, a value that is JSON by itself, such as a number, keeps its type. */
static void add_json(struct text *out, const struct text *value, bool in_string)
{
	AUTO_JSON struct json_object *parsed = NULL;
	AUTO_JSON struct json_object *string = json_new_bytes(text_string(value), value->length);
	const char *quoted = json_line(string);

	if (in_string)
		text_append(out, quoted + 1, strlen(quoted) - 2);
	else if (strlen(text_string(value)) == value->length &&
		 json_parse(text_string(value), &parsed, &(struct error){ 0 }) == 0)
		text_add(out, text_string(value));
	else
		text_add(out, quoted);
}

/* No argument can hold a NUL. Shells drop them from a command's output too. */
static void add_argument(struct text *out, const struct text *value)
{
	for (size_t i = 0; i < value->length; i++)
		text_append(out, value->bytes + i, value->bytes[i] != '\0');
}

/* The script gets the value from a variable, so no mistake about its quotes can make code of it. */
static void add_variables(struct text *out, const char *script, const struct bindings *bindings)
{
	AUTO(strings_free) struct strings used = { 0 };

	template_add_names(script, &used);
	VEC_EACH(binding, &bindings->captured) {
		AUTO(text_free) struct text word = { 0 };

		if (strings_find(&used, binding->name) < 0)
			continue;
		add_argument(&word, binding->value);
		text_format(out, "sysfault_%s=", binding->name);
		quote_shell(out, text_string(&word));
		text_add(out, "; ");
	}
}

static void add_value(struct text *out, const struct binding *binding, enum template_syntax syntax,
		      char quote, bool is_first)
{
	const struct text *value = binding->value;

	if (syntax == TEMPLATE_SHELL)
		text_format(out,
			    quote == '"' ? "${sysfault_%s}"
			    : quote	 ? "'\"${sysfault_%s}\"'"
					 : "\"${sysfault_%s}\"",
			    binding->name);
	else if (syntax == TEMPLATE_ARGUMENT)
		add_argument(out, value);
	else if (syntax == TEMPLATE_PATTERN)
		add_literal_pattern(out, value);
	else if (syntax == TEMPLATE_PATH && is_first)
		add_url(out, value);
	else if (syntax == TEMPLATE_PATH || syntax == TEMPLATE_FORM)
		percent_encode(out, text_string(value), value->length, UNRESERVED);
	else if (syntax == TEMPLATE_HEADER)
		add_header_value(out, value);
	else if (syntax == TEMPLATE_JSON)
		add_json(out, value, quote);
	else
		text_append(out, text_string(value), value->length);
}

void template_expand(const char *template, enum template_syntax syntax,
		     const struct bindings *bindings, struct text *out)
{
	bool is_command = syntax == TEMPLATE_SHELL || syntax == TEMPLATE_ARGUMENT;
	struct quoting quoting = { 0 };

	if (syntax == TEMPLATE_SHELL)
		add_variables(out, template, bindings);
	for (const char *at = template; *at; at++) {
		const struct binding *binding = *at == '{' ? binding_at(at, bindings) : NULL;

		if (binding) {
			add_value(out, binding, syntax, quoting.open[quoting.depth],
				  at == template);
		} else if (*at == '{' && after_prefix(at, "{i}")) {
			text_format(out, "%" PRIu64, bindings->number);
		} else if (is_command && after_prefix(at, "{port}")) {
			text_format(out, "%" PRIu64, bindings->port);
		} else {
			follow_quotes(&quoting, *at, syntax == TEMPLATE_SHELL);
			if (syntax == TEMPLATE_PATH)
				percent_encode(out, at, 1, URL_BYTES "{}");
			else
				text_append(out, at, 1);
			continue;
		}
		at = strchr(at, '}');
	}
}

char *template_string(const char *template, enum template_syntax syntax,
		      const struct bindings *bindings)
{
	struct text expanded = { 0 };

	template_expand(template, syntax, bindings, &expanded);
	return text_take(&expanded);
}

char *template_sample(const char *template)
{
	const struct text one = { .bytes = "1", .length = 1 };
	AUTO(strings_free) struct strings names = { 0 };
	struct bindings bindings = { .number = 1 };

	template_add_names(template, &names);
	VEC_EACH(name, &names)
		*VEC_ADD(&bindings.captured) = (struct binding){ *name, &one };
	char *sample = template_string(template, TEMPLATE_BYTES, &bindings);

	VEC_FREE(&bindings.captured);
	return sample;
}

void template_add_names(const char *template, struct strings *names)
{
	for (const char *at = template; at && (at = strstr(at, OPENING)); at++) {
		AUTO_FREE char *name = xstrndup(at + strlen(OPENING), name_length(at));

		if (*name && strings_find(names, name) < 0)
			strings_take(names, TAKE(name));
	}
}

bool template_is_name(const char *name)
{
	return *name && !name[strspn(name, NAME_BYTES)];
}
