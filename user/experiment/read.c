#include "experiment/read.h"

#include "base/clock.h"
#include "base/document.h"
#include "base/duration.h"
#include "base/number.h"
#include "experiment/read_fault.h"
#include "experiment/read_probe.h"
#include "experiment/read_values.h"

#include <inttypes.h>

#define EXPERIMENT_FORMAT "sysfault-experiment"
#define EXPERIMENT_VERSION 1
#define MAX_PHASE (7 * 24 * 3600 * SECOND)

struct names {
	struct strings targets, probes, phases;
};

static void names_free(struct names *names)
{
	strings_free(&names->targets);
	strings_free(&names->probes);
	strings_free(&names->phases);
}

static int read_pids(struct json_cursor cursor, struct pids *out, struct error *err)
{
	size_t count = json_length(cursor);

	for (size_t i = 0; !i || i < count; i++) {
		struct json_cursor item = count ? json_item(cursor, i) : cursor;
		uint64_t pid = 0;

		if (json_require(item, err) < 0 || json_get_u64(item, 1, INT32_MAX, &pid, err) < 0)
			return -1;
		if (!pids_have(out, (pid_t)pid))
			*VEC_ADD(&out->list) = (pid_t)pid;
		pids_sort(out);
	}
	return 0;
}

static int read_selector(struct json_cursor cursor, struct attach_selector *out, struct error *err)
{
	static const char *const keys[] = { "container", "label", "service", "unit",
					    "cgroup",	 "pid",	  NULL };
	const char **const texts[] = { &out->container, &out->label, &out->service, &out->unit,
				       &out->cgroup };
	size_t choice = 0;

	if (json_expect_keys(cursor, keys, err) < 0 || read_choice(cursor, keys, &choice, err) < 0)
		return -1;
	struct json_cursor value = json_member(cursor, keys[choice]);

	if (choice >= COUNT_OF(texts))
		return read_pids(value, &out->pids, err);
	if (json_get_string(value, texts[choice], err) < 0)
		return -1;
	if (!**texts[choice])
		return refuse_at(value, "name the target", err, "it is empty");
	return attach_selector_check(out, err) < 0 ? json_error_at(value, err) : 0;
}

static int read_targets(struct json_cursor cursor, struct names *names,
			struct experiment *experiment, struct error *err)
{
	if (json_expect(cursor, json_type_object, err) < 0)
		return -1;
	if (!cursor.value)
		return 0;
	if (json_object_object_length(cursor.value) > EXPERIMENT_MAX_TARGETS)
		return refuse_at(cursor, "select several containers with one label", err,
				 "there are more than %d targets", EXPERIMENT_MAX_TARGETS);
	json_object_object_foreach(cursor.value, name, unused) {
		struct experiment_target *target = VEC_ADD(&experiment->targets);

		(void)unused;
		target->name = name;
		target->place = json_member(cursor, name);
		strings_add(&names->targets, name);
		if (read_selector(target->place, &target->selector, err) < 0)
			return -1;
	}
	return 0;
}

/* may_fail or must_fail. */
static int read_failing(struct json_cursor cursor, bool must, const struct names *names,
			struct experiment_phase *phase, struct error *err)
{
	AUTO(strings_free) struct strings failing = { 0 };

	if (json_get_strings(cursor, &failing, err) < 0)
		return -1;
	VEC_EACH(name, &failing) {
		size_t probe = 0;

		if (find_name(cursor, *name, &names->probes, "probe", &probe, err) < 0)
			return -1;
		phase->expectations.items[probe].may_fail = true;
		phase->expectations.items[probe].must_fail |= must;
	}
	return 0;
}

static int read_phase_thresholds(struct json_cursor cursor, const struct names *names,
				 struct experiment_phase *phase, struct error *err)
{
	static const char *const keys[] = { "max_errors", "p50", "p95", "p99", NULL };

	if (json_expect(cursor, json_type_object, err) < 0)
		return -1;
	if (!cursor.value)
		return 0;
	json_object_object_foreach(cursor.value, name, unused) {
		struct json_cursor item = json_member(cursor, name);
		size_t probe = 0;

		(void)unused;
		if (find_name(item, name, &names->probes, "probe", &probe, err) < 0 ||
		    json_expect_keys(item, keys, err) < 0 ||
		    read_thresholds(item, &phase->expectations.items[probe].thresholds, err) < 0)
			return -1;
		if (phase->expectations.items[probe].may_fail && !phase->recover_within_ns)
			return refuse_at(item, "take it out of may_fail and must_fail", err,
					 "a probe that may fail is not held to thresholds");
	}
	return 0;
}

static int read_faults(struct json_cursor cursor, const struct names *names,
		       struct experiment_phase *phase, struct error *err)
{
	if (json_expect(cursor, json_type_array, err) < 0 ||
	    (json_length(cursor) && read_list(cursor, PHASE_MAX_FAULTS, err) < 0))
		return -1;
	for (size_t i = 0; i < json_length(cursor); i++)
		if (read_fault(json_item(cursor, i), &names->targets, phase, err) < 0)
			return -1;
	return 0;
}

static int read_phase(struct json_cursor cursor, struct names *names, struct experiment *experiment,
		      struct error *err)
{
	static const char *const keys[] = { "name",	 "for",	       "faults",	 "may_fail",
					    "must_fail", "thresholds", "recover_within", NULL };
	struct experiment_phase *phase = VEC_ADD(&experiment->phases);
	struct json_cursor length = json_member(cursor, "for");
	struct json_cursor recovery = json_member(cursor, "recover_within");

	VEC_EACH(target, &experiment->targets)
		*VEC_ADD(&phase->rules) = (struct ruleset){ .seed = experiment->seed };
	VEC_EACH(probe, &experiment->probes)
		VEC_ADD(&phase->expectations)->thresholds = probe->thresholds;
	if (json_require(cursor, err) < 0 || json_expect_keys(cursor, keys, err) < 0 ||
	    read_new_name(json_member(cursor, "name"), &names->phases, &phase->name, err) < 0 ||
	    json_require(length, err) < 0 ||
	    read_time(length, MILLISECOND, MAX_PHASE, &phase->duration_ns, err) < 0 ||
	    read_time(recovery, MILLISECOND, MAX_PHASE, &phase->recover_within_ns, err) < 0 ||
	    read_faults(json_member(cursor, "faults"), names, phase, err) < 0 ||
	    read_failing(json_member(cursor, "may_fail"), false, names, phase, err) < 0 ||
	    read_failing(json_member(cursor, "must_fail"), true, names, phase, err) < 0 ||
	    read_phase_thresholds(json_member(cursor, "thresholds"), names, phase, err) < 0)
		return -1;
	if (phase->recover_within_ns >= phase->duration_ns)
		return refuse_at(recovery, "make the phase longer than that", err,
				 "the phase ends after %s, before the probes could show a recovery",
				 duration_label(phase->duration_ns).text);
	return 0;
}

static int check_attempts(struct json_cursor probes, const struct experiment *experiment,
			  struct error *err)
{
	uint64_t attempts = 0;

	VEC_EACH(phase, &experiment->phases)
		VEC_EACH(probe, &experiment->probes)
			attempts += 1 + phase->duration_ns / probe->every_ns;
	if (attempts <= EXPERIMENT_MAX_ATTEMPTS)
		return 0;
	return refuse_at(probes, "lengthen \"every\", or shorten the phases", err,
			 "they would make %" PRIu64 " attempts, more than the limit of %d",
			 attempts, EXPERIMENT_MAX_ATTEMPTS);
}

int experiment_decode(struct experiment *out, struct error *err)
{
	static const char *const keys[] = { "format",  "version", "$schema", "name", "seed",
					    "targets", "probes",  "phases",  NULL };
	AUTO(names_free) struct names names = { 0 };
	struct json_cursor root = json_root(out->document);
	struct json_cursor probes = json_member(root, "probes"),
			   phases = json_member(root, "phases");

	if (json_expect_format(root, EXPERIMENT_FORMAT, EXPERIMENT_VERSION, err) < 0 ||
	    json_expect_keys(root, keys, err) < 0 ||
	    json_get_string(json_member(root, "name"), &out->name, err) < 0 ||
	    json_get_u64(json_member(root, "seed"), 0, UINT64_MAX, &out->seed, err) < 0 ||
	    read_targets(json_member(root, "targets"), &names, out, err) < 0 ||
	    read_list(probes, EXPERIMENT_MAX_PROBES, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(probes); i++)
		if (read_probe(json_item(probes, i), &names.probes, VEC_ADD(&out->probes), err) < 0)
			return -1;
	if (read_list(phases, EXPERIMENT_MAX_PHASES, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(phases); i++)
		if (read_phase(json_item(phases, i), &names, out, err) < 0)
			return -1;
	return check_attempts(probes, out, err);
}

int experiment_read(const char *path, struct experiment *out, struct error *err)
{
	out->path = path;
	if (document_read_file(path, &out->document, err) < 0)
		return -1;
	return experiment_decode(out, err) < 0 ? error_wrap(err, "%s", path) : 0;
}
