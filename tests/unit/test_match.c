/* The matcher that both engines run, with a fake thread as its host. */
#include "check.h"

#include "engine/compile.h"
#include "engine/engine.h"

#include "match.h"

struct fake_call {
	struct sf_call call;
	uint64_t *counts;
	const uint64_t *words; /* by place */
	uint64_t paths;
	bool unreadable;
};

static __u64 sf_host_count(struct sf_call *call, __u32 binding, UNUSED enum sf_scope scope)
{
	return ++((struct fake_call *)call)->counts[binding];
}

static bool sf_host_paths(UNUSED struct sf_program *program, struct sf_call *call)
{
	call->paths = ((struct fake_call *)call)->paths;
	return !((struct fake_call *)call)->unreadable;
}

static enum sf_fd_kind sf_host_fd_kind(UNUSED struct sf_call *call, UNUSED int fd)
{
	return SF_FD_FILE;
}

static int sf_host_socket(UNUSED struct sf_call *call, UNUSED int fd, UNUSED struct sf_socket *out)
{
	return 0;
}

static bool sf_host_read(UNUSED struct sf_call *call, UNUSED __u64 address, UNUSED void *out,
			 UNUSED __u32 size)
{
	return false;
}

static void sf_host_comm(UNUSED struct sf_call *call, __u64 comm[2])
{
	memcpy(comm, "worker", sizeof("worker"));
}

static __u64 sf_host_word(struct sf_call *call, __u32 place)
{
	return ((struct fake_call *)call)->words[place];
}

static bool sf_host_is_at_site(UNUSED struct sf_call *call, UNUSED __u64 id)
{
	return false;
}

static __u64 sf_host_length(struct sf_call *call)
{
	return call->args[2];
}

static __u64 sf_host_now(void)
{
	return 1;
}

static bool sf_host_meets(UNUSED struct sf_program *program, UNUSED struct sf_call *call,
			  UNUSED __u32 rule, UNUSED enum sf_test test)
{
	return true;
}

struct fixture {
	struct ruleset rules;
	struct sf_program *program;
	uint64_t counts[16];
};

static void fixture_free(struct fixture *fixture)
{
	ruleset_free(&fixture->rules);
	free(fixture->program);
}

static struct rule *add(struct fixture *fixture, const char *text)
{
	struct error err;
	struct rule *rule = ruleset_add(&fixture->rules, text, SPELLING_EXACT, "test", &err);

	CHECK(rule);
	return rule;
}

static int write_call(struct fixture *fixture, struct fake_call fake)
{
	AUTO(strings_free) struct strings paths = { 0 };
	struct error err;

	if (!fixture->program) {
		fixture->program = NEW(struct sf_program);
		CHECK(compile_rules(&fixture->rules, fixture->program, &paths, &err) == 0);
	}
	fake.call.index = syscall_named("write")->number[ABI_64];
	fake.counts = fixture->counts;
	return sf_match(fixture->program, &fake.call, SF_MAX_RULES);
}

/* A digit for the rule that fires on each of twelve calls, or a dot. */
static void check_hits(struct fixture *fixture, const char *expected)
{
	char hits[13] = "";

	for (size_t i = 0; i < 12; i++)
		hits[i] = ".0123"[write_call(fixture, (struct fake_call){ 0 }) + 1];
	CHECK_TEXT(hits, expected);
}

static void when_picks_calls(void)
{
	static const char *const cases[][2] = {
		{ "3", "..0........." },      { "3..5+", "..000......." },
		{ "10+", ".........000" },    { "2+4", ".0...0...0.." },
		{ "2..9+3", ".0..0..0...." }, { "2+:count=3", ".000........" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(fixture_free) struct fixture fixture = { 0 };
		AUTO_FREE char *rule = xformat("fault=write:when=%s", cases[i][0]);

		add(&fixture, rule);
		check_hits(&fixture, cases[i][1]);
	}
}

static void counts_are_64_bit(void)
{
	AUTO(fixture_free) struct fixture fixture = { .counts = { UINT64_C(5000000000) - 2 } };

	add(&fixture, "fault=write@64:when=5000000000");
	check_hits(&fixture, ".0..........");
}

static void the_later_rule_wins_and_the_loser_keeps_its_count(void)
{
	AUTO(fixture_free) struct fixture fixture = { 0 };

	add(&fixture, "fault=write:when=2+2:count=3");
	add(&fixture, "fault=write:when=4..6");
	check_hits(&fixture, ".0.111.0.0..");
	CHECK(fixture.program->rule_stats[0].shadowed == 2);
}

static void a_triggered_rule_counts_from_the_call_after_its_trigger(void)
{
	AUTO(fixture_free) struct fixture fixture = { 0 };

	add(&fixture, "fault=write:when=3");
	add(&fixture, "fault=write:when=2")->after_rule = 1;
	add(&fixture, "fault=write:count=2")->after_rule = 2;
	check_hits(&fixture, "..0.122.....");
	CHECK(fixture.program->rule_stats[1].matched == 9);
}

static void a_trigger_may_come_later_in_the_set(void)
{
	AUTO(fixture_free) struct fixture fixture = { 0 };

	add(&fixture, "fault=write:when=2")->after_rule = 2;
	add(&fixture, "fault=write:when=3");
	check_hits(&fixture, "..1.0.......");
}

static void a_waiting_rule_filters_nothing(void)
{
	AUTO(fixture_free) struct fixture fixture = { 0 };

	add(&fixture, "fault=write:when=10");
	add(&fixture, "fault=write:arg1=7")->after_rule = 1;
	check_hits(&fixture, ".........0..");
	CHECK(fixture.program->rule_stats[1].filtered == 2);
}

static void a_trigger_must_be_another_rule(void)
{
	AUTO(fixture_free) struct fixture fixture = { 0 };
	struct rule *rule = add(&fixture, "fault=write");
	struct error err;

	for (rule->after_rule = 1; rule->after_rule <= 2; rule->after_rule++)
		CHECK(compile_check(&fixture.rules, &err) < 0);
}

static void a_paused_rule_keeps_its_count(void)
{
	AUTO(fixture_free) struct fixture fixture = { 0 };

	add(&fixture, "fault=write:when=2+13")->paused = true;
	check_hits(&fixture, "............");

	struct engine engine = { .program = fixture.program };

	engine_pause_rule(&engine, 0, false);
	check_hits(&fixture, ".0..........");
	engine_pause_rule(&engine, 0, true);
	check_hits(&fixture, "............");
	engine_pause_rule(&engine, 0, false);
	check_hits(&fixture, "..0.........");

	struct rule_counts counts = engine_rule_counts(&engine, 0);

	CHECK(counts.fired == 2 && counts.matched == 24 && counts.filtered == 0);
}

static void hits_are_near_the_probability(void)
{
	AUTO(fixture_free) struct fixture fixture = { 0 };
	int hits = 0;

	add(&fixture, "fault=write:prob=0.01");
	for (int i = 0; i < 100000; i++)
		hits += write_call(&fixture, (struct fake_call){ 0 }) == 0;
	CHECK(hits > 880 && hits < 1120);
}

static void an_int_argument_ignores_its_upper_half(void)
{
	AUTO(fixture_free) struct fixture fixture = { 0 };

	add(&fixture, "fault=write:arg1=-1:arg3=5");
	CHECK(write_call(&fixture, (struct fake_call){ .call.args = { 0xffffffff, 0, 5 } }) == 0);
	CHECK(write_call(&fixture, (struct fake_call){ .call.args = { -1, 0, 0x100000005 } }) < 0);
}

static void an_unreadable_name_gets_no_fault(void)
{
	AUTO(fixture_free) struct fixture fixture = { 0 };

	strings_add(&add(&fixture, "fault=write")->except, "/log");
	CHECK(write_call(&fixture, (struct fake_call){ .paths = 0 }) == 0);
	CHECK(write_call(&fixture, (struct fake_call){ .paths = 1 }) < 0);
	CHECK(write_call(&fixture, (struct fake_call){ .unreadable = true }) < 0);
	CHECK(fixture.program->header.losses.unreadable == 1);
}

static void a_site_survives_moved_modules(void)
{
	const uint64_t golden[] = { 0x7f0000001234, 0, 0x550000002345, 99, 0x550000007777 };
	const uint64_t moved[] = { 0x7e1111111234, 0, 0x56abcde02345, 42, 0x56abcde07777 };
	const uint64_t other_caller[] = { 0x7f0000001234, 0, 0x550000002345, 99, 0x550000008777 };
	struct sf_layout layout = { .frames = 3,
				    .slots = { SF_SLOT(0, 0), SF_SLOT(2, 1), SF_SLOT(4, 1) } };
	AUTO(site_key_free) struct site_key key = { .id = 0xabc };
	AUTO(text_free) struct text rule = { 0 };
	AUTO(fixture_free) struct fixture fixture = { 0 };
	struct sf_digest digest = { 0 };

	for (size_t i = 0; i < layout.frames; i++)
		sf_digest_add(&digest, layout.slots[i], golden[SF_SLOT_PLACE(layout.slots[i])]);
	layout.digest = (uint32_t)digest.value;
	site_key_learn(&key, &layout);
	text_add(&rule, "fault=write:site=");
	site_key_print(&key, &rule);
	CHECK(memcmp(add(&fixture, rule.bytes)->site.layouts.items, &layout, sizeof(layout)) == 0);
	CHECK(write_call(&fixture, (struct fake_call){ .words = moved }) == 0);
	CHECK(write_call(&fixture, (struct fake_call){ .words = other_caller }) < 0);
}

RUN_TESTS(TEST(when_picks_calls), TEST(counts_are_64_bit),
	  TEST(the_later_rule_wins_and_the_loser_keeps_its_count),
	  TEST(a_triggered_rule_counts_from_the_call_after_its_trigger),
	  TEST(a_trigger_may_come_later_in_the_set), TEST(a_waiting_rule_filters_nothing),
	  TEST(a_trigger_must_be_another_rule), TEST(a_paused_rule_keeps_its_count),
	  TEST(hits_are_near_the_probability), TEST(an_int_argument_ignores_its_upper_half),
	  TEST(an_unreadable_name_gets_no_fault), TEST(a_site_survives_moved_modules))
