#include "misconf/mutant.h"

#include "base/suggest.h"

static const struct {
	const char *name;
	void (*generate)(const struct generator_ctx *ctx);
} generators[GENERATOR_COUNT] = {
	[GENERATOR_CONFTEST] = { "ConfTest", generate_conftest },
	[GENERATOR_CONFERR] = { "ConfErr", generate_conferr },
	[GENERATOR_CONFDIAGDETECTOR] = { "ConfDiagDetector", generate_confdiagdetector },
	[GENERATOR_CASEALT] = { "CaseAlt", generate_casealt },
	[GENERATOR_FUZZING] = { "Fuzzing", generate_fuzzing },
	[GENERATOR_BOUNDARY] = { "Boundary", generate_boundary },
	[GENERATOR_NEAR_MISS] = { "NearMiss", generate_near_miss },
	[GENERATOR_ENVIRONMENT] = { "Environment", generate_environment },
};

const char *generator_name(enum generator generator)
{
	return generators[generator].name;
}

static int add_generator(const char *name, unsigned *set, struct error *err)
{
	struct suggestion nearest = { .typed = name };
	AUTO(text_free) struct text known = { 0 };
	bool is_all = strcasecmp(name, "all") == 0;

	text_add(&known, "give all, or any of");
	for (size_t i = 0; i < GENERATOR_COUNT; i++) {
		if (is_all || strcasecmp(name, generators[i].name) == 0) {
			*set |= is_all ? ALL_GENERATORS : 1U << i;
			return 0;
		}
		suggestion_offer(&nearest, generators[i].name);
		text_format(&known, " %s", generators[i].name);
	}
	error_fill(err, EINVAL, "\"%s\" is no generator", name);
	return suggestion_hint(&nearest, known.bytes, err);
}

int generators_parse(const char *text, unsigned *set, struct error *err)
{
	AUTO(strings_free) struct strings names = { 0 };

	strings_split(&names, text, ", ");
	VEC_EACH(name, &names)
		if (add_generator(*name, set, err) < 0)
			return -1;
	return names.count ? 0 : add_generator(text, set, err);
}

void mutants_make(const struct mutate_params *params, struct mutants *out)
{
	const struct config_option *option = params->option;

	for (enum generator generator = 0; generator < GENERATOR_COUNT; generator++) {
		for (size_t i = 0;
		     params->generators >> generator & 1 && i < option->parts.texts.count; i++) {
			const struct generator_ctx ctx = { params,
							   generator,
							   i,
							   option->parts.texts.items[i],
							   &option->constraints.list.items[i],
							   out };

			generators[generator].generate(&ctx);
		}
	}
}

void mutants_free(struct mutants *mutants)
{
	VEC_EACH(mutant, &mutants->list) {
		free(mutant->name);
		free(mutant->key);
		free(mutant->value);
		free(mutant->part);
	}
	VEC_FREE(&mutants->list);
}
