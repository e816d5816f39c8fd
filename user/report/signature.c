#include "report/signature.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/path.h"
#include "model/place.h"
#include "report/describe.h"

#include <ctype.h>

#define MAX_FUNCTIONS 2 /* programs often call through one wrapper */
#define UNNAMED "?"
#define RANDOM_LENGTH 6 /* of the part of a name that mkstemp chooses */

/* The innermost functions outside the C library. The list is empty if none of them has a name. */
static struct strings native_functions(const struct backtrace *stack)
{
	struct strings functions = { 0 };
	bool named = false;

	for (size_t i = 0; i < stack->frames.count && functions.count < MAX_FUNCTIONS; i++) {
		const struct frame *frame = &stack->frames.items[i];
		const char *name = frame->symbol ? frame->symbol : or_empty(frame->function);

		if (backtrace_calls_main(stack, i) || frame_is_interpreted(frame))
			break;
		if (module_is_libc(or_empty(frame->module)) ||
		    after_prefix(or_empty(frame->file), "/usr/include/"))
			continue;
		named |= *name != '\0';
		strings_take(&functions,
			     *name ? xstrndup(name, function_name_length(name)) : xstrdup(UNNAMED));
	}
	if (!named)
		strings_free(&functions);
	return functions;
}

/* The frame at which a stack's functions begin; NULL if they are those of C or C++. */
static const struct frame *first_source_frame(const struct backtrace *stack)
{
	const struct frame *place = stack ? backtrace_place(stack) : NULL;

	if (place || !stack)
		return place && place->language ? place : NULL;
	VEC_EACH(frame, &stack->frames)
		if (frame->language)
			return frame;
	return NULL;
}

/* Code outside any named function goes by its file, as in "app.py:<module>". */
static char *source_function(const struct frame *frame)
{
	const char *name = or_empty(frame->function), *file = path_last(or_empty(frame->module));
	bool is_shell = frame->language == LANGUAGE_SHELL;

	if (!frame_is_interpreted(frame) || frame->language == LANGUAGE_JAVA)
		return xstrdup(*name ? name : UNNAMED);
	/* Without a line, a shell's frame names a command, whose words may vary. */
	if (!*name || (is_shell && !frame->line))
		return xstrdup(file);
	if (strchr(name, '<') ||
	    (is_shell && (strcmp(name, "main") == 0 || strcmp(name, "source") == 0)))
		return xformat("%s:%s", file, name);
	return xstrdup(name);
}

struct strings stack_functions(const struct backtrace *stack)
{
	const struct frame *first = first_source_frame(stack);
	struct strings functions = { 0 };

	if (!first)
		return stack ? native_functions(stack) : functions;
	VEC_EACH(frame, &stack->frames)
		if (frame >= first && frame->language && frame->origin == first->origin &&
		    functions.count < MAX_FUNCTIONS)
			strings_take(&functions, source_function(frame));
	return functions;
}

static char *copy_unless_empty(const char *text)
{
	return text && *text ? xstrdup(text) : NULL;
}

struct signature signature_of(const struct trial_result *result, enum subject_kind subject_kind)
{
	const struct trial_description_ops *ops = description_of(result);
	struct signature_parts parts = describe_signature(ops, result);
	/* Many faults show one loss of data, and a later campaign may rank another first. */
	const struct timeline_entry *blamed = data_report_blamed(&result->data);
	const struct frame *source = first_source_frame(parts.call_stack);

	if (!source)
		source = first_source_frame(parts.crash_stack);
	return (struct signature){
		.verdict = result->verdict,
		.subject_kind = ops->terms ? ops->terms->subject_kind : subject_kind,
		.subject = xstrdup(
			or_empty(blamed ? blamed->syscall : describe_facts(ops, result).subject)),
		.path = copy_unless_empty(parts.path),
		.fd = copy_unless_empty(parts.fd),
		.step = copy_unless_empty(parts.step),
		.called_from = stack_functions(parts.call_stack),
		.crash_in = stack_functions(parts.crash_stack),
		.language = source ? source->language : LANGUAGE_NATIVE,
		.kind = result->fault_kind == FAULT_CONDITION || result->fault_kind == FAULT_ALLOC
				? result->fault_kind
				: FAULT_CALL,
		.depth = result->call.in_order ? result->faults.count : 0,
	};
}

struct signature signature_copy(const struct signature *signature)
{
	struct signature copy = {
		.verdict = signature->verdict,
		.subject_kind = signature->subject_kind,
		.subject = xstrdup(signature->subject),
		.path = copy_or_null(signature->path),
		.fd = copy_or_null(signature->fd),
		.step = copy_or_null(signature->step),
		.language = signature->language,
		.kind = signature->kind,
		.depth = signature->depth,
	};

	strings_add_all(&copy.called_from, &signature->called_from);
	strings_add_all(&copy.crash_in, &signature->crash_in);
	return copy;
}

void signature_free(struct signature *signature)
{
	free(signature->subject);
	free(signature->path);
	free(signature->fd);
	free(signature->step);
	strings_free(&signature->called_from);
	strings_free(&signature->crash_in);
}

static bool looks_generated(const char *word, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (isdigit((unsigned char)word[i]) ||
		    (i && length >= RANDOM_LENGTH && isupper((unsigned char)word[i])))
			return true;
	return false;
}

/* A file's base name, with `mark` for each word that may be a pid, a date or mkstemp's suffix. */
static char *name_shape(const char *path, const char *mark)
{
	struct text shape = { 0 };

	for (const char *name = path_last(path); *name;) {
		size_t length = 0;

		while (isalnum((unsigned char)name[length]) || name[length] == '_')
			length++;
		length += !length;
		if (looks_generated(name, length))
			text_add(&shape, mark);
		else
			text_append(&shape, name, length);
		name += length;
	}
	return text_take(&shape);
}

static uint64_t hash_name_shape(uint64_t hash, const char *path)
{
	AUTO_FREE char *shape = name_shape(path, "");

	return hash_bytes(hash, shape, strlen(shape));
}

static uint64_t hash_functions(uint64_t hash, const struct strings *functions)
{
	VEC_EACH(function, functions)
		hash = hash_string(hash, *function);
	return hash_string(hash, "");
}

static uint64_t hash_subject(uint64_t hash, const struct signature *signature,
			     enum subject_kind kind)
{
	return hash_string(hash, signature->subject_kind == kind ? signature->subject : "");
}

uint64_t signature_key(const struct signature *signature, enum match_level level)
{
	uint64_t verdict = hash_subject(hash_string(HASH_START, verdict_name(signature->verdict)),
					signature, SUBJECT_OPTION);
	uint64_t call = hash_subject(verdict, signature, SUBJECT_SYSCALL);
	uint64_t code =
		hash_string(hash_functions(call, &signature->called_from), or_empty(signature->fd));
	const char *path = or_empty(signature->path);

	/* Crashes at one location are one defect, whichever fault caused them. */
	if (signature->crash_in.count)
		return hash_functions(level == MATCH_EXACT ? code : verdict, &signature->crash_in);
	if (level == MATCH_EXACT)
		return hash_string(hash_string(code, or_empty(signature->step)), path);
	if (level == MATCH_CODE)
		return hash_name_shape(code, path);
	return *path ? hash_string(call, path) : 0;
}

uint64_t signature_key_without_code(const struct signature *signature)
{
	struct signature bare = *signature;

	bare.called_from = bare.crash_in = (struct strings){ 0 };
	return signature_key(&bare, MATCH_CODE);
}

char *signature_name(const struct signature *signature)
{
	bool by_crash = signature->crash_in.count > 0;
	AUTO_FREE char *functions =
		strings_join(by_crash ? &signature->crash_in : &signature->called_from, " from ");
	AUTO_FREE char *file = name_shape(or_empty(signature->path), "*");
	struct text name = { 0 };

	text_add(&name, verdict_name(signature->verdict));
	if (!by_crash || signature->subject_kind == SUBJECT_OPTION)
		text_format(&name, ": %s", signature->subject);
	if (!by_crash && (*file || signature->fd))
		text_format(&name, " on %s", *file ? file : signature->fd);
	if (*functions)
		text_format(&name, " in %s", functions);
	return text_take(&name);
}

void signature_list_free(struct signature_list *list)
{
	VEC_FREE(&list->signatures);
}

/* A signature of the right-hand list, in the queue of the signatures that share its key. */
struct candidate {
	struct candidate *next;
	bool taken;
};

static void fill_queues(struct map *queues, const struct signature_list *list,
			struct candidate *candidates, enum match_level level)
{
	for (size_t i = list->signatures.count; i-- > 0;) {
		uint64_t key = signature_key(list->signatures.items[i], level);

		if (candidates[i].taken || !key)
			continue;
		candidates[i].next = map_get(queues, key);
		map_put(queues, key, &candidates[i]);
	}
}

size_t *signatures_match(const struct signature_list *left, const struct signature_list *right)
{
	size_t count = left->signatures.count, *matches = xcalloc(count, sizeof(*matches));
	AUTO_FREE struct candidate *candidates =
		xcalloc(right->signatures.count, sizeof(*candidates));

	for (size_t i = 0; i < count; i++)
		matches[i] = NO_MATCH;
	for (enum match_level level = 0; level < MATCH_LEVEL_COUNT; level++) {
		struct map queues = { 0 };

		fill_queues(&queues, right, candidates, level);
		for (size_t i = 0; i < count; i++) {
			uint64_t key = matches[i] == NO_MATCH
					       ? signature_key(left->signatures.items[i], level)
					       : 0;
			struct candidate *first = key ? map_remove(&queues, key) : NULL;

			if (!first)
				continue;
			first->taken = true;
			matches[i] = first - candidates;
			if (first->next)
				map_put(&queues, key, first->next);
		}
		map_free(&queues, NULL);
	}
	return matches;
}
