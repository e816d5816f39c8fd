#include "model/run_result.h"

#include <stdarg.h>
#include <stdio.h>

void note_make(struct note *note, const char *format, ...)
{
	va_list args;

	if (note->text[0])
		return;
	va_start(args, format);
	vsnprintf(note->text, sizeof(note->text), format, args);
	va_end(args);
}

void artifact_free(struct artifact *artifact)
{
	free(TAKE(artifact->name));
	text_free(&artifact->content);
}

static int compare_name(const void *name, const void *artifact)
{
	return strcmp(name, ((const struct artifact *)artifact)->name);
}

const struct artifact *run_result_file(const struct run_result *observation, const char *name)
{
	if (!observation->files.count)
		return NULL;
	return bsearch(name, observation->files.items, observation->files.count,
		       sizeof(struct artifact), compare_name);
}

void run_result_free(struct run_result *observation)
{
	artifact_free(&observation->out);
	artifact_free(&observation->err);
	VEC_EACH(file, &observation->files)
		artifact_free(file);
	VEC_FREE(&observation->files);
	json_object_put(TAKE(observation->details));
}
