#include "misconf/mutant.h"

#include "abi.h"
#include "base/hash.h"
#include "base/suggest.h"
#include "misconf/generator.h"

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

uint64_t generator_random(const struct generator_ctx *ctx, const char *name)
{
	uint64_t hash = hash_string(hash_string(HASH_START, ctx->params->option->key), name);

	return sf_mix(sf_mix(ctx->params->seed, ctx->index), hash);
}

static bool is_known(const struct generator_ctx *ctx, const char *text)
{
	VEC_EACH(mutant, &ctx->out->list)
		if (mutant->generator != ctx->generator && mutant->part &&
		    mutant->index == ctx->index && strcmp(mutant->part, text) == 0)
			return true;
	return strcmp(text, ctx->text) == 0;
}

struct mutant *mutant_add_value(const struct generator_ctx *ctx, const char *name, char *text)
{
	const struct parts *parts = &ctx->params->option->parts;

	if (is_known(ctx, text)) {
		free(text);
		return NULL;
	}
	struct mutant *mutant = VEC_ADD(&ctx->out->list);

	*mutant = (struct mutant){
		.name = parts->texts.count > 1 ? xformat("option_%zu_%s", ctx->index, name)
					       : xstrdup(name),
		.generator = ctx->generator,
		.value = parts_join(parts, ctx->index, text),
		.index = ctx->index,
		.part = text,
	};
	return mutant;
}

void mutant_add_key(const struct generator_ctx *ctx, const char *name, char *key,
		    const char *delimiter)
{
	const struct config_option *option = ctx->params->option;

	if (key && strcmp(key, option->key) == 0) {
		free(key);
		return;
	}
	*VEC_ADD(&ctx->out->list) =
		(struct mutant){ .name = xstrdup(name),
				 .generator = ctx->generator,
				 .key = key,
				 .delimiter = delimiter,
				 .value = parts_join(&option->parts, SIZE_MAX, "") };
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
