/* Errorloads: JSON files of rules, or of values to make rules from. */
#pragma once

#include "base/json_read.h"
#include "model/ruleset.h"

#define ERRORLOAD_FORMAT "sysfault-errorload"
#define ERRORLOAD_VERSION 1

/* A result to inject into a call, with no timing. */
struct fault_value {
	const struct syscall *call;
	enum rule_result kind;
	int64_t result; /* as in struct rule */
};

/* Whether the call's manual page allows a result. */
enum documented {
	DOCUMENTED_UNKNOWN,
	DOCUMENTED_NO,
	DOCUMENTED_YES,
};

/* Rules that are active together in one trial of a campaign. */
struct rule_group {
	char *name;	     /* or NULL */
	size_t first, count; /* among the errorload's rules */
	enum documented documented;
	bool has_seed; /* of its own file, once several have been joined */
	uint64_t seed;
};

struct errorload {
	struct ruleset rules;
	bool has_seed;
	VEC(struct rule_group) groups;
	VEC(struct fault_value) values;
};

/* Adds the file to `load`. The file is a sysfault errorload or a SyscaLLM configuration. */
int errorload_read(const char *path, struct errorload *load, struct error *err);
/* As errorload_read, for a document that was already read from `path`. */
int errorload_from_json(struct json_object *document, const char *path, struct errorload *load,
			struct error *err);
void errorload_free(struct errorload *load);

/* Equal values have equal hashes. */
uint64_t fault_value_hash(const struct fault_value *value);
