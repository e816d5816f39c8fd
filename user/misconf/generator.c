#include "misconf/generator.h"

#include "abi.h"
#include "base/hash.h"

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
