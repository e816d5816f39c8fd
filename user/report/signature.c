#include "report/signature.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "report/describe.h"
#include "report/stacks.h"

#include <ctype.h>

#define FUNCTIONS 2 /* programs wrap their calls once */
#define UNNAMED "?"
#define RANDOM_LENGTH 6 /* of mkstemp's part of a name */

/* Without what the optimiser appends, as in "load.constprop.0". */
static char *text_report_name(const char *function)
{
	static const char *const clones[] = { ".isra",	   ".constprop", ".part",
					      ".lto_priv", ".cold",	 ".llvm." };
	char *name = xstrdup(*function ? function : UNNAMED);

	for (size_t i = 0; i < COUNT_OF(clones); i++) {
		char *suffix = strstr(name, clones[i]);

		if (suffix)
			*suffix = '\0';
	}
	return name;
}

/* Returns whether any of them has a name. */
static bool nearest_functions(struct json_object *stack, struct strings *out)
{
	size_t depth = stack_depth_shown(stack);
	bool named = false;

	for (size_t i = 0; i < depth && out->count < FUNCTIONS; i++) {
		const char *function = json_text(json_at(stack, i), "function");

		if (!frame_is_own(json_at(stack, i)))
			continue;
		named |= *function != '\0';
		strings_take(out, text_report_name(function));
	}
	return named;
}

static void copy_text(struct json_object *to, struct json_object *from, const char *key)
{
	if (*json_text(from, key))
		json_put_string(to, key, json_text(from, key));
}

struct json_object *signature_of(struct json_object *finding)
{
	struct json_object *signature = json_new_object();
	AUTO(strings_free) struct strings crash = { 0 };
	AUTO(strings_free) struct strings callers = { 0 };

	copy_text(signature, finding, "verdict");
	if (trial_is_misconf(finding)) {
		json_put_string(signature, "option", json_text(finding, "option"));
		return signature;
	}
	copy_text(signature, finding, "syscall");
	copy_text(signature, finding, "path");
	copy_text(signature, finding, "fd");
	copy_text(signature, finding, "step");
	if (nearest_functions(json_child(finding, "stack"), &callers))
		json_put_strings(signature, "called_from", &callers);
	if (nearest_functions(json_child(finding, "crash_stack"), &crash))
		json_put_strings(signature, "crash_in", &crash);
	return signature;
}

static bool looks_generated(const char *word, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (isdigit((unsigned char)word[i]) ||
		    (i && length >= RANDOM_LENGTH && isupper((unsigned char)word[i])))
			return true;
	return false;
}

/* Of a file's last name, less the words that may be a pid, a date or mkstemp's choice. */
static uint64_t hash_name_shape(uint64_t hash, const char *path)
{
	for (const char *name = path_last(path); *name;) {
		size_t length = 0;

		while (isalnum((unsigned char)name[length]) || name[length] == '_')
			length++;
		length += !length;
		if (!looks_generated(name, length))
			hash = hash_bytes(hash, name, length);
		name += length;
	}
	return hash;
}

static uint64_t hash_member(uint64_t hash, struct json_object *signature, const char *key)
{
	struct json_object *list = json_child(signature, key);

	if (!json_object_is_type(list, json_type_array))
		return hash_string(hash, json_text(signature, key));
	for (size_t i = 0; i < json_count(list); i++)
		hash = hash_string(hash, json_string_at(list, i));
	return hash_string(hash, "");
}

uint64_t signature_key(struct json_object *signature, enum likeness likeness)
{
	uint64_t verdict =
		hash_member(hash_member(HASH_START, signature, "verdict"), signature, "option");
	uint64_t call = hash_member(verdict, signature, "syscall");
	uint64_t code = hash_member(hash_member(call, signature, "called_from"), signature, "fd");
	const char *path = json_text(signature, "path");

	/* Whichever fault leads there, a crash in one place is one defect. */
	if (json_count(json_child(signature, "crash_in")))
		return hash_member(likeness == LIKE_IN_ALL ? code : verdict, signature, "crash_in");
	if (likeness == LIKE_IN_ALL)
		return hash_string(hash_member(code, signature, "step"), path);
	if (likeness == LIKE_IN_CODE)
		return hash_name_shape(code, path);
	return *path ? hash_string(call, path) : 0;
}

static uint64_t key_at(struct json_object *list, size_t index, enum likeness likeness)
{
	return signature_key(json_child(json_at(list, index), "signature"), likeness);
}

/* One of `those`, in the queue of the ones that have its key. */
struct candidate {
	struct candidate *next;
	bool taken;
};

static void queue_up(struct map *queues, struct json_object *those, struct candidate *candidates,
		     enum likeness likeness)
{
	for (size_t i = json_count(those); i-- > 0;) {
		uint64_t key = key_at(those, i, likeness);

		if (candidates[i].taken || !key)
			continue;
		candidates[i].next = map_get(queues, key);
		map_put(queues, key, &candidates[i]);
	}
}

size_t *signature_pair(struct json_object *these, struct json_object *those)
{
	size_t count = json_count(these), *partners = xcalloc(count, sizeof(*partners));
	AUTO_FREE struct candidate *candidates = xcalloc(json_count(those), sizeof(*candidates));

	for (size_t i = 0; i < count; i++)
		partners[i] = NO_PARTNER;
	for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
		struct map queues = { 0 };

		queue_up(&queues, those, candidates, likeness);
		for (size_t i = 0; i < count; i++) {
			uint64_t key = partners[i] == NO_PARTNER ? key_at(these, i, likeness) : 0;
			struct candidate *first = key ? map_remove(&queues, key) : NULL;

			if (!first)
				continue;
			first->taken = true;
			partners[i] = first - candidates;
			if (first->next)
				map_put(&queues, key, first->next);
		}
		map_free(&queues, NULL);
	}
	return partners;
}
