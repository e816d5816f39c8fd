/* The records of a trace, as text for people. */
#pragma once

#include "base/json_read.h"
#include "base/text.h"

/* Appends whole lines; none for a record that only programs care about. */
void record_to_text(struct json_object *record, bool colour, struct text *out);
/* The busiest calls as a table of `most` lines at most, none wider than 60. Returns how many. */
size_t rates_to_table(struct json_object *rates, size_t max, struct text *out);
