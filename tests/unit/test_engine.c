/* The parts of the engine interface that no command line reaches, on a real child. */
#include "check.h"

#include "session/session.h"

static char *const four_chdirs[] = { "sh", "-c", "exec 2>/dev/null; cd /; cd /; cd /; cd /", NULL };

static struct rule *add(struct ruleset *rules, const char *text)
{
	struct error err;
	struct rule *rule = ruleset_add(rules, text, SPELLING_EXACT, "test", &err);

	CHECK(rule);
	return rule;
}

/* On eBPF where the kernel has it, and otherwise on ptrace. */
static void rules_wait_for_their_trigger_and_can_be_paused(void)
{
	AUTO(ruleset_free) struct ruleset rules = { 0 };
	AUTO(session_close) struct session session = { 0 };
	const struct engine_run run = { .rules = &rules };
	struct error err;

	add(&rules, "fault=chdir:when=2");
	add(&rules, "fault=chdir:when=2")->after_rule = 1;
	add(&rules, "fault=chdir");
	add(&rules, "fault=chdir:when=1")->paused = true;
	CHECK(session_open(&session, ENGINE_AUTO, &run, &err) == 0);
	engine_pause_rule(session.engine, 2, true);
	engine_pause_rule(session.engine, 3, false);
	CHECK(session_run(&session, four_chdirs, &err) == 0);

	static const uint64_t matched[] = { 4, 2, 0, 4 }, fired[] = { 1, 1, 0, 1 };

	for (size_t i = 0; i < COUNT_OF(matched); i++) {
		struct rule_counts counts = engine_rule_counts(session.engine, i);

		CHECK(counts.matched == matched[i] && counts.fired == fired[i]);
	}
}

static void list_call(void *names, const struct event *event)
{
	text_format(names, "%s ", event->call->name);
}

static void ptrace_records_only_the_chosen_calls(void)
{
	AUTO(ruleset_free) struct ruleset rules = { 0 };
	AUTO(text_free) struct text names = { 0 };
	AUTO(session_close) struct session session = { 0 };
	struct call_set calls = { 0 };
	const struct engine_run run = { .rules = &rules,
					.record = SF_RECORD_CALLS,
					.sink = { .take = list_call, .context = &names },
					.recorded_calls = &calls };
	struct error err;

	call_set_add(&calls, syscall_named("chdir"));
	add(&rules, "inject=close:delay_exit=1us");
	CHECK(session_open(&session, ENGINE_PTRACE, &run, &err) == 0);
	CHECK(session_run(&session, four_chdirs, &err) == 0);
	CHECK(engine_rule_counts(session.engine, 0).fired > 0);
	CHECK_TEXT(text_string(&names), "chdir chdir chdir chdir ");
}

RUN_TESTS(TEST(rules_wait_for_their_trigger_and_can_be_paused),
	  TEST(ptrace_records_only_the_chosen_calls))
