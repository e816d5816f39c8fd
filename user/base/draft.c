#include "base/draft.h"

#include <sys/stat.h>
#include <unistd.h>

int draft_open(struct draft *draft, const char *path, struct error *err)
{
	struct stat old;

	*draft = (struct draft){ .path = path };
	if (strcmp(path, "-") == 0) {
		draft->stream = fdopen(dup(STDOUT_FILENO), "w");
	} else if (lstat(path, &old) == 0 && !S_ISREG(old.st_mode)) {
		draft->stream = fopen(path, "we");
	} else {
		AUTO_FREE char *temporary = xformat("%s.%d.new", path, getpid());

		if ((draft->stream = fopen(temporary, "wxe")))
			draft->temporary = TAKE(temporary);
	}
	return draft->stream ? 0 : error_sys(err, "cannot write %s", path);
}

int draft_commit(struct draft *draft, struct error *err)
{
	bool failed = ferror(draft->stream);

	if (fclose(TAKE(draft->stream)) != 0 || failed ||
	    (draft->temporary && rename(draft->temporary, draft->path) < 0))
		return error_sys(err, "cannot write %s", draft->path);
	free(TAKE(draft->temporary));
	return 0;
}

void draft_discard(struct draft *draft)
{
	if (draft->stream)
		fclose(TAKE(draft->stream));
	if (draft->temporary)
		unlink(draft->temporary);
	free(TAKE(draft->temporary));
}
