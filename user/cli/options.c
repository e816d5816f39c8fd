/* Not getopt_long: that accepts abbreviations, and then each new option can break a script. */
#include "cli/options.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/message.h"

struct found {
	const struct option_row *row;
	void *field;
};

struct parser {
	const struct command *command;
	char **args; /* those not yet read */
	char *settings;
};

static struct found find(const struct parser *parser, char letter, struct suggestion *name)
{
	for (const struct option_group *group = parser->command->groups; group->rows; group++) {
		for (const struct option_row *row = group->rows; row->help; row++) {
			if (letter ? row->letter == letter
				   : row->name && strcmp(row->name, name->typed) == 0)
				return (struct found){ row, parser->settings + group->offset +
								    row->offset };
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
	if (option.row->value && !value && *parser->args)
		value = *parser->args++;
	if (option.row->value && (!value || !*value))
		return error_set(err, "%s needs a value: %s", spelt, option.row->value);
	if (option.row->set(option.field, value, err) == 0)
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

		if (option.row && option.row->value)
			return apply(parser, option, spelt, letters[1] ? letters + 1 : NULL, err);
		if (apply(parser, option, spelt, NULL, err) < 0)
			return -1;
	}
	return 0;
}

int command_parse(const struct command *command, char **args, void *settings,
		  struct strings *operands, struct error *err)
{
	struct parser parser = { command, args, settings };

	while (*parser.args) {
		const char *word = *parser.args++;

		if (strcmp(word, "--") == 0)
			break;
		if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
			command_print_help(command);
			exit(message_finish(0));
		}
		if (word[0] != '-' || !word[1]) {
			strings_add(operands, word);
			if (command->takes_command)
				break;
		} else if ((word[1] == '-' ? parse_long(&parser, word, err)
					   : parse_letters(&parser, word + 1, err)) < 0) {
			return -1;
		}
	}
	strings_add_argv(operands, parser.args);
	return 0;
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
