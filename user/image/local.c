#include "image/local.h"

#include "base/clock.h"
#include "base/subprocess.h"
#include "base/vec.h"
#include "image/digest.h"

#include <unistd.h>

#define SAVE_TIMEOUT (3600 * SECOND)

static const char *const tools[] = { "docker", "podman" };

/* NULL if the tool does not have the image. Adds what it said to `answers` then. */
static char *finish_inspecting(struct subprocess *child, const char *tool, struct strings *answers)
{
	subprocess_finish(child);

	const char *reply = text_string(&child->reply);
	AUTO_FREE char *line = xstrndup(reply, strcspn(reply, "\n"));
	const char *digits = digest_digits(line);

	if (!digits && child->pid)
		strings_take(answers,
			     xformat("%s: %s", tool,
				     child->error_line ? child->error_line : "it gave no id"));
	subprocess_free(child);
	return digits ? xstrdup(digits) : NULL;
}

static int error_not_found(const struct strings *answers, struct error *err)
{
	AUTO_FREE char *said = strings_join(answers, "\n");

	if (!answers->count) {
		error_fill(err, ENOENT,
			   "it is no file, and neither docker nor podman is installed");
		return error_hint(err, "give an OCI archive, or a file from `docker save`");
	}
	error_fill(err, ENOENT, "it is neither a file nor a local image\n%s", said);
	return error_hint(err, "sysfault never pulls, so pull or build it first%s",
			  getenv("SUDO_USER") && !geteuid()
				  ? "; root does not see your own Podman's images, so give a file "
				    "from `podman save`"
				  : "");
}

int local_image_find(const char *name, struct local_image *out, struct error *err)
{
	struct subprocess children[COUNT_OF(tools)];
	AUTO(strings_free) struct strings answers = { 0 };
	bool differ = false;

	for (size_t i = 0; i < COUNT_OF(tools); i++)
		subprocess_start(&children[i],
				 (const char *[]){ tools[i], "image", "inspect", "--format",
						   "{{.Id}}", "--", name, NULL });
	for (size_t i = 0; i < COUNT_OF(tools); i++) {
		AUTO_FREE char *digits = finish_inspecting(&children[i], tools[i], &answers);

		if (digits && out->digits && strcmp(digits, out->digits) != 0) {
			differ = true;
			error_fill(err, EINVAL, "%s and %s have different images of this name",
				   out->tool, tools[i]);
			error_advise(err, "give the id in its place: %.12s in %s, or %.12s in %s",
				     out->digits, out->tool, digits, tools[i]);
		} else if (digits && !out->digits) {
			*out = (struct local_image){ tools[i], TAKE(digits) };
		}
	}
	return differ ? -1 : out->digits ? 0 : error_not_found(&answers, err);
}

int local_image_save(const struct local_image *image, const char *path, struct error *err)
{
	AUTO(subprocess_free) struct subprocess child = { 0 };

	subprocess_start(&child,
			 (const char *[]){ image->tool, "save", "-o", path, image->digits, NULL });
	child.deadline += SAVE_TIMEOUT;
	subprocess_finish(&child);
	return child.error_line ? error_set(err, "%s save: %s", image->tool, child.error_line) : 0;
}

void local_image_free(struct local_image *image)
{
	free(TAKE(image->digits));
}
