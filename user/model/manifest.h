/* What a campaign records about itself. */
#pragma once

#include "base/codec.h"
#include "base/optional.h"

/* The kinds of campaign. Each trial source belongs to one. */
#define CAMPAIGN_SYSCALLS "syscalls"
#define CAMPAIGN_MISCONF "misconf"

/* Two campaigns are the same one if their manifests are equal, apart from `name`. */
struct manifest {
	char *name, *command;
	char *kind; /* NULL for CAMPAIGN_SYSCALLS */
	/* Hashes of the configuration files and of the chosen mutants; 0 if there are none. */
	uint64_t configuration, mutants;
	struct json_object *target; /* the document of the target file */
	uint64_t program;	    /* a hash of the executable */

	/* The options that verdicts depend on. `faults` is a hash of the errorloads. */
	char *engine, *plan;
	char *kinds;	/* NULL for the default of --kinds */
	uint64_t depth; /* 0 for the default of --depth */
	uint64_t faults, sample, seed;
	struct strings paths, except;
	bool with_loader, with_runtime, with_clients;
	uint64_t timeout_ns, max_memory, max_processes, max_output, max_disk;
};

/* When and where the plan was made. */
struct origin {
	char *date, *sysfault, *kernel, *architecture;
	char *distribution, *libc; /* may be NULL */
};

/* One of `count` equal parts of a plan. `index` counts from 1, and 0/0 is the whole plan. */
struct shard {
	uint64_t index, count;
};

extern const struct codec manifest_codec, origin_codec, shard_codec;

const char *manifest_kind(const struct manifest *manifest);
/* What differs first, such as "--seed"; NULL if nothing does. */
const char *manifest_difference(const struct manifest *one, const struct manifest *other);
void manifest_free(struct manifest *manifest);
void origin_free(struct origin *origin);
