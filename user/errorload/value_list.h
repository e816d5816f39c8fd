/*
 * The values that a model gave for one call, as SyscaLLM keeps them:
 * {"test_values": [0, 4096]} or {"error_codes": ["EIO"]}.
 */
#pragma once

#include "errorload/errorload.h"

struct value_list {
	VEC(struct fault_value) values; /* in their order, repeats included */
	struct strings dropped;		/* those out of range and unknown errnos, as JSON */
};

/* "test_values" or "error_codes" */
const char *value_list_key(enum rule_result kind);
/* As json_parse, but an integer beyond 64 bits becomes a string, so that it alone is dropped. */
int value_list_parse(const char *text, struct json_object **out, struct error *err);
/* Adds the values of that kind. Fails if the document has no such list. */
int value_list_read(struct json_object *document, const struct syscall *call, enum rule_result kind,
		    struct value_list *list, struct error *err);
void value_list_free(struct value_list *list);

/* A value in the form that such a list has. */
struct json_object *value_to_json(const struct fault_value *value);
