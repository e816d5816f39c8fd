#include "campaign/versions.h"

#include "base/file.h"
#include "base/path.h"
#include "base/root_path.h"
#include "campaign/manifest.h"
#include "model/place.h"

#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static char *distribution_of(const char *root)
{
	AUTO_FREE char *path = root_path(or_empty(root), "/etc/os-release");
	AUTO(text_free) struct text content = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };

	file_read_at(AT_FDCWD, or_empty(path), &content);
	strings_split(&lines, text_string(&content), "\n");
	VEC_EACH(line, &lines) {
		const char *name = after_prefix(*line, "PRETTY_NAME=");

		if (name && *name == '"')
			return xstrndup(name + 1, strcspn(name + 1, "\""));
		if (name)
			return xstrdup(name);
	}
	return NULL;
}

struct origin origin_now(const struct target *target)
{
	struct utsname system = { 0 };
	time_t now = time(NULL);
	char date[32], libc[64];
	bool has_libc = !target->root && confstr(_CS_GNU_LIBC_VERSION, libc, sizeof(libc));

	uname(&system);
	strftime(date, sizeof(date), "%F", gmtime_r(&now, &(struct tm){ 0 }));
	return (struct origin){
		.date = xstrdup(date),
		.sysfault = xstrdup(SYSFAULT_VERSION),
		.kernel = xstrdup(system.release),
		.architecture = xstrdup(system.machine),
		.distribution = distribution_of(target->root),
		.libc = has_libc ? xstrdup(libc) : NULL,
	};
}

static void add_file(struct packages *packages, const char *path, struct strings *versions)
{
	if (*or_empty(path) != '/')
		return;
	AUTO_FREE char *package = packages_version(packages, path);
	AUTO_FREE char *version =
		package ? TAKE(package) : xformat("%s (version unknown)", path_last(path));

	if (strings_find(versions, version) < 0)
		strings_add(versions, version);
}

void versions_take(const struct target *target, struct packages *packages,
		   struct trial_result *result)
{
	const struct backtrace *stacks[] = { &result->crash_stack, trial_result_culprit(result),
					     &result->hang_stack };
	const struct frame *place = trial_result_place(result).frame;
	AUTO_FREE char *program = manifest_program_path(target);

	strings_free(&result->versions);
	add_file(packages, program, &result->versions);
	if (place)
		add_file(packages, place->module, &result->versions);
	for (size_t i = 0; i < COUNT_OF(stacks); i++)
		VEC_EACH(frame, &stacks[i]->frames)
			if (!frame_is_interpreted(frame))
				add_file(packages, frame->module, &result->versions);
}
