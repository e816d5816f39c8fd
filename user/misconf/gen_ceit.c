/* The five generators of CeitInspector, with its names and values. */
#include "misconf/generator.h"

#include <ctype.h>
#include <inttypes.h>

#define NONSENSE "confuuuuuuuuuuz"
#define WORD "ceitinspector"
#define BEYOND 10
#define OCCUPIED_PORT 6789

static void add(const struct brood *brood, const char *name, const char *text)
{
	brood_add(brood, name, xstrdup(text));
}

/* What follows the number, with the blank before it. */
static const char *unit_of(const struct brood *brood)
{
	size_t length = value_number_length(brood->text);

	return length ? brood->text + length : "";
}

static void add_fraction(const struct brood *brood, const char *name)
{
	AUTO_FREE char *text = value_unquoted(brood->text);
	size_t length = value_number_length(text) ? value_number_length(text) : strlen(text);
	AUTO_FREE char *fraction = xformat("%.*s.5%s", (int)length, text, text + length);

	brood_add(brood, name, value_quoted_like(brood->text, fraction));
}

static void add_whole(const struct brood *brood, const char *name, wide number)
{
	AUTO_FREE char *digits = wide_text(number);

	brood_add(brood, name, xformat("%s%s", digits, unit_of(brood)));
}

static void add_beyond(const struct brood *brood, const char *name, const struct bound *bound,
		       int step)
{
	if (bound->given && brood->constraint->is_real)
		brood_add(brood, name, xformat("%.15g%s", bound->real + step, unit_of(brood)));
	else if (bound->given)
		add_whole(brood, name, bound->whole + step);
}

static void break_number(const struct brood *brood)
{
	const struct constraint *constraint = brood->constraint;
	const char *unit = unit_of(brood);
	size_t kept = strlen(brood->text) - strlen(unit) + strspn(unit, " \t");

	if (!constraint->is_real) {
		add_fraction(brood, "num_float");
		add_whole(brood, "num_type_min", constraint->type_least - BEYOND);
		add_whole(brood, "num_type_max", constraint->type_most + BEYOND);
	}
	add_beyond(brood, "num_min", &constraint->least, -BEYOND);
	add_beyond(brood, "num_max", &constraint->most, BEYOND);
	add(brood, "num_string", "NotNum");
	if (constraint->has_unit)
		brood_add(brood, "num_unit", xformat("%.*swrongunit", (int)kept, brood->text));
}

static void break_port(const struct brood *brood)
{
	struct mutant *occupied = NULL;

	add_fraction(brood, "port_float");
	if ((occupied = brood_add(brood, "port_occupied", xformat("%d", OCCUPIED_PORT))))
		occupied->busy_port = OCCUPIED_PORT;
	add(brood, "port_min", "-1");
	add(brood, "port_max", "65536");
	add(brood, "port_string", "wrongPort");
}

static void break_path(const struct brood *brood)
{
	const struct constraint *constraint = brood->constraint;

	if (constraint->created == 'N' || (!constraint->created && !constraint->kind)) {
		add(brood, "path_nonexistent", "/non/existent");
		add(brood, "path_random", ":::" WORD);
	}
	if (constraint->kind == 'F')
		add(brood, "path_dir", PROP_EMPTY_FOLDER);
	if (constraint->kind == 'D')
		add(brood, "path_file", PROP_EMPTY_FILE);
}

void generate_conftest(const struct brood *brood)
{
	switch (brood->constraint->type) {
	case TYPE_STR:
		break;
	case TYPE_SPECSTR:
		add(brood, "specstr_misconf", NONSENSE);
		break;
	case TYPE_ENUM:
		add(brood, "enum_misconf", NONSENSE);
		break;
	case TYPE_BOOL:
		add(brood, "bool_misconf", NONSENSE);
		break;
	case TYPE_NUM:
		break_number(brood);
		break;
	case TYPE_PORT:
		break_port(brood);
		break;
	case TYPE_IP:
		brood_add(brood, "ip_string", step_replace(brood->text, ".", ".b"));
		add(brood, "ip_overlimits", "0.0.0.256");
		add(brood, "ip_misspoint", "0.0.00");
		break;
	case TYPE_URL:
		brood_add(brood, "url_pattern", step_replace(brood->text, ".", "./"));
		break;
	case TYPE_PATH:
		break_path(brood);
		break;
	case TYPE_PERMISSION:
		add_fraction(brood, "permission_float");
		add(brood, "permission_string", "string");
		add(brood, "permission_min", "-0001");
		add(brood, "permission_max", "1000");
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

static void add_typing_errors(const struct brood *brood)
{
	const char *rest = brood->text + (*brood->text != '\0');

	while ((*rest & 0xc0) == 0x80) /* the rest of a character of UTF-8 */
		rest++;
	if (*brood->text)
		brood_add(brood, "mispellingValue", xformat("cfz%s", rest));
	add(brood, "delete_value", "");
}

static void add_slips(const struct brood *brood)
{
	const struct dialect *dialect = brood->breeding->dialect;
	const char *key = brood->breeding->option->key;
	bool is_ascii = isgraph((unsigned char)*key) && *key != '~';

	if (dialect->syntax == SYNTAX_LENS)
		return;
	brood_add_slip(brood, "omission", xstrdup(""), NULL);
	brood_add_slip(brood, "mispelling_parameter",
		       is_ascii ? xformat("%c%s", *key + 1, key + 1) : xformat("x%s", key), NULL);
	brood_add_slip(brood, "change_case_parameter", other_case(key), NULL);
	if (dialect->syntax == SYNTAX_XML)
		return;
	brood_add_slip(brood, "wrong_delimiter", NULL,
		       strchr(dialect->delimiter, ':') ? " = " : " : ");
	if (*brood->text)
		brood_add_slip(brood, "delete_delimiter", NULL, "");
}

void generate_conferr(const struct brood *brood)
{
	add_typing_errors(brood);
	brood_add(brood, "change_case_value", other_case(brood->text));
	if (brood->index + 1 == brood->breeding->option->parts.texts.count)
		add_slips(brood);
}

void generate_confdiagdetector(const struct brood *brood)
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
	enum value_type type = brood->constraint->type;
	AUTO_FREE char *same = xformat("%s_sametype", rows[type].prefix);
	AUTO_FREE char *other = xformat("%s_othertype", rows[type].prefix);
	uint64_t random = brood_random(brood, same);

	add_typing_errors(brood);
	brood_add(brood, "change_case_value", shifted(brood->text, true));
	brood_add(brood, same,
		  rows[type].same
			  ? xstrdup(rows[type].same)
			  : xformat("%d", type == TYPE_PORT ? (uint16_t)random : (int32_t)random));
	add(brood, other, rows[type].other);
}

void generate_casealt(const struct brood *brood)
{
	if (brood->constraint->type == TYPE_NUM)
		brood_add(brood, "num_changecase", shifted(brood->text, false));
}

void generate_fuzzing(const struct brood *brood)
{
	brood_add(brood, "randomstring",
		  xformat("%016" PRIx64 "%016" PRIx64, brood_random(brood, "high"),
			  brood_random(brood, "low")));
}
