/* The formats json, jsonl and known. The files in schemas/ describe them. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

int json_report_write(struct inputs *inputs, FILE *out, struct error *err);
int jsonl_report_write(struct inputs *inputs, FILE *out, struct error *err);
int known_report_write(struct inputs *inputs, FILE *out, struct error *err);

/* Prints one line as --format jsonl does. */
void json_report_trial(FILE *out, const struct trial_result *result);
/* Adds the keys "origin" and "location". */
void json_put_place(struct json_object *object, const struct trial_result *result);
/* `list` is a VEC of the type that `item` encodes. */
void json_put_list(struct json_object *object, const char *key, const struct codec *item,
		   const void *list);
/* Prints serialised JSON and a line end. */
void print_json(FILE *out, const char *json);
