/* Turns YAML into the values that json_read.h reads, with their origins. */
#pragma once

#include "base/json_read.h"

/* With every alias counted as a copy. */
#define YAML_VALUE_LIMIT 200000

/*
 * One document. Aliases and merge keys are expanded. A plain scalar is a number, true or false only
 * if JSON would write it in the same way, so its text is never lost. Errors start with the line.
 */
int yaml_parse(const char *text, struct json_object **out, struct error *err);
