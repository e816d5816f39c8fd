#include "experiment/folder.h"

#include "base/file.h"
#include "model/experiment_result.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define EARLIER_FOLDER "earlier"

static const char *const own_names[] = { "report.html", TRACES_FOLDER, EXPERIMENT_RESULT_FILE };

static bool has(int folder, const char *name)
{
	return faccessat(folder, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static int move_earlier(int folder, struct error *err)
{
	char place[64];
	unsigned number = 0;

	mkdirat(folder, EARLIER_FOLDER, 0777);
	do
		snprintf(place, sizeof(place), EARLIER_FOLDER "/%u", ++number);
	while (has(folder, place));
	if (mkdirat(folder, place, 0777) < 0)
		return error_sys(err, "cannot make %s", place);
	for (size_t i = 0; i < COUNT_OF(own_names); i++) {
		AUTO_FREE char *moved = xformat("%s/%s", place, own_names[i]);

		if (renameat(folder, own_names[i], folder, moved) < 0 && errno != ENOENT)
			return error_sys(err, "cannot move %s to %s", own_names[i], place);
	}
	return 0;
}

static int clear(int folder, struct error *err)
{
	if (flock(folder, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		error_fill(err, EBUSY, "another experiment is using it");
		return error_hint(err, "wait for its end, or give -o another folder");
	}
	if (has(folder, EXPERIMENT_RESULT_FILE)) {
		if (move_earlier(folder, err) < 0)
			return -1;
	} else {
		unlinkat(folder, TRACES_FOLDER, AT_REMOVEDIR);
	}
	for (size_t i = 0; i <= COUNT_OF(own_names); i++) {
		const char *name = i < COUNT_OF(own_names) ? own_names[i] : "campaign.db";

		if (!has(folder, name))
			continue;
		error_fill(err, EEXIST, "it holds %s, which is not an experiment's", name);
		return error_hint(err, "give -o another folder");
	}
	return mkdirat(folder, TRACES_FOLDER, 0777) < 0 ? error_sys(err, "cannot write to it") : 0;
}

int folder_prepare(const char *folder, struct error *err)
{
	if (dir_make(folder, err) < 0)
		return -1;
	AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return error_sys(err, "cannot open %s", folder);
	return clear(fd, err) < 0 ? error_wrap(err, "%s", folder) : TAKE_FD(fd);
}
