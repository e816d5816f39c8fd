/* A list of accepted findings, and its JSON form. See schemas/known.schema.json. */
#pragma once

#include "report/signature.h"

struct known_entry {
	char *sentence;
	char *note; /* why the finding is accepted; may be NULL */
	struct signature signature;
};

struct known_list {
	VEC(struct known_entry) entries;
};

/* Appends copies of its arguments. */
void known_list_add(struct known_list *list, const char *sentence, const char *note,
		    const struct signature *signature);
struct signature_list known_list_signatures(const struct known_list *list);
void known_list_free(struct known_list *list);

/*
 * `document` is a file of accepted findings, or a JSON report. `out` starts zeroed, and needs
 * known_list_free even after a failure.
 */
int known_list_parse(struct json_object *document, struct known_list *out, struct error *err);
/* An array of the entries. */
struct json_object *known_list_to_json(const struct known_list *list);
struct json_object *signature_to_json(const struct signature *signature);
