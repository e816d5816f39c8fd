#include "model/trial_spec.h"

#include "base/hash.h"

static const struct codec faults_codec = LIST_CODEC(&fault_codec);
static const struct codec follow_up_codec = POINTER_CODEC(&trial_spec_codec);

static const struct codec_field fields[] = {
	OPTIONAL(struct trial_spec, id, "id"),
	OPTIONAL(struct trial_spec, parent, "parent"),
	ALWAYS(struct trial_spec, source, "source"),
	OPTIONAL(struct trial_spec, name, "name"),
	OPTIONAL(struct trial_spec, workload, "workload"),
	OPTIONAL(struct trial_spec, seed, "seed"),
	FLAGGED(struct trial_spec, site, "site", has_site),
	ALWAYS_AS(struct trial_spec, faults, "faults", &faults_codec),
	OPTIONAL(struct trial_spec, further_faults, "further_faults"),
	OPTIONAL(struct trial_spec, identity, "identity"),
	OPTIONAL(struct trial_spec, phases, "phases"),
	OPTIONAL_AS(struct trial_spec, site_stack, "site_stack", &backtrace_codec),
	OPTIONAL_AS(struct trial_spec, follow_up, "follow_up", &follow_up_codec),
	{ 0 },
};
const struct codec trial_spec_codec = STRUCT_CODEC(struct trial_spec, fields);
const struct codec trial_specs_codec = LIST_CODEC(&trial_spec_codec);

uint64_t trial_spec_key(const struct trial_spec *spec)
{
	uint64_t hash =
		hash_string(hash_string(HASH_START, or_empty(spec->source)), or_empty(spec->name));

	if (spec->identity)
		return sf_mix(hash_string(hash, spec->identity), 0);
	hash = hash_number(hash_number(hash, spec->workload), spec->seed);
	VEC_EACH(fault, &spec->faults)
		hash = fault_hash(hash, fault);
	VEC_EACH(phase, &spec->phases)
		hash = hash_string(hash, *phase);
	return sf_mix(hash, 0);
}

uint64_t trial_spec_digest(uint64_t digest, const struct trial_spec *spec)
{
	for (; spec; spec = spec->follow_up)
		digest = sf_mix(sf_mix(digest, trial_spec_key(spec)), spec->follow_up != NULL);
	return digest;
}

struct trial_spec trial_spec_copy(const struct trial_spec *spec)
{
	struct trial_spec copy = { 0 };

	codec_copy(&trial_spec_codec, spec, &copy);
	return copy;
}

void trial_spec_free(struct trial_spec *spec)
{
	codec_free(&trial_spec_codec, spec);
}

void trial_specs_free(struct trial_specs *specs)
{
	codec_free(&trial_specs_codec, specs);
}
