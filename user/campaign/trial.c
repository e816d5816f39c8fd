#include "campaign/trial.h"

#include "base/clock.h"
#include "faults/realism.h"
#include "syscall/names.h"

#include <sys/wait.h>

#define STORED_OUTPUT 8192 /* of each stream: its start and its end */

static int add_rule(struct trial *trial, struct json_object *entry, struct error *err)
{
	struct rule *rule =
		ruleset_add(&trial->rules, json_text(entry, "rule"), SPELLING_LOOSE, "rule", err);

	if (!rule || json_get_strings(json_root(json_child(entry, "paths")), &rule->paths, err) < 0)
		return -1;
	return json_get_strings(json_root(json_child(entry, "except")), &rule->except, err);
}

int trial_prepare(struct trial *trial, struct error *err)
{
	const struct run_env *setup = trial->runner->setup;
	struct json_object *rules = json_child(trial->spec, "rules");

	trial->rules.seed = json_number(trial->spec, "seed");
	for (size_t i = 0; i < json_count(rules); i++)
		if (add_rule(trial, json_at(rules, i), err) < 0)
			return -1;
	trial->use_ebpf = setup->ebpf;
	VEC_EACH(rule, &trial->rules.rules)
		if (trial->use_ebpf && engine_accepts(setup->ebpf, rule, err) < 0)
			trial->use_ebpf = false;
	if (trial->use_ebpf || setup->choice < ENGINE_EBPF)
		return 0;
	err->code = EOPNOTSUPP;
	return -1;
}

static size_t workload_of(const struct trial *trial)
{
	return json_number(trial->spec, "workload");
}

static void judge(struct trial *trial)
{
	const struct trial_facts facts = { trial->runner->setup->target,
					   &trial->runner->baselines[workload_of(trial)],
					   &trial->rules, &trial->run };

	judgement_free(&trial->judgement);
	trial->judgement = judge_trial(&facts);
}

int trial_play(struct trial *trial, struct run_spec play, bool thorough, struct error *err)
{
	const struct golden_runs *baseline =
		runner_baseline(trial->runner, workload_of(trial), err);

	if (!baseline)
		return -1;
	play.workload = workload_of(trial);
	play.rules = &trial->rules;
	play.timeouts = runner_timing(trial->runner, play.workload, thorough);
	play.descriptors = golden_stats(baseline).descriptors;
	run_result_free(&trial->run);
	trial->run = (struct run_result){ 0 };
	if (runner_play(trial->runner, &play, &trial->run, err) < 0)
		return -1;
	judge(trial);
	if (trial->judgement.verdict != VERDICT_SILENT_CORRUPTION ||
	    target_is_server(trial->runner->setup->target))
		return 0;
	/* The golden runs may all have come within one second. If so, one more shows the clock. */
	if (runner_control(trial->runner, play.workload, err) < 0)
		return -1;
	judge(trial);
	return 0;
}

/* Variable-length arrays can move a site's frames to where no golden run had them. */
static bool may_have_moved(const struct trial *trial)
{
	const struct run_stats *stats = &trial->run.stats;

	return trial->rules.rules.count == 1 && trial->rules.rules.items[0].site.layouts.count &&
	       !stats->fired && stats->filtered && trial->runner->setup->choice < ENGINE_EBPF;
}

int trial_run(struct trial *trial, bool thorough, struct error *err)
{
	/* At a site the plan knows where the fault is. */
	struct run_spec play = { .watch = json_child(trial->spec, "site") ? WATCH_DEATHS
									  : WATCH_FAULT,
				 .use_ebpf = trial->use_ebpf };

	if (trial_play(trial, play, thorough, err) < 0)
		return -1;
	if (!may_have_moved(trial))
		return 0;
	struct rule *rule = &trial->rules.rules.items[0];
	AUTO_FREE char *with_layouts = rule->text;

	rule->text = rule_display_text(with_layouts);
	site_key_free(&rule->site);
	play.use_ebpf = trial->use_ebpf = false;
	return trial_play(trial, play, thorough, err);
}

static void copy_key(struct json_object *to, const char *key, struct json_object *from,
		     const char *from_key)
{
	if (json_child(from, from_key))
		json_put(to, key, json_object_get(json_child(from, from_key)));
}

static void put_fault(const struct trial *trial, struct json_object *record)
{
	const struct target *target = trial->runner->setup->target;
	struct json_object *seen = json_child(trial->run.details, "fault");
	struct json_object *fault = seen ? seen : trial->spec;
	const struct rule *rule = &trial->rules.rules.items[json_number(seen, "rule")];
	const struct syscall *call = json_child(fault, "syscall")
					     ? syscall_named(json_text(fault, "syscall"))
					     : call_set_next(&rule->calls, NULL);
	const char *lie = NULL;

	json_put_string(record, "syscall", call ? call->name : "none");
	json_put_string(record, "rule", rule->text);
	if (trial->rules.rules.count > 1)
		copy_key(record, "rules", trial->spec, "rules");
	if (json_child(fault, "path"))
		json_put_string(record, "path", display_path(target, json_text(fault, "path")));
	copy_key(record, "fd", fault, "fd");
	if (call)
		json_put_string(record, "realism",
				realism_name(realism_of_rule(
					rule, call, fd_kind_named(json_text(fault, "fd")), &lie)));
	copy_key(record, "realism", trial->spec, "realism");
	json_put_string(record, "lie", lie);
	if (*target->workloads.items[workload_of(trial)].name)
		json_put_string(record, "workload",
				target->workloads.items[workload_of(trial)].name);
	if (trial->run.stats.fault_step[0])
		json_put_string(record, "step", trial->run.stats.fault_step);
}

static void put_deaths(const struct run_stats *stats, struct json_object *record)
{
	struct json_object *exits = json_put(record, "deaths", json_new_array());

	for (const struct process_exit *death = stats->exits;
	     death < stats->exits + stats->exit_count; death++) {
		struct json_object *object = json_append(exits, json_new_object());

		json_put_string(object, "process", death->comm);
		json_put_string(object, "role", death->is_main ? "main" : "child");
		json_put_int(object, "status", wait_status_code(death->wait_status));
		if (WIFSIGNALED(death->wait_status))
			json_put_string(object, "signal",
					signal_label(WTERMSIG(death->wait_status)).text);
		json_put_bool(object, "replaced", death->replaced);
	}
}

void trial_put_stacks(const struct trial *trial, struct json_object *record)
{
	struct json_object *details = trial->run.details, *signals = json_child(details, "signals");
	const struct process_exit *death = trial->judgement.death;

	copy_key(record, "stack", json_child(details, "fault"), "stack");
	copy_key(record, "aftermath", details, "aftermath");
	if (trial->judgement.verdict == VERDICT_HANG) {
		copy_key(record, "hang", details, "hang");
		copy_key(record, "hang_stack", details, "hang_stack");
	}
	/* The first such signal: a handler that prints a report raises it once more. */
	for (size_t i = json_count(signals); death && i-- > 0;) {
		struct json_object *signal = json_at(signals, i);

		if ((pid_t)json_number(signal, "pid") == death->pid &&
		    (int)json_number(signal, "signal") == WTERMSIG(death->wait_status))
			copy_key(record, "crash_stack", signal, "stack");
	}
}

void trial_put_run(const struct trial *trial, struct json_object *record)
{
	const struct run_stats *stats = &trial->run.stats;

	if (stats->ended)
		json_put_int(record, "status", wait_status_code(stats->wait_status));
	json_put_real(record, "duration", clock_seconds(stats->duration_ns), 4);
	if (target_is_server(trial->runner->setup->target)) {
		struct json_object *requests = json_put(record, "requests", json_new_object());

		for (int reply = 0; reply < REPLY_COUNT; reply++)
			json_put_u64(requests, reply_name(reply), stats->replies[reply]);
	}
	if (stats->exit_count)
		put_deaths(stats, record);
	if (verdict_severity(trial->judgement.verdict))
		trial_put_stacks(trial, record);
}

static void put_outcome(const struct trial *trial, struct json_object *record)
{
	const struct judgement *judgement = &trial->judgement;
	bool is_server = target_is_server(trial->runner->setup->target);

	json_put_string(record, "effect", judgement->effect);
	json_put_string(record, "evidence", judgement->evidence);
	json_put_string(record, "said", judgement->said);
	if (judgement->verdict == VERDICT_SILENT_CORRUPTION && judgement->said && !is_server)
		json_put_bool(record, "warned", true);
	trial_put_run(trial, record);
}

static struct json_object *abridge(const struct artifact *output)
{
	const struct text *content = &output->content;
	AUTO(text_free) struct text text = { 0 };

	if (content->length <= STORED_OUTPUT)
		return json_new_bytes(text_string(content), content->length);
	text_append(&text, content->bytes, STORED_OUTPUT / 2);
	text_format(&text, "\n[%" PRIu64 " bytes left out]\n", output->size - STORED_OUTPUT);
	text_append(&text, content->bytes + content->length - STORED_OUTPUT / 2, STORED_OUTPUT / 2);
	return json_new_bytes(text.bytes, text.length);
}

void trial_put_output(const struct trial *trial, struct json_object *result)
{
	json_put(result, "stdout", abridge(&trial->run.out));
	json_put(result, "stderr", abridge(&trial->run.err));
}

struct json_object *trial_result(const struct trial *trial)
{
	struct json_object *result = json_new_object();
	struct json_object *record = json_put(result, "record", json_new_object());

	json_put_u64(record, "id",
		     0); /* first among the keys; whoever stores it knows the number */
	copy_key(record, "name", trial->spec, "name");
	json_put_string(record, "verdict", verdict_name(trial->judgement.verdict));
	json_put_u64(record, "fired", trial->run.stats.fired);
	put_fault(trial, record);
	json_put_string(record, "engine", trial->use_ebpf ? "ebpf" : "ptrace");
	put_outcome(trial, record);
	trial_put_output(trial, result);
	return result;
}

void trial_free(struct trial *trial)
{
	ruleset_free(&trial->rules);
	run_result_free(&trial->run);
	judgement_free(&trial->judgement);
}
