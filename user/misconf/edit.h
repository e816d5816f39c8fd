/* Turns a change of one option into splices of bytes. All other bytes stay as they were. */
#pragma once

#include "misconf/config.h"

struct change {
	struct locator locator;
	const char *key, *delimiter; /* NULL if unchanged */
	const char *value;
};

struct splice {
	const struct config_file *file;
	struct range cut;
	char *insert;
	size_t line; /* the option's line after the edit */
};

struct splices {
	VEC(struct splice) list; /* by file, and then by offset */
};

/* Fails if the option is absent and has no section to go into. */
int edit_plan(const struct config *config, const struct change *change, struct splices *out,
	      struct error *err);
/* The content of the file with its splices applied. */
void edit_apply(const struct config_file *file, const struct splices *splices, struct text *out);
void splices_free(struct splices *splices);
/* The text of the option after the change. `ref` is the option's entry, if it has one. */
char *edit_render(const struct config *config, struct entry_ref ref, const struct change *change);
