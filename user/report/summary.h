/* A campaign's results as one JSON document, from which every format is made. */
#pragma once

#include "store/queries.h"

#define REPORT_FORMAT "sysfault-report"
#define REPORT_VERSION 1

/* `replay` is the command that repeats a trial, up to its id. */
int summary_make(struct store *store, const char *replay, struct json_object **out,
		 struct error *err);
/* One sentence: what the target did, under which fault. */
char *summary_sentence(const char *name, struct json_object *record);
