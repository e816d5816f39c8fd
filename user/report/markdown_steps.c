#include "report/markdown_steps.h"

#include "base/path.h"
#include "base/quote.h"
#include "report/describe.h"
#include "report/markdown_text.h"
#include "target/command_line.h"

#define MAX_FILES_SIZE 6000 /* bytes */

static void add_block(struct text *out, const char *introduction, const char *language,
		      const char *content)
{
	text_format(out, "%s\n\n", introduction);
	if (!markdown_whole_block(out, language, content))
		text_add(out, "(It is too long to show here.)\n\n");
}

static void add_input_files(struct text *out, const struct strings *files)
{
	for (size_t i = 0; i < files->count && i < MARKDOWN_MAX_ITEMS; i++) {
		text_add(out, i ? ", " : "The command reads these files of its folder: ");
		markdown_code(out, files->items[i]);
	}
	if (files->count > MARKDOWN_MAX_ITEMS)
		text_format(out, " and %zu more", files->count - MARKDOWN_MAX_ITEMS);
	text_add(out, files->count ? ".\n\n" : "");
}

/* Each of these lines was run in the sandbox, and gave the finding's result. */
static void add_checked_lines(struct text *out, const struct call_result *call)
{
	if (call->shell)
		add_block(out, "This needs only a shell:", "sh", call->shell);
	if (call->strace)
		add_block(out,
			  call->shell ? "Or let strace inject the fault:"
				      : "This needs only strace, which injects the fault:",
			  "sh", call->strace);
	text_format(out,
		    "%s gave this result when sysfault tried it. Work on a copy of "
		    "the files, since the damage is real.\n\n",
		    call->shell && call->strace ? "Both lines" : "The line");
}

static void add_target_files(struct text *out, const struct target *target)
{
	size_t end = out->length + MAX_FILES_SIZE, shown = 0;

	for (; shown < target->files.list.count && out->length < end; shown++) {
		const struct target_file *file = &target->files.list.items[shown];
		AUTO_FREE char *path = path_join(or_empty(target->directory), file->name);

		markdown_code(out, path);
		add_block(out, " holds:", "text", text_string(&file->content));
	}
	if (shown < target->files.list.count)
		text_format(out, "(The target has %zu more.)\n\n",
			    target->files.list.count - shown);
}

static void add_commands(struct text *script, const struct steps *steps)
{
	VEC_EACH(step, &steps->list) {
		AUTO_FREE char *command =
			step->kind == STEP_RUN ? quote_command(&step->argv) : NULL;

		if (command)
			text_format(script, "%s\n", command);
	}
}

static void add_preparation(struct text *out, const struct target *target)
{
	AUTO(text_free) struct text script = { 0 };

	add_target_files(out, target);
	add_commands(&script, &target->prepare);
	add_commands(&script, &target->setup);
	if (target->user) {
		text_add(out, "Run the commands below as the user ");
		markdown_code(out, target->user);
		text_add(out, ".\n\n");
	}
	if (!script.length)
		return;
	text_add(out, "Run this in ");
	markdown_code(out, target->directory);
	add_block(out, ":", "sh", script.bytes);
}

static void add_http_steps(struct strings *lines, const struct steps *steps, const char *host)
{
	VEC_EACH(step, &steps->list) {
		if (step->kind != STEP_HTTP)
			continue;
		AUTO_FREE char *curl = http_request_curl(&step->http, host);

		strings_take(lines,
			     xformat("%s%s", curl,
				     step->repeat > 1 ? "  # and so on, for each iteration" : ""));
	}
}

static void add_requests(struct text *out, const struct target *target, const char *workload)
{
	AUTO_FREE char *host = target->port ? xformat("127.0.0.1:%" PRIu64, target->port)
					    : xstrdup("localhost:PORT");
	AUTO(strings_free) struct strings lines = { 0 };

	VEC_EACH(each, &target->workloads)
		if (strcmp(each->name, or_empty(workload)) == 0)
			add_http_steps(&lines, &each->steps, host);
	AUTO_FREE char *script = strings_join(&lines, "\n");

	if (lines.count)
		add_block(out, "The workload sends these HTTP requests:", "sh", script);
}

static void add_steps_by_hand(struct text *out, const struct summary *summary,
			      const struct setup *setup, const struct trial_result *result)
{
	const struct trial_description_ops *ops = description_of(result);
	AUTO(details_free) struct details steps = { 0 };

	ops->steps(result, &steps);
	add_preparation(out, &setup->target);
	VEC_EACH(step, &steps.rows) {
		VEC_EACH(span, &step->spans) {
			if (span->style == SPAN_BLOCK)
				add_block(out, "", "text", span->text);
			else if (span->style == SPAN_CODE)
				markdown_code(out, span->text);
			else
				text_add(out, span->text);
		}
		text_add(out, has_suffix(text_string(out), "\n\n") ? "" : "\n\n");
	}

	AUTO_FREE char *command =
		setup->target.argv.count
			? target_command_line(&setup->target, "", &(struct strings){ 0 }, "")
			: xstrdup(summary->command);

	add_block(out,
		  target_is_server(&setup->target)
			  ? "Start the server, and use it as usual. It is on the machine's "
			    "network, so check where it listens:"
			  : "Then run:",
		  "sh", command);
}

static void add_sysfault_commands(struct text *out, const struct setup *setup,
				  const struct summary_finding *finding)
{
	text_add(out,
		 "This needs sysfault, which found no way to reproduce it with other tools.\n\n");
	if (setup->campaign)
		add_block(out, "This runs the whole campaign that found it, in a sandbox:", "sh",
			  setup->campaign);
	if (setup->target_file)
		add_block(out, "`" SETUP_TARGET_FILE "` holds:", "json", setup->target_file);
	else
		add_target_files(out, &setup->target);
	if (finding->replay)
		add_block(out,
			  "With the campaign's directory, this repeats only the one trial:", "sh",
			  finding->replay);
}

void markdown_steps(struct text *out, const struct summary *summary, const struct setup *setup,
		    const struct summary_finding *finding)
{
	const struct trial_result *best = &finding->best;
	/* Earlier releases stored a line for a server too, which works only in the sandbox. */
	bool has_lines = (best->call.shell || best->call.strace) && !best->is_server;

	text_add(out, "### How to reproduce\n\n");
	if (summary->imported)
		text_add(out, "The imported results do not say how the program was run.\n\n");
	else if (has_lines)
		add_checked_lines(out, &best->call);
	else if (description_of(best)->steps)
		add_steps_by_hand(out, summary, setup, best);
	else
		add_sysfault_commands(out, setup, finding);
	add_requests(out, &setup->target, best->workload);
	add_input_files(out, &setup->files);
}
