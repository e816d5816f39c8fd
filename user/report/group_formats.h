/* Groups of faults in each format of a report. */
#pragma once

#include "report/fault_groups.h"

#include <stdio.h>

#define GROUPS_IN_TEXT 20
#define GROUPS_ON_PAGE 100

/* Those beyond `limit` are only counted. */
void groups_text(struct text *out, const struct fault_groups *groups, size_t limit);
/* The cards have the ids ANCHOR-1, ANCHOR-2 and so on. */
void groups_html(FILE *out, const struct fault_groups *groups, const char *anchor, bool open_first);
struct json_object *groups_json(const struct fault_groups *groups);
