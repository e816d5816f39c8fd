#include "base/json_write.h"
#include "base/quote.h"
#include "cli/options.h"
#include "sandbox/probe.h"
#include "session/probe.h"
#include "session/select.h"

#include <stdio.h>
#include <sys/utsname.h>

struct check {
	const char *name, *what;
	int (*try)(struct error *why_not); /* or NULL, to try injecting with `engine` */
	enum engine_choice engine;
};

/* The engines stand in the order in which "auto" tries them. */
static const struct check checks[] = {
	{ "cgroup", "a cgroup v2 of the target's own", probe_cgroup, 0 },
	{ "tracepoints", "eBPF records calls", probe_recording, 0 },
	{ PACKETS_HOOK, "eBPF drops, delays and resets a cgroup's traffic", probe_packets, 0 },
	{ "override", "eBPF injects with bpf_override_return", NULL, ENGINE_OVERRIDE },
	{ "fmodret", "eBPF injects with fmod_ret", NULL, ENGINE_FMODRET },
	{ "lsm", "eBPF injects with LSM hooks", NULL, ENGINE_LSM },
	{ "ptrace", "ptrace injects behind a seccomp filter", NULL, ENGINE_PTRACE },
	{ "sandbox", "campaigns run in namespaces, on a copy of the files", probe_sandbox, 0 },
};

extern const struct command doctor_command;

static void print_note(const char *label, const char *text)
{
	AUTO_FREE char *printable = quote_string(text);

	printf("%18s%s: %s\n", "", label, printable);
}

static void print_check(const struct check *check, const struct error *why_not)
{
	printf("%-12s %-4s %s\n", check->name, why_not ? "no" : "yes", check->what);
	if (why_not)
		print_note("why", why_not->message);
	if (why_not && why_not->hint[0])
		print_note("fix", why_not->hint);
}

static struct json_object *check_to_json(const struct check *check, const struct error *why_not)
{
	struct json_object *object = json_new_object();

	json_put_string(object, "name", check->name);
	json_put_string(object, "what", check->what);
	json_put_bool(object, "works", !why_not);
	json_put_string(object, "why", why_not ? why_not->message : NULL);
	json_put_string(object, "fix", why_not && why_not->hint[0] ? why_not->hint : NULL);
	return object;
}

struct working {
	unsigned engines; /* a bit for each engine_choice */
	bool packets;
};

/* What carries one condition. */
struct carriers {
	const struct condition_info *info;
	const char *chosen;	/* a hook or "ptrace"; NULL if nothing does */
	const char *ebpf_lacks; /* or NULL */
	struct strings hooks;	/* that support it, whether or not they work here */
};

static void carriers_free(struct carriers *carriers)
{
	strings_free(&carriers->hooks);
}

static int find_carriers(enum condition condition, struct working working, struct carriers *out,
			 struct error *err)
{
	const struct condition_info *info = out->info = condition_info(condition);
	AUTO_FREE char *text =
		xformat("condition=%s%s", info->name, info->needs_delay ? ":delay=1" : "");
	AUTO(rule_free) struct rule rule = { 0 };

	if (rule_parse(text, SPELLING_EXACT, &rule, err) < 0)
		return -1;
	enum engine_choice for_calls = engine_predict(&rule, working.engines);

	out->chosen = for_calls == ENGINE_AUTO ? NULL : engine_choice_name(for_calls);
	if (engine_supports_on_packets(&rule)) {
		if (working.packets)
			out->chosen = PACKETS_HOOK;
		strings_add(&out->hooks, PACKETS_HOOK);
		return 0;
	}
	out->ebpf_lacks = info->beyond_ebpf;
	for (enum engine_choice hook = ENGINE_OVERRIDE; hook <= ENGINE_LSM; hook++)
		if (engine_supports(hook, &rule))
			strings_add(&out->hooks, engine_choice_name(hook));
	return 0;
}

static void print_carriers(const struct carriers *carriers)
{
	printf("%-15s %-10s", carriers->info->name, carriers->chosen ? carriers->chosen : "none");
	VEC_EACH(hook, &carriers->hooks)
		printf("%s %s", hook == carriers->hooks.items ? "" : ",", *hook);
	if (!carriers->hooks.count)
		printf(" none");
	if (carriers->ebpf_lacks)
		printf("; eBPF lacks %s", carriers->ebpf_lacks);
	putchar('\n');
}

static struct json_object *carriers_to_json(const struct carriers *carriers)
{
	struct json_object *object = json_new_object();
	bool is_hook = carriers->chosen && strings_find(&carriers->hooks, carriers->chosen) >= 0;

	json_put_string(object, "name", carriers->info->name);
	if (carriers->chosen)
		json_put_string(object, "engine", is_hook ? "ebpf" : "ptrace");
	json_put_string(object, "hook", is_hook ? carriers->chosen : NULL);

	struct json_object *hooks = json_put(object, "hooks", json_new_array());

	VEC_EACH(hook, &carriers->hooks)
		json_append(hooks, json_object_new_string(*hook));
	json_put_string(object, "ebpf_lacks", carriers->ebpf_lacks);
	return object;
}

static int examine_conditions(struct working working, bool as_json, struct json_object *list,
			      struct error *err)
{
	if (!as_json)
		printf("\n%-15s %-10s %s\n", "condition", "runs on", "hooks that can carry it");
	for (enum condition each = CONDITION_NONE + 1; each < CONDITION_COUNT; each++) {
		AUTO(carriers_free) struct carriers carriers = { 0 };

		if (find_carriers(each, working, &carriers, err) < 0)
			return -1;
		json_append(list, carriers_to_json(&carriers));
		if (!as_json)
			print_carriers(&carriers);
	}
	return 0;
}

static int examine(bool as_json, struct error *err)
{
	AUTO_JSON struct json_object *report = json_new_document("sysfault-doctor", 1);
	struct json_object *list = json_new_array();
	const char *best = NULL;
	struct working working = { 0 };
	struct utsname system;

	uname(&system);
	if (!as_json)
		printf("Linux %s on %s\n\n", system.release, system.machine);
	for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
		struct error problem;
		int result = check->try ? check->try(&problem)
					: probe_injection(check->engine, &problem);
		const struct error *why_not = result < 0 ? &problem : NULL;

		if (!why_not && !check->try && !best)
			best = check->engine == ENGINE_PTRACE ? "ptrace" : "ebpf";
		if (!why_not && !check->try)
			working.engines |= 1U << check->engine;
		working.packets |= !why_not && check->try == probe_packets;
		json_append(list, check_to_json(check, why_not));
		if (!as_json)
			print_check(check, why_not);
	}
	json_put_string(report, "kernel", system.release);
	json_put_string(report, "architecture", system.machine);
	json_put_string(report, "engine", best);
	json_put(report, "checks", list);
	if (examine_conditions(working, as_json, json_put(report, "conditions", json_new_array()),
			       err) < 0)
		return -1;
	if (as_json)
		puts(json_pretty(report));
	else if (best)
		printf("\nFaults will be injected with %s.\n", best);
	return best ? 0 : error_set(err, "no engine can inject faults here");
}

static int run(char **args, struct error *err)
{
	AUTO(strings_free) struct strings operands = { 0 };
	bool as_json = false;

	if (command_parse(&doctor_command, args, &as_json, &operands, err) < 0)
		return -1;
	if (operands.count)
		return command_misuse(&doctor_command, "it takes no operands", err);
	return examine(as_json, err);
}

static const struct option_row options[] = {
	{ 0, "json", NULL, option_flag, 0, "Print one JSON object." },
	{ 0 },
};

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say which mechanisms work here, and why the others do not",
	.synopsis = "[--json]",
	.description =
		"Tries each mechanism on a child process of its own, and checks that the fault "
		"arrived. For each that fails it says why, and what would fix it. It then lists "
		"the engine that each condition gets. With "
		"SYSFAULT_DEBUG=1 in the environment, libbpf's log is shown too.",
	.groups = { { options, 0 } },
	.sections = { { "EXIT STATUS",
			"0 if some engine can inject faults, and 125 if none can." } },
	.run = run,
};
