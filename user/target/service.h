/* Parses a target's services: the helpers that it needs, which are not under test. */
#pragma once

#include "target/files.h"
#include "target/image.h"
#include "target/step.h"

/* The strings that are const belong to the target's document. */
struct service {
	const char *name;
	struct target_image image;
	/* Its working directory. Without an image, it is NULL until the document is resolved. */
	const char *directory;
	const char *user;    /* may be NULL */
	bool is_shared;	     /* the target can read that directory */
	uint64_t port;	     /* 0 if it has only a socket */
	const char *socket;  /* a Unix socket; or NULL */
	uint64_t timeout_ns; /* for each step, and for it to listen */
	struct strings argv, environment;
	struct target_files files;
	struct steps setup, ready, stop;
};

struct services {
	VEC(struct service) list;
};

/*
 * As target_image_load, for each service of a target's document. With `renew`, an image is the one
 * that has its name now.
 */
int services_load_images(struct json_object *document, const char *directory, bool renew,
			 image_log *log, struct error *err);
/* `target_port` is 0 if the target has none. */
int services_read(struct json_cursor cursor, uint64_t target_port, struct services *out,
		  struct error *err);
/* The service at a port or at a Unix socket, of which the other is 0 or NULL; or NULL. */
const struct service *service_at(const struct services *services, uint64_t port,
				 const char *socket);
void services_free(struct services *services);
