/* Writing a random rule down and parsing it gives the rule back. */
#include "check.h"
#include "model/rule_parse.h"
#include "syscall/names.h"

#define ROUNDS 3000

struct dice {
	uint64_t thrown;
};

static uint64_t states(struct dice *dice, uint64_t sides)
{
	uint64_t number = sf_mix(1, ++dice->thrown);

	return sides ? number % sides : number;
}

static void write_result(struct dice *dice, struct rule *rule, struct text *text)
{
	rule->result_kind = states(dice, 2) ? RESULT_ERROR : RESULT_VALUE;
	if (rule->result_kind == RESULT_ERROR) {
		rule->result = -(int64_t)(1 + states(dice, states(dice, 2) ? 133 : 4095));
		text_format(text, ":error=%s", errno_label((int)-rule->result).text);
	} else {
		rule->result = (int64_t)(states(dice, 0) >> states(dice, 64));
		text_format(text, states(dice, 2) ? ":retval=%" PRIu64 : ":retval=%#" PRIx64,
			    (uint64_t)rule->result);
	}
	rule->signal = states(dice, 2) ? 0 : 1 + (int)states(dice, 64);
	if (rule->signal)
		text_format(text, ":signal=%s", signal_label(rule->signal).text);
}

static void write_schedule(struct dice *dice, struct rule *rule, struct text *text)
{
	static const struct {
		enum sf_scope scope;
		const char *name;
	} scopes[] = { { SF_SCOPE_THREAD, "thread" },
		       { SF_SCOPE_PROCESS, "process" },
		       { SF_SCOPE_ALL, "all" } };
	size_t scope = states(dice, COUNT_OF(scopes));

	rule->scope = scopes[scope].scope;
	rule->first = 1 + states(dice, UINT64_C(1) << 40);
	rule->last = states(dice, 2) ? UINT64_MAX : rule->first + states(dice, 1000);
	rule->step = 1 + states(dice, 70000);
	rule->max_faults = 1 + states(dice, 1000000);
	rule->probability = (double)(1 + states(dice, 1000)) / 1000;
	text_format(text, ":when=%" PRIu64, rule->first);
	if (rule->last != UINT64_MAX)
		text_format(text, "..%" PRIu64, rule->last);
	text_format(text, "+%" PRIu64 ":scope=%s:count=%" PRIu64 ":prob=%.17g", rule->step,
		    scopes[scope].name, rule->max_faults, rule->probability);
}

static void write_conditions(struct dice *dice, struct rule *rule, struct text *text)
{
	for (unsigned i = 0; i < SF_ARGS; i++) {
		if (states(dice, 3))
			continue;
		rule->arg_mask[i] = states(dice, 0) | 1;
		rule->arg_value[i] = states(dice, 0) & rule->arg_mask[i];
		text_format(text, ":arg%u=%#" PRIx64 "/%#" PRIx64, i + 1, rule->arg_value[i],
			    rule->arg_mask[i]);
	}
	for (size_t i = 0, length = 1 + states(dice, 15); i < length; i++)
		rule->comm[i] = (char)('a' + states(dice, 26));
	rule->site.id = states(dice, UINT64_C(1) << 48);
	text_format(text, ":comm=%s:site=", rule->comm);
	site_key_print(&rule->site, text);
}

static void check_same(const struct rule *got, const struct rule *wanted)
{
	CHECK(memcmp(&got->calls, &wanted->calls, sizeof(got->calls)) == 0);
	CHECK(got->result_kind == wanted->result_kind && got->result == wanted->result);
	CHECK(got->signal == wanted->signal && got->scope == wanted->scope);
	CHECK(got->first == wanted->first && got->last == wanted->last);
	CHECK(got->step == wanted->step && got->max_faults == wanted->max_faults);
	CHECK(got->probability == wanted->probability);
	CHECK(memcmp(got->arg_value, wanted->arg_value, sizeof(got->arg_value)) == 0);
	CHECK(memcmp(got->arg_mask, wanted->arg_mask, sizeof(got->arg_mask)) == 0);
	CHECK(got->has_site && got->site.id == wanted->site.id);
	CHECK_TEXT(got->comm, wanted->comm);
}

static void a_rule_comes_back_as_it_was_written(void)
{
	struct dice dice = { 0 };

	for (int round = 0; round < ROUNDS; round++) {
		AUTO(text_free) struct text text = { 0 };
		AUTO(rule_free) struct rule first = { 0 };
		AUTO(rule_free) struct rule second = { 0 };
		struct rule wanted = { 0 };
		struct error err = { 0 };

		for (uint64_t left = 1 + states(&dice, 4); left;) {
			const struct syscall *call = syscall_at(states(&dice, syscall_count()));

			if (call->number[ABI_64] < 0)
				continue;
			text_format(&text, "%s%s", text.length ? "," : "inject=", call->name);
			call_set_add(&wanted.calls, call);
			left--;
		}
		write_result(&dice, &wanted, &text);
		write_schedule(&dice, &wanted, &text);
		write_conditions(&dice, &wanted, &text);
		rule_parse(text.bytes, SPELLING_EXACT, &first, &err);
		CHECK_TEXT(err.message, "");
		check_same(&first, &wanted);
		/* As a campaign stores it, and reads it again. */
		CHECK(rule_parse(first.text, SPELLING_LOOSE, &second, &err) == 0);
		check_same(&second, &wanted);
	}
}

RUN_TESTS(TEST(a_rule_comes_back_as_it_was_written))
