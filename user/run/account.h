/* Whom a run's programs run as. It is looked up in the sandbox, and so in an image's own files. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

struct account {
	uid_t user;
	gid_t group;
	VEC(gid_t) groups; /* the supplementary ones */
	char *home;	   /* may be NULL */
};

/* By the machine's name service. */
int account_of_machine(const char *name, struct account *out, struct error *err);
/*
 * USER or USER:GROUP, each a name or a number, by /etc/passwd and /etc/group alone: the name
 * service would load the image's modules into sysfault.
 */
int account_of_image(const char *text, struct account *out, struct error *err);
/* Returns -1 and sets errno. */
int account_enter(const struct account *account);
