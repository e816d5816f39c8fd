/* A command's --help, laid out as a manual page. */
#include "base/text.h"
#include "cli/options.h"

#include <stdio.h>

#define WIDTH 80
#define MARGIN 4

static void print_filled(const char *line, int indent)
{
	AUTO(strings_free) struct strings words = { 0 };
	int column = 0;

	strings_split(&words, line, " ");
	VEC_EACH(word, &words) {
		if (column && column + 1 + (int)strlen(*word) > WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%s", column ? 1 : indent, "", *word);
	}
	putchar('\n');
}

static void print_text(const char *text, int indent)
{
	AUTO_FREE char *copy = xstrdup(text);

	for (char *rest = copy, *line = NULL; (line = strsep(&rest, "\n"));) {
		if (line[0] == ' ')
			printf("%*s%s\n", indent, "", line + 1);
		else
			print_filled(line, indent);
	}
}

char *option_spelling(const struct option_row *row)
{
	struct text text = { 0 };

	if (row->letter)
		text_format(&text, "-%c%s", row->letter, row->name ? ", " : "");
	if (row->name)
		text_format(&text, "--%s", row->name);
	if (row->value)
		text_format(&text, "%s%s", option_needs_value(row) ? " " : "", row->value);
	return text_take(&text);
}

void command_print_help(const struct command *command)
{
	AUTO_FREE char *name = xformat("sysfault %s - %s", command->name, command->summary);
	AUTO_FREE char *synopsis = xformat("sysfault %s %s", command->name, command->synopsis);

	puts("NAME");
	print_text(name, MARGIN);
	puts("\nSYNOPSIS");
	print_text(synopsis, MARGIN);
	puts("\nDESCRIPTION");
	print_text(command->description, MARGIN);
	if (command->groups[0].rows)
		puts("\nOPTIONS");
	OPTIONS_EACH(row, command) {
		AUTO_FREE char *spelling = option_spelling(row);

		printf("%*s%s\n", MARGIN, "", spelling);
		print_text(row->help, 2 * MARGIN);
	}
	for (size_t i = 0; i < COUNT_OF(command->sections) && command->sections[i].title; i++) {
		printf("\n%s\n", command->sections[i].title);
		print_text(command->sections[i].text, MARGIN);
	}
}
