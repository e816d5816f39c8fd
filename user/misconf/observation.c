#include "misconf/observation.h"

#include "base/quote.h"
#include "judge/new_lines.h"
#include "syscall/names.h"

#include <sys/param.h>
#include <sys/wait.h>

#define SHOWN_TAIL 1200

static bool noted(const struct note *note)
{
	return note->text[0] != '\0';
}

static struct json_object *steps_of(const struct run_result *run)
{
	return json_child(run->details, "steps");
}

struct json_object *reaction_golden(const struct golden_runs *baseline)
{
	struct json_object *golden = json_new_array();

	VEC_EACH(run, &baseline->runs)
		json_append(golden, json_object_get(steps_of(run)));
	return golden;
}

/* Only a script's oracle needs lines that the golden runs have too. */
static struct json_object *only_fresh(const struct trial_facts *facts)
{
	struct json_object *steps = json_new_array();
	AUTO(line_diff_free) struct line_diff diff = { 0 };
	AUTO(text_free) struct text text = { 0 };

	VEC_EACH(golden, &facts->baseline->runs)
		line_diff_add_golden(&diff, NULL, json_text(json_at(steps_of(golden), 0), "log"));
	line_diff_add_trial(&diff, NULL, json_text(json_at(steps_of(facts->run), 0), "log"));
	VEC_EACH(line, &diff.fresh)
		text_format(&text, "%s\n", line->shown);
	json_put_string(json_append(steps, json_new_object()), "log", text_string(&text));
	return steps;
}

static void put_trouble(struct json_object *reaction, enum verdict verdict, const char *effect,
			const char *evidence)
{
	if (json_child(reaction, "trouble"))
		return;
	json_put_string(reaction, "trouble", verdict_name(verdict));
	json_put_string(reaction, "effect", effect);
	json_put_string(reaction, "evidence", evidence);
}

static void put_crash(struct json_object *reaction, const struct process_exit *death)
{
	AUTO_FREE char *effect =
		xformat("crashes with %s", signal_label(WTERMSIG(death->wait_status)).text);
	AUTO_FREE char *evidence = xformat("the process %s died", death->comm);

	put_trouble(reaction, VERDICT_CRASH, effect, evidence);
}

static bool all_goldens(const struct golden_runs *baseline, size_t step, const char *key,
			bool truth)
{
	VEC_EACH(golden, &baseline->runs)
		if (json_flag(json_at(steps_of(golden), step), key) != truth)
			return false;
	return true;
}

/* CeitInspector's observers. Its files mark steps wrongly, so the golden runs have the last word.
 */
static void observe_scripts(const struct trial_facts *facts, struct json_object *reaction)
{
	const struct golden_runs *baseline = facts->baseline;

	for (size_t i = 0; i < json_count(steps_of(facts->run)); i++) {
		const struct ceit_script *script = &facts->target->config.scripts.items[i];
		struct json_object *step = json_at(steps_of(facts->run), i);
		AUTO_FREE char *evidence =
			xformat("step %zu had not ended when its time was up", i + 1);

		if (json_flag(step, "late") && all_goldens(baseline, i, "alive", false))
			put_trouble(reaction, VERDICT_HANG, "hangs", evidence);
		if (script->running &&
		    ((!json_flag(step, "alive") && all_goldens(baseline, i, "alive", true)) ||
		     (!json_flag(step, "others") && all_goldens(baseline, i, "others", true))))
			json_put_bool(reaction, "ended_early", true);
	}
}

struct json_object *reaction_of(const struct trial_facts *facts, const struct process_exit **death)
{
	static const char *const copied[] = { "fired",	 "file",  "line",
					      "failure", "stage", "read_back" };
	const struct run_stats *stats = &facts->run->stats;
	struct json_object *reaction = json_new_object(), *details = facts->run->details;
	bool has_scripts = facts->target->config.scripts.count;

	for (size_t i = 0; i < COUNT_OF(copied); i++)
		if (json_child(details, copied[i]))
			json_put(reaction, copied[i],
				 json_object_get(json_child(details, copied[i])));
	json_put(reaction, "steps",
		 has_scripts ? json_object_get(steps_of(facts->run)) : only_fresh(facts));
	json_put_bool(reaction, "ended_early", stats->exited_early);
	if ((*death = find_unexpected_signal(facts)))
		put_crash(reaction, *death);
	if (noted(&stats->capped))
		put_trouble(reaction, VERDICT_HANG, "runs away", stats->capped.text);
	if (noted(&stats->unanswered))
		put_trouble(reaction, VERDICT_HANG, "never answers", stats->unanswered.text);
	if (noted(&stats->unfinished))
		put_trouble(reaction, VERDICT_HANG, "hangs", stats->unfinished.text);
	if (has_scripts)
		observe_scripts(facts, reaction);
	return reaction;
}

size_t reaction_failed_script(const struct target *target, struct json_object *steps)
{
	size_t index = 0;

	VEC_EACH(script, &target->config.scripts) {
		bool seen = strstr(json_text(json_at(steps, index), "console"), script->oracle);

		if (*script->oracle && seen == script->absent)
			break;
		index++;
	}
	return index;
}

char *reaction_script_failure(const struct target *target, size_t index)
{
	const struct ceit_script *script = &target->config.scripts.items[index];

	return xformat("step %zu %s \"%s\"", index + 1,
		       script->absent ? "printed" : "did not print", script->oracle);
}

static int refuse(const struct target *target, const char *trouble, struct json_object *step,
		  struct error *err)
{
	AUTO_FREE char *printed =
		xformat("%s%s", json_text(step, "console"), json_text(step, "log"));
	size_t length = strlen(printed), skipped = length - MIN(length, SHOWN_TAIL);
	AUTO(text_free) struct text shown = { 0 };

	text_add(&shown, !length   ? "it printed nothing"
			 : skipped ? "its output ends:\n"
				   : "its output:\n");
	quote_utf8(&shown, printed + skipped, length - skipped);
	error_fill(err, EINVAL,
		   "the self-check of %s failed, with the configuration unchanged: %s\n%s",
		   target->name, trouble, shown.bytes);
	return error_hint(err, "it runs in a sandbox, with no network but its own loopback and no "
			       "service manager");
}

int reaction_check_oracles(const struct target *target, struct json_object *steps,
			   struct error *err)
{
	size_t failed = reaction_failed_script(target, steps);

	if (failed == target->config.scripts.count)
		return 0;

	AUTO_FREE char *trouble = reaction_script_failure(target, failed);

	return refuse(target, trouble, json_at(steps, failed), err);
}

int reaction_check_golden(const struct target *target, const struct run_result *run,
			  struct error *err)
{
	const struct run_stats *stats = &run->stats;
	struct json_object *steps = steps_of(run);
	const char *troubles[] = { stats->capped.text, stats->unanswered.text,
				   json_text(run->details, "failure"), stats->unfinished.text };

	for (size_t i = 0; i < COUNT_OF(troubles); i++)
		if (*troubles[i])
			return refuse(target, troubles[i], json_at(steps, json_count(steps) - 1),
				      err);
	return reaction_check_oracles(target, steps, err);
}
