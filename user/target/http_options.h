/* The steps that --http stands for, and the way back from those steps to the options. */
#pragma once

#include "target/target.h"

struct http_options {
	struct strings requests; /* each is [METHOD ]PATH[ BODY] */
	struct strings headers;	 /* each is NAME: VALUE */
	uint64_t port;		 /* 0 if it is to be found */
};

/* Adds the steps and the port to the document of a target that has only a command. */
int http_options_apply(const struct http_options *options, struct json_object *document,
		       struct error *err);
/* Whether some options give the target's steps and port. If so, adds them to `argv`. */
bool http_options_spell(const struct target *target, struct strings *argv);
void http_options_free(struct http_options *options);
