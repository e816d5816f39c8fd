/* Values that are well-formed or nearly right, and valid values in a broken environment. */
#include "misconf/generator.h"

#include <ctype.h>

#define SPARE_PORT 6790

/* Takes ownership of `inner`, and puts it in the quotes that the original value has. */
static struct mutant *add_quoted(const struct generator_ctx *ctx, const char *name, char *inner)
{
	AUTO_FREE char *taken = inner;

	return mutant_add_value(ctx, name, value_quoted_like(ctx->text, taken));
}

void generate_boundary(const struct generator_ctx *ctx)
{
	static const struct {
		const char *name, *number, *port;
	} rows[] = {
		{ "boundary_zero", "0", "0" },
		{ "boundary_one", "1", "1" },
		{ "boundary_two", "2", "2" },
		{ "boundary_large", "99999", "65535" },
		{ "boundary_huge", "2000000000", NULL },
	};
	enum value_type type = ctx->constraint->type;
	AUTO_FREE char *text = value_unquoted(ctx->text);
	size_t length = value_number_length(text);

	for (size_t i = 0; (type == TYPE_NUM || type == TYPE_PORT) && i < COUNT_OF(rows); i++) {
		const char *number = type == TYPE_NUM ? rows[i].number : rows[i].port;

		if (number)
			add_quoted(ctx, rows[i].name,
				   xformat("%s%s", number, length ? text + length : ""));
	}
}

/* In a number, the key beside a digit; otherwise two letters change places, or one is doubled. */
static char *with_typo(const struct generator_ctx *ctx, const char *text)
{
	size_t length = strlen(text), digits = value_number_length(text);
	uint64_t random = generator_random(ctx, "typo");
	char *typo = xstrdup(text);

	if (digits) {
		size_t at = random % digits;

		at += !isdigit((unsigned char)text[at]);
		typo[at] = "Oqwertyuio"[text[at] - '0'];
		return typo;
	}
	for (size_t i = 0; i < length; i++) {
		size_t at = (random % length + i) % length;

		if (isalpha((unsigned char)text[at]) && isalpha((unsigned char)text[at + 1]) &&
		    text[at] != text[at + 1]) {
			typo[at] = text[at + 1];
			typo[at + 1] = text[at];
			return typo;
		}
	}
	free(typo);
	return xformat("%s%s", text,
		       length && isgraph((unsigned char)text[length - 1]) ? text + length - 1 : "");
}

/* A time for a size and a size for a time; and in the same kind, one that is far larger. */
static void add_wrong_units(const struct generator_ctx *ctx, const char *text)
{
	static const struct {
		const char *units, *larger, *other;
	} rows[] = {
		{ " k K m M ", "g", "s" },
		{ " kb mb ", "gb", "s" },
		{ " kB KB MB bytes ", "GB", "seconds" },
		{ " g G gb GB ", NULL, "s" },
		{ " ms s min ", "h", "k" },
		{ " second seconds minute minutes hour hours ", "days", "KB" },
	};
	size_t number = value_number_length(text), kept = number + strspn(text + number, " \t");
	AUTO_FREE char *unit = xformat(" %s ", text + kept);
	const char *other = "k";

	if (!number)
		return;
	if (text[kept])
		add_quoted(ctx, "near_no_unit", xstrndup(text, number));
	for (size_t i = 0; text[kept] && i < COUNT_OF(rows); i++) {
		if (!strstr(rows[i].units, unit))
			continue;
		other = rows[i].other;
		if (rows[i].larger)
			add_quoted(ctx, "near_larger_unit",
				   xformat("%.*s%s", (int)kept, text, rows[i].larger));
	}
	add_quoted(ctx, "near_wrong_unit", xformat("%.*s%s", (int)kept, text, other));
}

void generate_near_miss(const struct generator_ctx *ctx)
{
	const struct config_option *neighbour = ctx->params->neighbour;
	AUTO_FREE char *text = value_unquoted(ctx->text);

	add_quoted(ctx, "near_typo", with_typo(ctx, text));
	if (ctx->constraint->type == TYPE_NUM)
		add_wrong_units(ctx, text);
	if (neighbour && *neighbour->parts.texts.items[0])
		mutant_add_value(ctx, "near_neighbour", xstrdup(neighbour->parts.texts.items[0]));
}

void generate_environment(const struct generator_ctx *ctx)
{
	const struct constraint *constraint = ctx->constraint;
	struct mutant *busy = NULL;

	if (constraint->type == TYPE_PORT &&
	    (busy = add_quoted(ctx, "env_port_in_use", xformat("%d", SPARE_PORT))))
		busy->busy_port = SPARE_PORT;
	/* RFC 5737 keeps it for examples, so no interface has it. */
	if (constraint->type == TYPE_IP)
		add_quoted(ctx, "env_foreign_address", xstrdup("192.0.2.1"));
	if (constraint->type != TYPE_PATH)
		return;
	add_quoted(ctx, "env_unreadable",
		   xstrdup(constraint->kind == 'D' ? FIXTURE_LOCKED : FIXTURE_LOCKED_FILE));
	add_quoted(ctx, "env_missing_parent", xstrdup("/no/such/place"));
	if (constraint->created == 'Y' && constraint->kind == 'F')
		add_quoted(ctx, "env_disk_full", xstrdup("/dev/full"));
}
