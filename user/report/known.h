/* Findings that were accepted before, so that only new ones fail a run. */
#pragma once

#include "base/json_write.h"

#define KNOWN_FORMAT "sysfault-known"
#define KNOWN_VERSION 1

/*
 * `path` is a campaign's folder, a file of accepted findings, or a JSON report. Yields an array of
 * objects with "signature", "summary" and perhaps "note".
 */
int known_read(const char *path, struct json_object **out, struct error *err);
/* The same for a document in memory. */
int known_from_json(struct json_object *document, struct json_object **out, struct error *err);

/* Gives each of the summary's findings its "standing", and adds "new", "fixed" and "unseen". */
void known_apply(struct json_object *known, struct json_object *summary);
/* Whether it is among the known findings. If none were given, none is. */
bool finding_is_known(struct json_object *finding);
/* Appends what a file of accepted findings keeps: the summary's, and those not looked for. */
void known_collect(struct json_object *summary, struct json_object *entries);
