#include "cli/man_page.h"

#include "base/text.h"
#include "cli/commands.h"

/* Quotes and dashes stay the ASCII ones, so that examples can be pasted. */
static void print_line(const char *line)
{
	static const char *const escapes[128] = {
		['\\'] = "\\e",	 ['-'] = "\\-",	  ['\''] = "\\(aq",
		['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",
	};

	fputs("\\&", stdout);
	for (; *line; line++) {
		const char *escape =
			(unsigned char)*line < 128 ? escapes[(unsigned char)*line] : NULL;

		if (escape)
			fputs(escape, stdout);
		else
			putchar(*line);
	}
	putchar('\n');
}

/* As in struct help_section. */
static void print_text(const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);

	for (char *rest = copy, *line = NULL; (line = strsep(&rest, "\n"));) {
		puts(!*line ? ".sp" : *line == ' ' ? ".nf" : ".fi");
		if (*line)
			print_line(line + (*line == ' '));
	}
}

static void print_head(const char *name, const char *summary)
{
	printf(".TH %s 1 \"\" \"sysfault " SYSFAULT_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n",
	       name, name, summary);
}

static void print_item(const char *term, const char *text)
{
	fputs(".TP\n.B\n", stdout);
	print_line(term);
	print_text(text);
}

void man_page_print(const struct command *command)
{
	AUTO_FREE char *name = xformat("sysfault-%s", command->name);
	AUTO_FREE char *synopsis = xformat("sysfault %s %s", command->name, command->synopsis);

	print_head(name, command->summary);
	puts(".SH SYNOPSIS");
	print_text(synopsis);
	puts(".SH DESCRIPTION");
	print_text(command->description);
	puts(".SH OPTIONS");
	OPTIONS_EACH(row, command) {
		AUTO_FREE char *term = option_spelling(row);

		print_item(term, row->help);
	}
	print_item("-h, --help", "Print this page.");
	for (size_t i = 0; i < COUNT_OF(command->sections) && command->sections[i].title; i++) {
		printf(".SH %s\n", command->sections[i].title);
		print_text(command->sections[i].text);
	}
	puts(".SH SEE ALSO\n.BR sysfault (1)");
}

void man_page_print_overview(void)
{
	print_head("sysfault", SYSFAULT_SUMMARY);
	puts(".SH SYNOPSIS");
	print_text("sysfault COMMAND [OPTION]...\nsysfault --version");
	puts(".SH COMMANDS");
	COMMANDS_EACH(command) {
		AUTO_FREE char *page = xformat("sysfault-%s(1)", command->name);

		print_item(page, command->summary);
	}
	puts(".SH EXIT STATUS");
	print_text("sysfault's own failures exit with 125. See each command for the rest.");
	puts(".SH FILES");
	print_item("share/doc/sysfault", "The manual, under the prefix that it was installed to.");
	print_item("share/sysfault", "The schemas, and copies of the built-in targets.");
}
