#include "run/kept_replies.h"

#include "base/file.h"

#define MAX_KEPT 1000

int kept_replies_add(struct run *run, struct kept_reply reply, const struct text *body,
		     struct error *err)
{
	struct run_details *details = &run->recorder.details;
	size_t count = details->replies.list.count;

	VEC_EACH(known, &details->replies.list)
		if (known->occasion == reply.occasion)
			return 0;
	if (count == MAX_KEPT)
		return error_set(err, "a run can have at most %d replies with \"golden\"",
				 MAX_KEPT);
	AUTO_FREE char *name = kept_reply_file(count);
	AUTO_FD int file = run_make_stream(run->scratch, name);

	reply.label = xstrdup(reply.label);
	*VEC_ADD(&details->replies.list) = reply;
	/* A target that fills the sandbox's disk has met a limit, which the run reports. */
	if (file < 0 || fd_write_all(file, body->bytes, body->length) < 0)
		free(details->replies.list.items[--details->replies.list.count].label);
	return 0;
}

char *kept_reply_file(size_t index)
{
	return xformat("reply-%zu", index);
}
