#include "campaign/excerpt.h"

#include "base/file.h"
#include "base/path.h"
#include "campaign/input_state.h"
#include "model/place.h"

#include <ctype.h>

#define CONTEXT_LINES 4 /* on each side */
#define MAX_LINE_LENGTH 200
#define MAX_FILE_SIZE ((size_t)8 << 20)

static bool read_text(const struct target *target, const char *path, struct text *out)
{
	/* Only regular files have a time. */
	AUTO_FD int fd = input_modified_ns(target, path)
				 ? input_open(target, path, O_RDONLY | O_NONBLOCK)
				 : -1;

	return fd >= 0 && fd_read_all(fd, MAX_FILE_SIZE, out) == 0 &&
	       strlen(text_string(out)) == out->length;
}

/* With -trimpath, the path of a Go file begins with its module's. */
static const char *without_go_module(const struct target *target, const char *file)
{
	AUTO_FREE char *path = path_join(target->directory, "go.mod");
	AUTO(text_free) struct text text = { 0 };
	AUTO(strings_free) struct strings words = { 0 };

	if (read_text(target, path, &text))
		strings_split(&words, text_string(&text), " \t\r\n\"");
	for (size_t i = 1; i < words.count; i++) {
		const char *rest = after_prefix(file, words.items[i]);

		if (strcmp(words.items[i - 1], "module") == 0 && rest && *rest == '/')
			return rest + 1;
	}
	return file;
}

/* NULL unless exactly one file fits. */
static char *find_source(const struct target *target, const struct frame *frame)
{
	static const char *const folders[] = { ".", "src/main/java", "src/test/java", "src" };
	const char *file = frame->language == LANGUAGE_GO ? without_go_module(target, frame->file)
							  : frame->file;
	AUTO_FREE char *found = NULL;

	if (*file == '/')
		return path_join("/", file);
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		AUTO_FREE char *folder = path_join(target->directory, folders[i]);
		AUTO_FREE char *path = path_join(folder, file);

		if (!input_modified_ns(target, path))
			continue;
		if (found)
			return NULL;
		found = TAKE(path);
	}
	return TAKE(found);
}

static const struct input_file *input_at(const struct input_files *inputs, const char *path)
{
	VEC_EACH(file, &inputs->list)
		if (file->type == INPUT_REGULAR && strcmp(file->path, path) == 0)
			return file;
	return NULL;
}

/* The source's class file; or else the oldest archive of the project, which may be the one. */
static const struct input_file *java_input(const struct target *target,
					   const struct input_files *inputs, const char *file)
{
	const char *dot = strrchr(file, '.');
	AUTO_FREE char *class = xformat("/%.*s.class", dot ? (int)(dot - file) : 0, file);
	const struct input_file *oldest = NULL;

	VEC_EACH(input, &inputs->list) {
		if (input->type == INPUT_REGULAR && has_suffix(input->path, class))
			return input;
		if (input->type == INPUT_REGULAR && has_suffix(input->path, ".jar") &&
		    path_is_under(input->path, target->directory) &&
		    (!oldest || input_modified_ns(target, input->path) <
					input_modified_ns(target, oldest->path)))
			oldest = input;
	}
	return oldest;
}

static bool is_unchanged(const struct target *target, const struct input_file *input)
{
	struct input_file now = input_state_now(target, input);

	strings_free(&now.entries);
	return !input_state_difference(input, &now, true);
}

static bool is_what_ran(const struct target *target, const struct input_files *inputs,
			const struct frame *frame, const char *path)
{
	const struct input_file *source = input_at(inputs, path), *built = NULL;

	if (!frame_is_interpreted(frame))
		built = input_at(inputs, frame->module);
	else if (frame->language == LANGUAGE_JAVA && !(source && source->use == INPUT_READ))
		built = java_input(target, inputs, frame->file);
	if (built)
		return is_unchanged(target, built) &&
		       input_modified_ns(target, path) <= input_modified_ns(target, built->path);
	/* A program that is no input was built during the run. */
	return source && is_unchanged(target, source);
}

/* Whether the text has the last word of the function's name that no compiler made up. */
static bool mentions_function(const char *text, const struct frame *frame)
{
	AUTO_FREE char *name =
		xstrndup(or_empty(frame->function), strcspn(or_empty(frame->function), "{["));
	AUTO(strings_free) struct strings words = { 0 };

	strings_split(&words, name, ".:$<>()*&, ");
	for (size_t i = words.count; i-- > 0;) {
		const char *word = words.items[i];

		if (!isdigit((unsigned char)word[strlen(word) - 1]) && !has_suffix(word, "init"))
			return strstr(text, word) != NULL;
	}
	return true;
}

/* Adds nothing if the text ends before that line. */
static void cut_lines(const char *text, uint64_t line, struct excerpt *out)
{
	uint64_t number = 1;

	out->first_line = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
	for (; *text && number <= line + CONTEXT_LINES; number++) {
		size_t whole = strcspn(text, "\n"), length = whole;

		if (length && text[length - 1] == '\r')
			length--;
		bool is_long = length > MAX_LINE_LENGTH;

		for (length = is_long ? MAX_LINE_LENGTH : length;
		     is_long && length && (text[length] & 0xc0) == 0x80;)
			length--;
		if (number >= out->first_line)
			strings_take(&out->lines,
				     xformat("%.*s%s", (int)length, text, is_long ? "..." : ""));
		text += whole + (text[whole] != '\0');
	}
	if (number > line)
		return;
	strings_free(&out->lines);
	out->first_line = 0;
}

void excerpt_take(const struct target *target, const struct input_files *inputs,
		  struct trial_result *result)
{
	const struct frame *frame = trial_result_place(result).frame;

	if (!frame || !frame->file || !frame->line || result->excerpt.path)
		return;
	AUTO_FREE char *path = find_source(target, frame);
	AUTO(text_free) struct text text = { 0 };

	/* The text is read first, so that an edit in between is noticed. */
	if (!path || !read_text(target, path, &text) || !is_what_ran(target, inputs, frame, path))
		return;
	if (*frame->file != '/' && !frame_is_interpreted(frame) &&
	    !mentions_function(text_string(&text), frame))
		return;
	cut_lines(text_string(&text), frame->line, &result->excerpt);
	if (result->excerpt.lines.count)
		result->excerpt.path = TAKE(path);
}
