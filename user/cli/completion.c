#include "cli/completion.h"

#include "base/text.h"
#include "cli/commands.h"
#include "model/condition.h"
#include "target/source.h"

#include <ctype.h>

/* The words that an option's value can be, with blanks between; empty if it is free. */
static void list_choices(const struct option_row *row, struct text *out)
{
	AUTO(strings_free) struct strings words = { 0 };

	if (row->name && strcmp(row->name, "engine") == 0)
		strings_split(&words, "auto ebpf ptrace override fmodret lsm", " ");
	else if (row->name && strcmp(row->name, "target") == 0)
		target_list_built_in(&words);
	else if (row->name && strcmp(row->name, "condition") == 0)
		for (enum condition each = CONDITION_NONE + 1; each < CONDITION_COUNT; each++)
			strings_add(&words, condition_info(each)->name);
	else if (row->name && strcmp(row->name, "start-after") == 0)
		strings_add(&words, "loader");
	else if (row->value && islower((unsigned char)row->value[0]))
		strings_split(&words, row->value, "|,");
	VEC_EACH(word, &words)
		text_format(out, "%s%s", out->length ? " " : "", *word);
}

static bool takes_files(const struct option_row *row)
{
	return strstr(row->value, "FILE") || strstr(row->value, "DIR") ||
	       strstr(row->value, "PATH") || strstr(row->value, "OUT") || strstr(row->value, "OLD");
}

static void print_bash_case(const struct command *command)
{
	printf("\t%s)\n\t\toptions='--help", command->name);
	OPTIONS_EACH(row, command) {
		if (row->name)
			printf(" --%s", row->name);
		else
			printf(" -%c", row->letter);
	}
	puts("'\n\t\tcase $previous in");
	OPTIONS_EACH(row, command) {
		AUTO(text_free) struct text choices = { 0 };

		list_choices(row, &choices);
		if (choices.length && row->name)
			printf("\t\t--%s) choices='%s' ;;\n", row->name, choices.bytes);
	}
	puts("\t\tesac ;;");
}

void completion_print_bash(void)
{
	fputs("_sysfault() {\n"
	      "\tlocal word=$2 previous=$3 options= choices=\n"
	      "\tif [ \"$COMP_CWORD\" = 1 ] || [ \"$previous\" = help ]; then\n"
	      "\t\tchoices='--help --version",
	      stdout);
	COMMANDS_EACH(command)
		printf(" %s", command->name);
	puts("'\n\tfi\n\tcase ${COMP_WORDS[1]} in");
	COMMANDS_EACH(command)
		print_bash_case(command);
	puts("\tesac\n"
	     "\tif [ \"$previous\" = -- ]; then\n"
	     "\t\tmapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
	     "\t\treturn\n"
	     "\tfi\n"
	     "\t[[ $word = -* && -z $choices ]] && choices=$options\n"
	     "\tmapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
	     "}\n"
	     "complete -o default -F _sysfault sysfault");
}

/* Up to the end of its first sentence, and harmless inside '...[...]'. */
static void print_zsh_description(const char *text)
{
	for (; *text && !(*text == '.' && (!text[1] || text[1] == ' ')); text++) {
		if (*text == '\'')
			fputs("'\\''", stdout);
		else
			printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
	}
}

static void print_zsh_option(const struct option_row *row, const char *spelling)
{
	AUTO(text_free) struct text choices = { 0 };

	list_choices(row, &choices);
	printf("\t\t'*%s[", spelling);
	print_zsh_description(row->help);
	if (!option_needs_value(row))
		printf("]");
	else if (choices.length && takes_files(row))
		printf("]:value:{compadd %s; _files}", choices.bytes);
	else if (choices.length)
		printf("]:value:(%s)", choices.bytes);
	else
		printf("]:value:%s", takes_files(row) ? "_files" : " ");
	puts("' \\");
}

static void print_zsh_case(const struct command *command)
{
	printf("%s)\n\t_arguments -S --help \\\n", command->name);
	OPTIONS_EACH(row, command) {
		AUTO_FREE char *name = xformat("--%s%s", row->name ? row->name : "",
					       option_needs_value(row) ? "=" : "");
		const char letter[] = { '-', row->letter, option_needs_value(row) ? '+' : '\0',
					'\0' };

		if (row->name)
			print_zsh_option(row, name);
		if (row->letter)
			print_zsh_option(row, letter);
	}
	printf("\t\t'%s' ;;\n", command->takes_command ? "*::command:_normal" : "*:file:_files");
}

void completion_print_zsh(void)
{
	puts("#compdef sysfault\n\nlocal -a known=(");
	COMMANDS_EACH(command) {
		printf("\t'%s:", command->name);
		print_zsh_description(command->summary);
		puts("'");
	}
	puts(")\nif ((CURRENT == 2)); then\n\t_describe command known\n\treturn\nfi\n"
	     "shift words\n((CURRENT--))\ncase $words[1] in");
	COMMANDS_EACH(command)
		print_zsh_case(command);
	puts("esac");
}
