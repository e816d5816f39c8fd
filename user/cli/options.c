/* Not getopt_long: that accepts abbreviations, and then each new option can break a script. */
#include "cli/options.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/message.h"

struct found {
	const struct option_row *row;
	size_t offset; /* of its field in the settings */
};

struct given {
	const struct option_row *row;
	const char *value;
};

struct parser {
	const struct command *command;
	char **args;	/* those not yet read */
	char *settings; /* NULL to set nothing */
	VEC(struct given) given;
};

static void parser_free(struct parser *parser)
{
	VEC_FREE(&parser->given);
}

static struct found find(const struct parser *parser, char letter, struct suggestion *name)
{
	for (const struct option_group *group = parser->command->groups; group->rows; group++) {
		for (const struct option_row *row = group->rows; row->help; row++) {
			if (letter ? row->letter == letter
				   : row->name && strcmp(row->name, name->typed) == 0)
				return (struct found){ row, group->offset + row->offset };
			if (!letter && row->name)
				suggestion_offer(name, row->name);
		}
	}
	return (struct found){ 0 };
}

int command_misuse(const struct command *command, const char *what, struct error *err)
{
	error_fill(err, EINVAL, "%s: %s", command->name, what);
	return error_hint(err, "see `sysfault %s --help`", command->name);
}

bool option_needs_value(const struct option_row *row)
{
	return row->value && !after_prefix(row->value, "[=");
}

int option_given_twice(const char *option, const char *first, const char *second, struct error *err)
{
	error_fill(err, EINVAL, "%s is given twice, as \"%s\" and as \"%s\"", option, first,
		   second);
	return error_hint(err, "it takes one value, so keep one of them");
}

static int check_repeat(const struct parser *parser, const struct option_row *row,
			const char *spelt, const char *value, struct error *err)
{
	if (!value || strstr(row->help, "May be repeated"))
		return 0;
	VEC_EACH(given, &parser->given)
		if (given->row == row && given->value && strcmp(given->value, value) != 0)
			return option_given_twice(spelt, given->value, value, err);
	return 0;
}

/* `value` is what was joined to the option, or NULL. */
static int apply(struct parser *parser, struct found option, const char *spelt, const char *value,
		 struct error *err)
{
	if (!option.row) {
		AUTO_FREE char *what = xformat("unknown option %s", spelt);

		return command_misuse(parser->command, what, err);
	}
	if (!option.row->value && value)
		return error_set(err, "%s takes no value", spelt);
	bool needs_value = option_needs_value(option.row);

	if (needs_value && !value && *parser->args)
		value = *parser->args++;
	if (value ? !*value : needs_value)
		return error_set(err, "%s needs a value: %s", spelt, option.row->value);
	if (check_repeat(parser, option.row, spelt, value, err) < 0)
		return -1;
	*VEC_ADD(&parser->given) = (struct given){ option.row, value };
	if (!parser->settings || option.row->set(parser->settings + option.offset, value, err) == 0)
		return 0;
	return after_prefix(err->message, spelt) ? -1 : error_wrap(err, "%s", spelt);
}

static int parse_long(struct parser *parser, const char *word, struct error *err)
{
	const char *equals = strchrnul(word, '=');
	AUTO_FREE char *spelt = xstrndup(word, equals - word);
	struct suggestion name = { .typed = spelt + 2 };
	struct found option = find(parser, 0, &name);

	if (apply(parser, option, spelt, *equals ? equals + 1 : NULL, err) == 0)
		return 0;
	return !option.row && name.best ? error_hint(err, "did you mean --%s?", name.best) : -1;
}

static int parse_letters(struct parser *parser, const char *letters, struct error *err)
{
	for (; *letters; letters++) {
		const char spelt[] = { '-', *letters, '\0' };
		struct found option = find(parser, *letters, NULL);

		if (option.row && option_needs_value(option.row))
			return apply(parser, option, spelt, letters[1] ? letters + 1 : NULL, err);
		if (apply(parser, option, spelt, NULL, err) < 0)
			return -1;
	}
	return 0;
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

static int parse_option(struct parser *parser, const char *word, struct error *err)
{
	return word[1] == '-' ? parse_long(parser, word, err)
			      : parse_letters(parser, word + 1, err);
}

int command_parse(const struct command *command, char **args, void *settings,
		  struct strings *operands, struct error *err)
{
	AUTO(parser_free) struct parser parser = { command, args, .settings = settings };

	while (*parser.args) {
		const char *word = *parser.args++;

		if (strcmp(word, "--") == 0)
			break;
		if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
			command_print_help(command);
			exit(message_finish(0));
		}
		if (!is_option(word)) {
			strings_add(operands, word);
			if (command->takes_command)
				break;
		} else if (parse_option(&parser, word, err) < 0) {
			return -1;
		}
	}
	strings_add_argv(operands, parser.args);
	return 0;
}

void command_options_without(const struct command *command, char **args,
			     const struct strings *names, struct strings *out)
{
	AUTO(parser_free) struct parser parser = { command, .args = args };
	struct error ignored;

	while (*parser.args && is_option(*parser.args)) {
		char **first = parser.args++;

		if (parse_option(&parser, *first, &ignored) < 0)
			return;
		const char *name = parser.given.items[parser.given.count - 1].row->name;

		for (; first < parser.args && (!name || strings_find(names, name) < 0); first++)
			strings_add(out, *first);
	}
}

int option_flag(void *field, UNUSED const char *value, UNUSED struct error *err)
{
	*(bool *)field = true;
	return 0;
}

int option_text(void *field, const char *value, UNUSED struct error *err)
{
	*(const char **)field = value;
	return 0;
}

int option_list(void *field, const char *value, UNUSED struct error *err)
{
	strings_add(field, value);
	return 0;
}

int option_number(void *field, const char *value, struct error *err)
{
	return parse_decimal(value, 0, UINT64_MAX, field, err);
}

int option_count(void *field, const char *value, struct error *err)
{
	return parse_decimal(value, 1, INT32_MAX, field, err);
}

int option_duration(void *field, const char *value, struct error *err)
{
	if (parse_duration(value, SECOND, field, err) < 0)
		return -1;
	return *(uint64_t *)field ? 0 : error_set(err, "the time must be above zero");
}

int option_size(void *field, const char *value, struct error *err)
{
	if (parse_size(value, field, err) < 0)
		return -1;
	return *(uint64_t *)field ? 0 : error_set(err, "the size must be above zero");
}
