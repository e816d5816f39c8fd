#include "check.h"
#include "model/trial_result.h"
#include "model/trial_spec.h"

#define RULE_TRIAL                                                                                 \
	"{ \"source\": \"call\", \"workload\": 1, \"site\": 0, \"faults\": [ { \"kind\": "         \
	"\"call\", "                                                                               \
	"\"rule\": \"inject=read:error=EIO\", \"paths\": [ \"in\" ], \"realism\": \"lie\" }, { "   \
	"\"kind\": \"call\", \"trigger\": { \"kind\": \"phase\", \"phase\": \"rerun\" }, "         \
	"\"rule\": "                                                                               \
	"\"inject=write:error=EIO\" } ], \"phases\": [ \"command\", \"rerun\" ] }"
#define MUTANT_TRIAL                                                                               \
	"{ \"source\": \"config\", \"faults\": [ { \"kind\": \"config\", \"option\": \"port\", "   \
	"\"mutant\": \"m\", \"generator\": \"g\", \"text\": \"port\", \"delimiter\": \"\", "       \
	"\"value\": \"\xff\" } ] }"

static struct trial_spec parse(const char *text)
{
	struct trial_spec spec = { 0 };

	CHECK(codec_parse(&trial_spec_codec, text, &spec));
	return spec;
}

static void a_spec_keeps_its_zeroes_empty_strings_and_bytes(void)
{
	static const char *const texts[] = { RULE_TRIAL, MUTANT_TRIAL };

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		AUTO(trial_spec_free) struct trial_spec spec = parse(texts[i]);
		AUTO(trial_spec_free) struct trial_spec copy = trial_spec_copy(&spec);
		AUTO_FREE char *printed = codec_print(&trial_spec_codec, &copy);

		CHECK_TEXT(printed, texts[i]);
	}
}

/* Stored plans hold these keys, and the ids of uncovered trials are made from them. */
static void keys_never_change(void)
{
	AUTO(trial_spec_free) struct trial_spec rules = parse(RULE_TRIAL);
	AUTO(trial_spec_free) struct trial_spec mutant = parse(MUTANT_TRIAL);

	CHECK(trial_spec_key(&rules) == UINT64_C(0x30448f28aa032b5e));
	CHECK(trial_spec_key(&mutant) == UINT64_C(0x7f0fa86e963ddbce));
}

static void a_key_depends_on_content_alone(void)
{
	AUTO(trial_spec_free) struct trial_spec spec = parse(RULE_TRIAL);
	uint64_t key = trial_spec_key(&spec);
	struct fault *first = &spec.faults.items[0];
	const struct strings paths = first->call.rule.paths;

	spec.id = spec.parent = spec.site = 7;
	CHECK(trial_spec_key(&spec) == key);
	first->call.rule.paths = first->call.rule.except;
	first->call.rule.except = paths;
	CHECK(trial_spec_key(&spec) != key);
	key = trial_spec_key(&spec);
	spec.faults.items[1].trigger.kind = TRIGGER_AFTER_FAULT;
	CHECK(trial_spec_key(&spec) != key);
	key = trial_spec_key(&spec);
	spec.phases.items[1][0] = 'R';
	CHECK(trial_spec_key(&spec) != key);
}

static void values_of_the_wrong_type_decode_safely(void)
{
	AUTO(trial_result_free) struct trial_result result = { 0 };

	CHECK(codec_parse(
		&trial_result_codec,
		"{\"id\": [], \"verdict\": 3, \"faults\": [null, 1], \"stack\": [null, 4],"
		" \"duration\": -1e300, \"deaths\": {}, \"requests\": \"x\"}",
		&result));
	CHECK(!result.id && !result.duration_ns && !result.exits.count);
	CHECK(result.faults.count == 2 && result.stack.frames.count == 2);
	CHECK_TEXT(result.faults.items[0], "");
}

RUN_TESTS(TEST(a_spec_keeps_its_zeroes_empty_strings_and_bytes), TEST(keys_never_change),
	  TEST(a_key_depends_on_content_alone), TEST(values_of_the_wrong_type_decode_safely))
