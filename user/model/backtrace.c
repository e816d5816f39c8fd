#include "model/backtrace.h"

#include "base/path.h"
#include "base/quote.h"

struct json_object *frame_to_json(const struct frame *frame)
{
	struct json_object *object = json_new_object();

	json_put_string(object, "module", frame->module);
	json_put_u64(object, "offset", frame->offset);
	return object;
}

struct json_object *frames_to_json(const struct frame *frames, size_t depth)
{
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < depth; i++)
		json_append(array, frame_to_json(&frames[i]));
	return array;
}

struct frame *frames_from_json(struct json_object *array, size_t *depth)
{
	*depth = json_count(array);

	struct frame *frames = xcalloc(*depth, sizeof(*frames));

	for (size_t i = 0; i < *depth; i++) {
		struct json_object *frame = json_at(array, i);

		frames[i] =
			(struct frame){ json_text(frame, "module"), json_number(frame, "offset") };
	}
	return frames;
}

char *frame_text(struct json_object *frame)
{
	const char *function = json_text(frame, "function"), *file = json_text(frame, "file");
	AUTO_FREE char *place =
		*file ? xformat("%s:%" PRIu64, path_last(file), json_number(frame, "line"))
		      : xformat("%s+0x%" PRIx64, path_last(json_text(frame, "module")),
				json_number(frame, "offset"));
	AUTO_FREE char *text = *function ? xformat("%s (%s)", function, place) : xstrdup(place);

	return quote_string(text);
}

bool module_is_loader(const char *module)
{
	return after_prefix(path_last(module), "ld-linux") ||
	       after_prefix(path_last(module), "ld-2.");
}

bool module_is_libc(const char *module)
{
	const char *name = path_last(module);

	return after_prefix(name, "libc.so") || after_prefix(name, "libc-2.") ||
	       after_prefix(name, "libpthread") || after_prefix(name, "ld-musl") ||
	       module_is_loader(module);
}

size_t frames_in_libc(struct json_object *stack)
{
	size_t depth = 0;

	while (module_is_libc(json_text(json_at(stack, depth), "module")))
		depth++;
	return depth;
}
