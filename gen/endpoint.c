#include "endpoint.h"

#include "base/quote.h"

#include <ctype.h>
#include <curl/curl.h>

#define COMPLETIONS "/chat/completions"
#define MAX_QUOTE 300
#define URL_HINT                                                                                   \
	"set OPENAI_ENDPOINT (or OPENAI_BASE_URL) to the base URL of an OpenAI-compatible API, "   \
	"such as https://api.openai.com/v1 or http://127.0.0.1:8080/v1, and OPENAI_API_KEY to "    \
	"its key; --offline needs neither"

DEFINE_AUTO(CURLU *, curl_url_cleanup)

/* Trimmed, since an .env file may have CRLF line ends. NULL if it is not set, or blank. */
static char *variable(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		return NULL;
	value += strspn(value, " \t\r\n");
	size_t length = strlen(value);

	while (length && isspace((unsigned char)value[length - 1]))
		length--;
	return length ? xstrndup(value, length) : NULL;
}

static char *url_part(CURLU *url, CURLUPart part)
{
	char *text = NULL;

	curl_url_get(url, part, &text, 0);
	char *copy = xstrdup(text ? text : "");

	curl_free(text);
	return copy;
}

static int set_url(struct endpoint *endpoint, const char *base)
{
	AUTO(curl_url_cleanup_at) CURLU *url = xcheck(curl_url());

	if ((strncasecmp(base, "http://", 7) != 0 && strncasecmp(base, "https://", 8) != 0) ||
	    curl_url_set(url, CURLUPART_URL, base, 0) != CURLUE_OK)
		return -1;
	AUTO_FREE char *path = url_part(url, CURLUPART_PATH);

	while (has_suffix(path, "/"))
		path[strlen(path) - 1] = '\0';
	AUTO_FREE char *whole =
		xformat("%s%s", path, has_suffix(path, COMPLETIONS) ? "" : COMPLETIONS);

	if (curl_url_set(url, CURLUPART_PATH, whole, 0) != CURLUE_OK)
		return -1;
	endpoint->url = url_part(url, CURLUPART_URL);
	curl_url_set(url, CURLUPART_USER, NULL, 0);
	curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
	curl_url_set(url, CURLUPART_QUERY, NULL, 0);

	AUTO_FREE char *bare = url_part(url, CURLUPART_URL);

	endpoint->shown = endpoint_quote(endpoint, bare);
	return 0;
}

int endpoint_from_environment(struct endpoint *out, struct error *err)
{
	const char *name = "OPENAI_ENDPOINT";
	AUTO_FREE char *base = variable(name);

	if (!base)
		base = variable(name = "OPENAI_BASE_URL");
	if (!base) {
		error_fill(err, EINVAL, "no endpoint is set, so nothing was contacted");
		return error_hint(err, URL_HINT);
	}
	out->key = variable("OPENAI_API_KEY");
	for (const char *c = out->key; c && *c; c++)
		if (!isprint((unsigned char)*c))
			return error_set(err,
					 "OPENAI_API_KEY holds a line break, or another character "
					 "that no key has");
	/* The value is not shown, as it may be the key in the wrong variable. */
	if (set_url(out, base) < 0) {
		error_fill(err, EINVAL, "%s is not an http:// or https:// URL", name);
		return error_hint(err, URL_HINT);
	}
	return 0;
}

void endpoint_free(struct endpoint *endpoint)
{
	free(endpoint->url);
	free(endpoint->shown);
	free(endpoint->key);
}

char *endpoint_quote(const struct endpoint *endpoint, const char *text)
{
	AUTO(text_free) struct text safe = { 0 };

	while (*text && safe.length < MAX_QUOTE) {
		const char *rest = endpoint->key ? after_prefix(text, endpoint->key) : NULL;

		if (rest)
			text_add(&safe, "[key]");
		else
			text_append(&safe, text, 1);
		text = rest ? rest : text + 1;
	}
	text_add(&safe, *text ? "..." : "");
	return quote_string(text_string(&safe));
}
