#include "target/capture_check.h"

#include "base/suggest.h"

static int error_unknown(const char *name, const struct strings *known, struct error *err)
{
	struct suggestion nearest = { .typed = name };
	AUTO_FREE char *advice = xformat(
		"give an earlier step \"capture\", or a group (?<%s>...) in its \"expect\"", name);

	VEC_EACH(other, known)
		suggestion_offer(&nearest, *other);
	error_fill(err, EINVAL, "no step before this one captures \"%s\"", name);
	return suggestion_hint(&nearest, advice, err);
}

/* Adds what the steps capture to `known`. */
static int check_list(const struct steps *steps, struct strings *known, struct error *err)
{
	VEC_EACH(step, &steps->list) {
		VEC_EACH(name, &step->uses)
			if (strings_find(known, *name) < 0 && error_unknown(*name, known, err) < 0)
				return json_error_at(step->place, err);
		VEC_EACH(capture, &step->captures.list)
			strings_add(known, capture->name);
	}
	return 0;
}

/* For steps that only some runs have. What they capture goes to `out`, if that is not NULL. */
static int check_branch(const struct steps *steps, const struct strings *known, struct strings *out,
			struct error *err)
{
	AUTO(strings_free) struct strings own = { 0 };

	strings_add_all(&own, known);
	if (check_list(steps, &own, err) < 0)
		return -1;
	if (out)
		strings_add_all(out, &own);
	return 0;
}

/* Each start of a service is a run of its own. */
static int check_service(const struct service *service, struct error *err)
{
	AUTO(strings_free) struct strings known = { 0 };

	if (check_branch(&service->setup, &known, NULL, err) < 0 ||
	    check_list(&service->ready, &known, err) < 0)
		return -1;
	return check_list(&service->stop, &known, err);
}

int captures_check(const struct target *target, struct error *err)
{
	AUTO(strings_free) struct strings started = { 0 };
	AUTO(strings_free) struct strings served = { 0 };

	VEC_EACH(service, &target->services.list)
		if (check_service(service, err) < 0)
			return -1;
	if (check_branch(&target->prepare, &started, NULL, err) < 0 ||
	    check_list(&target->setup, &started, err) < 0 ||
	    check_branch(&target->config.check, &started, NULL, err) < 0 ||
	    check_list(&target->ready, &started, err) < 0 ||
	    check_branch(&target->config.read_back, &started, NULL, err) < 0)
		return -1;
	VEC_EACH(workload, &target->workloads)
		if (check_branch(&workload->steps, &started, &served, err) < 0)
			return -1;
	if (check_branch(&target->checks, &served, NULL, err) < 0 ||
	    check_branch(&target->stop, &served, NULL, err) < 0 ||
	    check_list(&target->after_restart, &served, err) < 0)
		return -1;
	return check_list(&target->data_check, &served, err);
}
