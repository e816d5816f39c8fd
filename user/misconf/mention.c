#include "misconf/mention.h"

#include "base/path.h"
#include "base/pattern.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <libstemmer.h>
#include <sys/param.h>

#define MIN_PLAIN_VALUE 3 /* a shorter one turns up by chance */
#define MAX_WORDS_BETWEEN 3
#define MIN_WORD 3

DEFINE_AUTO(struct sb_stemmer *, sb_stemmer_delete)

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

/* Whether the token that ends before `at`, or starts after it, goes on in that direction. */
static bool goes_on(const char *line, const char *at, int step, const char *separators)
{
	if (at < line || !*at)
		return false;
	return is_word(*at) || (strchr(separators, *at) && at + step >= line && is_word(at[step]));
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) ||
	       (a && b && strchr("-_", a) && strchr("-_", b));
}

/* The next place from `at` on where `token` stands whole. `separators` join two words into one. */
static const char *find_token(const char *line, const char *at, const char *token,
			      const char *separators)
{
	for (; *token && *at; at++) {
		size_t length = 0;

		while (token[length] && same_letter(at[length], token[length]))
			length++;
		if (!token[length] &&
		    (at == line || !is_word(*token) || !goes_on(line, at - 1, -1, separators)) &&
		    !goes_on(line, at + length, 1, separators))
			return at;
	}
	return NULL;
}

static bool is_common(const char *value)
{
	return strlen(value) < MIN_PLAIN_VALUE ||
	       pattern_occurs("(?i)^(?:yes|off|true|false|none|default|error|warn(?:ing)?|"
			      "notice|info|debug)$",
			      value, strlen(value));
}

static bool mentions_value(const char *line, const char *quoted)
{
	size_t length = strlen(quoted);
	bool in_quotes = length >= 2 && strchr("\"'", *quoted) && quoted[length - 1] == *quoted;
	AUTO_FREE char *value = xstrndup(quoted + in_quotes, length - 2 * in_quotes);

	for (const char *at = line; (at = find_token(line, at, value, ".-")); at++) {
		char after = at[strlen(value)];

		if (!is_common(value) ||
		    (at > line && strchr("\"'`", at[-1]) && after && strchr("\"'`", after)) ||
		    pattern_occurs("(?i)\\b(?:value|argument|number|setting)[ :=]+$", line,
				   at - line))
			return true;
	}
	return false;
}

static void add_stem(struct sb_stemmer *stemmer, const char *word, size_t length,
		     struct strings *out)
{
	AUTO_FREE char *lower = xstrndup(word, length);

	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	strings_add(out, xcheck((void *)sb_stemmer_stem(stemmer, (sb_symbol *)lower, (int)length)));
}

/* At punctuation, and where a capital follows a small letter. */
static void stem_key(struct sb_stemmer *stemmer, const char *key, struct strings *out)
{
	for (size_t length = 0; *key; key += length ? length : 1) {
		for (length = 0; isalnum((unsigned char)key[length]); length++)
			if (length && isupper((unsigned char)key[length]) &&
			    islower((unsigned char)key[length - 1]))
				break;
		if (length)
			add_stem(stemmer, key, length, out);
	}
}

/* A longer key or a path stays one word, and so matches no word of this key. */
static void stem_line(struct sb_stemmer *stemmer, const char *line, struct strings *out)
{
	for (size_t length = 0; *line; line += length ? length : 1) {
		for (length = 0; goes_on(line, line + length, 1, ".-/");)
			length++;
		if (length)
			add_stem(stemmer, line, length, out);
	}
}

static bool occur_together(const struct strings *wanted, const struct strings *words)
{
	size_t reach = wanted->count + MAX_WORDS_BETWEEN;

	for (size_t first = 0; wanted->count && first < words->count; first++) {
		const struct strings near = { words->items + first,
					      MIN(words->count - first, reach), 0 };
		size_t found = 0;

		while (found < wanted->count && strings_find(&near, wanted->items[found]) >= 0)
			found++;
		if (found == wanted->count)
			return true;
	}
	return false;
}

static bool mentions_words(const char *line, const char *key)
{
	AUTO(sb_stemmer_delete_at)
	struct sb_stemmer *stemmer = xcheck(sb_stemmer_new("english", NULL));
	AUTO(strings_free) struct strings wanted = { 0 };
	AUTO(strings_free) struct strings words = { 0 };
	size_t length = strlen(key);

	stem_key(stemmer, key, &wanted);
	stem_line(stemmer, line, &words);
	/* One word may be two: "max number of clients" for maxclients. */
	for (size_t cut = MIN_WORD; wanted.count == 1 && cut + MIN_WORD <= length; cut++) {
		AUTO(strings_free) struct strings halves = { 0 };

		add_stem(stemmer, key, cut, &halves);
		add_stem(stemmer, key + cut, length - cut, &halves);
		if (occur_together(&halves, &words))
			return true;
	}
	return occur_together(&wanted, &words);
}

static bool mentions_line(const char *line, const struct mention_keys *keys)
{
	AUTO_FREE char *place = xformat("%s:%" PRIu64, path_last(keys->file), keys->line);
	AUTO_FREE char *in_brackets = xformat("%s(%" PRIu64 ")", path_last(keys->file), keys->line);
	AUTO_FREE char *phrase =
		xformat("(?i)\\bline(?: number| no\\.?)?[ :#=]*%" PRIu64 "\\b", keys->line);

	return keys->line && (find_token(line, line, place, "") || strstr(line, in_brackets) ||
			      pattern_occurs(phrase, line, strlen(line)));
}

enum mention mention_of(const struct mention_keys *keys, const char *line)
{
	if (find_token(line, line, keys->key, ".-/") ||
	    find_token(line, line, keys->wrong_key, ".-/"))
		return MENTION_KEY;
	if (mentions_value(line, keys->value))
		return MENTION_VALUE;
	if (mentions_words(line, keys->key))
		return MENTION_WORDS;
	return mentions_line(line, keys) ? MENTION_LINE : MENTION_NONE;
}

const char *mention_name(enum mention mention)
{
	static const char *const names[] = { NULL, "line", "words", "value", "option" };

	return names[mention];
}
