/*
 * The "image" of a target or a service. Loading a target stores the image's id and settings in the
 * document, so a stored target can be read without the image, and names exactly one. See
 * docs/images.md.
 */
#pragma once

#include "base/json_read.h"

/* The strings that are const belong to the document. */
struct target_image {
	const char *name; /* NULL if there is no image */
	const char *id;
	char *root;  /* where its files are, once it is unpacked */
	char *label; /* "redis" for docker.io/library/redis:7 */
	/* The settings that apply where the target has none. */
	char *directory;
	const char *user;
	uint64_t port;
	int stop_signal;
	struct strings environment; /* all that a program gets, apart from the target's "env" */
	/* The file names in the entry point, and in the image's own command if that runs. */
	struct strings launchers;
};

typedef void image_log(const char *format, ...) PRINTF(1);

/*
 * If `object` has "image": finds and unpacks that, and stores what it says in `object`. A file's
 * name starts from `directory`. `log` may be NULL.
 */
int target_image_load(struct json_cursor object, const char *directory, image_log *log,
		      struct error *err);
/* Makes `object` name another image, or whichever has its name now if `name` is NULL. */
void target_image_replace(struct json_object *object, const char *name);

/* Reads what target_image_load has stored. With an image, fills `argv` from it and "start". */
int target_image_read(struct json_cursor object, struct target_image *out, struct strings *argv,
		      struct error *err);
/* Unpacks the very image of a stored target again, if the cache has lost it. */
int target_image_provide(const struct target_image *image, image_log *log, struct error *err);
void target_image_free(struct target_image *image);
