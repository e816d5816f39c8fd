#include "judge/data_evidence.h"

#include "base/quote.h"
#include "judge/blame.h"
#include "judge/file_match.h"
#include "model/event.h"

#include <sys/param.h>
#include <sys/stat.h>

#define SHOWN_BYTES ((size_t)160)
#define NAMED_LEFTOVERS 3

static char *describe_rerun(const struct data_input *in)
{
	const struct recovery_stats *rerun = &in->run->stats.recovery;

	if (!rerun_failed(in))
		return xstrdup("running the command again does not repair that");
	if (!rerun->exited)
		return xstrdup("the rerun does not end");

	size_t length = ARTIFACT_END_SIZE;
	const char *start = artifact_end(&in->run->rerun_out, &length);
	bool from_start = length == in->run->rerun_out.size && length <= 4 * SHOWN_BYTES;

	while (length && start[length - 1] == '\n')
		length--;

	/* A short message begins with its point, and a stack trace ends with it. */
	const char *cut = from_start ? memchr(start, '\n', length) : memrchr(start, '\n', length);
	const char *line = cut && !from_start ? cut + 1 : start;
	size_t line_length = (cut && from_start ? cut : start + length) - line;
	AUTO_FREE char *said = quote_printable(line, MIN(line_length, SHOWN_BYTES));
	AUTO_FREE char *ending = wait_status_text(rerun->wait_status);

	return xformat("the rerun fails (%s)%s%s", ending, *said ? ": " : "", said);
}

char *evidence_of_file(const struct data_input *in, const struct file_set *files, const char *name)
{
	const struct artifact *file = file_set_find(files, name);
	const struct artifact *clean = file_set_find(&in->once->runs.items[0].files, name);

	if (!file)
		return xformat("\"%s\" is %s", display_path(in->target, name),
			       clean && clean->existed ? "as it was before" : "missing");
	if (!file->mode || !file->size)
		return xformat("\"%s\" is %s", display_path(in->target, name),
			       file->mode ? "empty" : "gone");
	return xformat("\"%s\" has %" PRIu64 " bytes that are %s", display_path(in->target, name),
		       file->size,
		       file->existed ? "neither its old nor its new content"
				     : "not its whole content");
}

char *evidence_of_leftovers(const struct data_input *in)
{
	AUTO_FREE char *rerun = describe_rerun(in);
	struct text text = { 0 };
	size_t count = 0;

	VEC_EACH(file, &in->run->files.list)
		if (file->mode && !file->existed && !S_ISDIR(file->mode) &&
		    !file_matches(in->once, &in->run->files, file->name) &&
		    count++ < NAMED_LEFTOVERS)
			text_format(&text, "%s\"%s\"", count > 1 ? ", " : "it leaves ",
				    display_path(in->target, file->name));
	if (count > NAMED_LEFTOVERS)
		text_format(&text, " and %zu more", count - NAMED_LEFTOVERS);
	text_format(&text, "%s%s", count ? " behind, and " : "", rerun);
	return text_take(&text);
}

/* The file may have been renamed over one with the same content, which then shows no change. */
static const char *find_copy(const struct data_input *in, const struct artifact *file,
			     const struct file_set *files)
{
	const char *copy =
		file->old_copy ? file->old_copy : files_find_new_copy(in->once, files, file->name);

	if (!copy && files == &in->run->files)
		copy = blame_moved_to(&in->run->details.history, file->name);
	return copy && strcmp(copy, file->name) != 0 ? copy : NULL;
}

struct data_verdict data_loss_verdict(const struct data_input *in, const struct artifact *file,
				      const struct file_set *files, const char *successor)
{
	const struct artifact *last = file_set_find(data_final_files(in), file->name);
	const char *copy = find_copy(in, file, files);
	AUTO_FREE char *state = evidence_of_file(in, files, file->name);
	AUTO_FREE char *rerun = describe_rerun(in);
	struct text evidence = { 0 };

	if (successor && file->mode)
		text_format(&evidence, "\"%s\" was replaced", display_path(in->target, file->name));
	else
		text_format(&evidence, "%s (it had %" PRIu64 " bytes)", state, file->old_size);
	if (successor) {
		AUTO_FREE char *other = evidence_of_file(in, files, successor);

		text_format(&evidence, ", and %s", other);
	}
	if (files == &in->run->rerun_files)
		text_add(&evidence, " after the command has run again on what was left");
	else if (in->run->stats.recovery.ran)
		text_format(&evidence, "; %s", rerun);
	if (copy)
		text_format(&evidence, "; a whole copy lies in \"%s\"%s",
			    display_path(in->target, copy),
			    last && file->old_copy && !last->old_copy
				    ? " until the command runs again"
				    : "");
	return (struct data_verdict){ VERDICT_DATA_LOSS, file->name, copy, text_take(&evidence) };
}
