/* The five generators of CeitInspector, with its names and values. */
#include "misconf/generator.h"

#include <ctype.h>
#include <inttypes.h>

#define NONSENSE "confuuuuuuuuuuz"
#define WORD "ceitinspector"
#define BEYOND 10
#define OCCUPIED_PORT 6789

static void add(const struct generator_ctx *ctx, const char *name, const char *text)
{
	mutant_add_value(ctx, name, xstrdup(text));
}

/* What follows the number, with the blank before it. */
static const char *unit_of(const struct generator_ctx *ctx)
{
	size_t length = value_number_length(ctx->text);

	return length ? ctx->text + length : "";
}

static void add_fraction(const struct generator_ctx *ctx, const char *name)
{
	AUTO_FREE char *text = value_unquoted(ctx->text);
	size_t length = value_number_length(text) ? value_number_length(text) : strlen(text);
	AUTO_FREE char *fraction = xformat("%.*s.5%s", (int)length, text, text + length);

	mutant_add_value(ctx, name, value_quoted_like(ctx->text, fraction));
}

static void add_whole(const struct generator_ctx *ctx, const char *name, wide number)
{
	AUTO_FREE char *digits = wide_text(number);

	mutant_add_value(ctx, name, xformat("%s%s", digits, unit_of(ctx)));
}

static void add_beyond(const struct generator_ctx *ctx, const char *name, const struct bound *bound,
		       int step)
{
	if (bound->given && ctx->constraint->is_real)
		mutant_add_value(ctx, name, xformat("%.15g%s", bound->real + step, unit_of(ctx)));
	else if (bound->given)
		add_whole(ctx, name, bound->whole + step);
}

static void break_number(const struct generator_ctx *ctx)
{
	const struct constraint *constraint = ctx->constraint;
	const char *unit = unit_of(ctx);
	size_t kept = strlen(ctx->text) - strlen(unit) + strspn(unit, " \t");

	if (!constraint->is_real) {
		add_fraction(ctx, "num_float");
		add_whole(ctx, "num_type_min", constraint->type_min - BEYOND);
		add_whole(ctx, "num_type_max", constraint->type_max + BEYOND);
	}
	add_beyond(ctx, "num_min", &constraint->min, -BEYOND);
	add_beyond(ctx, "num_max", &constraint->max, BEYOND);
	add(ctx, "num_string", "NotNum");
	if (constraint->has_unit)
		mutant_add_value(ctx, "num_unit", xformat("%.*swrongunit", (int)kept, ctx->text));
}

static void break_port(const struct generator_ctx *ctx)
{
	struct mutant *occupied = NULL;

	add_fraction(ctx, "port_float");
	if ((occupied = mutant_add_value(ctx, "port_occupied", xformat("%d", OCCUPIED_PORT))))
		occupied->busy_port = OCCUPIED_PORT;
	add(ctx, "port_min", "-1");
	add(ctx, "port_max", "65536");
	add(ctx, "port_string", "wrongPort");
}

static void break_path(const struct generator_ctx *ctx)
{
	const struct constraint *constraint = ctx->constraint;

	if (constraint->created == 'N' || (!constraint->created && !constraint->kind)) {
		add(ctx, "path_nonexistent", "/non/existent");
		add(ctx, "path_random", ":::" WORD);
	}
	if (constraint->kind == 'F')
		add(ctx, "path_dir", FIXTURE_EMPTY_DIR);
	if (constraint->kind == 'D')
		add(ctx, "path_file", FIXTURE_EMPTY_FILE);
}

void generate_conftest(const struct generator_ctx *ctx)
{
	switch (ctx->constraint->type) {
	case TYPE_STR:
		break;
	case TYPE_SPECSTR:
		add(ctx, "specstr_misconf", NONSENSE);
		break;
	case TYPE_ENUM:
		add(ctx, "enum_misconf", NONSENSE);
		break;
	case TYPE_BOOL:
		add(ctx, "bool_misconf", NONSENSE);
		break;
	case TYPE_NUM:
		break_number(ctx);
		break;
	case TYPE_PORT:
		break_port(ctx);
		break;
	case TYPE_IP:
		mutant_add_value(ctx, "ip_string", step_replace(ctx->text, ".", ".b"));
		add(ctx, "ip_overlimits", "0.0.0.256");
		add(ctx, "ip_misspoint", "0.0.00");
		break;
	case TYPE_URL:
		mutant_add_value(ctx, "url_pattern", step_replace(ctx->text, ".", "./"));
		break;
	case TYPE_PATH:
		break_path(ctx);
		break;
	case TYPE_PERMISSION:
		add_fraction(ctx, "permission_float");
		add(ctx, "permission_string", "string");
		add(ctx, "permission_min", "-0001");
		add(ctx, "permission_max", "1000");
		break;
	}
}

static char *other_case(const char *text)
{
	char *changed = xstrdup(text);
	bool has_lower = false;

	for (const char *at = text; *at; at++)
		has_lower |= islower((unsigned char)*at) != 0;
	for (char *at = changed; *at; at++)
		*at = (char)(has_lower ? toupper((unsigned char)*at) : tolower((unsigned char)*at));
	return changed;
}

/* As if Shift were held. */
static char *shifted(const char *text, bool keep_others)
{
	struct text out = { 0 };

	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		int c = isdigit(*at)   ? ")!@#$%^&*("[*at - '0']
			: isupper(*at) ? tolower(*at)
				       : toupper(*at);

		if (keep_others || isalnum(*at) || *at == ' ')
			text_format(&out, "%c", c);
	}
	return text_take(&out);
}

static void add_typing_errors(const struct generator_ctx *ctx)
{
	const char *rest = ctx->text + (*ctx->text != '\0');

	while ((*rest & 0xc0) == 0x80) /* the rest of a character of UTF-8 */
		rest++;
	if (*ctx->text)
		mutant_add_value(ctx, "mispellingValue", xformat("cfz%s", rest));
	add(ctx, "delete_value", "");
}

static void add_key_errors(const struct generator_ctx *ctx)
{
	const struct syntax_options *syntax_options = ctx->params->syntax_options;
	const char *key = ctx->params->option->key;
	bool is_ascii = isgraph((unsigned char)*key) && *key != '~';

	if (!syntax_ops(syntax_options->syntax)->has_keys)
		return;
	mutant_add_key(ctx, "omission", xstrdup(""), NULL);
	mutant_add_key(ctx, "mispelling_parameter",
		       is_ascii ? xformat("%c%s", *key + 1, key + 1) : xformat("x%s", key), NULL);
	mutant_add_key(ctx, "change_case_parameter", other_case(key), NULL);
	if (!syntax_ops(syntax_options->syntax)->has_delimiter)
		return;
	mutant_add_key(ctx, "wrong_delimiter", NULL,
		       strchr(syntax_options->delimiter, ':') ? " = " : " : ");
	if (*ctx->text)
		mutant_add_key(ctx, "delete_delimiter", NULL, "");
}

void generate_conferr(const struct generator_ctx *ctx)
{
	add_typing_errors(ctx);
	mutant_add_value(ctx, "change_case_value", other_case(ctx->text));
	if (ctx->index + 1 == ctx->params->option->parts.texts.count)
		add_key_errors(ctx);
}

void generate_confdiagdetector(const struct generator_ctx *ctx)
{
	/* Without a `same`, a number is drawn. */
	static const struct {
		const char *prefix, *same, *other;
	} rows[] = {
		[TYPE_STR] = { "str", WORD, "1024" },
		[TYPE_SPECSTR] = { "spec", WORD, "1024" },
		[TYPE_ENUM] = { "enum", WORD, "1024" },
		[TYPE_BOOL] = { "bool", "yes", "1024" },
		[TYPE_NUM] = { "num", NULL, WORD },
		[TYPE_PORT] = { "port", NULL, WORD },
		[TYPE_IP] = { "ip", "127.127.127.127", "1024" },
		[TYPE_URL] = { "url", "www." WORD ".com", "1024" },
		[TYPE_PATH] = { "path", "/" WORD, "1024" },
		[TYPE_PERMISSION] = { "permission", "0111", WORD },
	};
	enum value_type type = ctx->constraint->type;
	AUTO_FREE char *same = xformat("%s_sametype", rows[type].prefix);
	AUTO_FREE char *other = xformat("%s_othertype", rows[type].prefix);
	uint64_t random = generator_random(ctx, same);

	add_typing_errors(ctx);
	mutant_add_value(ctx, "change_case_value", shifted(ctx->text, true));
	mutant_add_value(ctx, same,
			 rows[type].same ? xstrdup(rows[type].same)
					 : xformat("%d", type == TYPE_PORT ? (uint16_t)random
									   : (int32_t)random));
	add(ctx, other, rows[type].other);
}

void generate_casealt(const struct generator_ctx *ctx)
{
	if (ctx->constraint->type == TYPE_NUM)
		mutant_add_value(ctx, "num_changecase", shifted(ctx->text, false));
}

void generate_fuzzing(const struct generator_ctx *ctx)
{
	mutant_add_value(ctx, "randomstring",
			 xformat("%016" PRIx64 "%016" PRIx64, generator_random(ctx, "high"),
				 generator_random(ctx, "low")));
}
