#include "faults/site_fault.h"

#include "base/path.h"
#include "syscall/names.h"

/* The most frames of the C library under these calls. glibc 2.41 has two more than 2.36. */
#define FOPEN_DEPTH 6
#define FGETS_DEPTH 7

/*
 * The C library reads these for itself and does without them by design, so failing them would find
 * the same thing in every program.
 */
static const char *const its_own[] = { "/usr/lib/locale",     "/usr/share/locale",
				       "/usr/share/zoneinfo", "/etc/locale.alias",
				       "/etc/localtime",      "/etc/nsswitch.conf" };

static bool is_libc_internal(const struct site *site)
{
	const char *path = site->first.path ? site->first.path : "";

	for (size_t i = 0; i < COUNT_OF(its_own); i++)
		if (path_is_under(path, its_own[i]))
			return true;
	/* A program may also read these itself, but not from so deep in the library. */
	if (strcmp(path, "/etc/passwd") == 0 || strcmp(path, "/etc/group") == 0)
		return backtrace_libc_depth(&site->stack) >
		       (syscall_is_among(site->call, "openat") ? FOPEN_DEPTH : FGETS_DEPTH);
	return strstr(path, "/gconv/");
}

bool site_is_loader(const struct site *site)
{
	return module_is_loader(site->stack.frames.items[0].module) || is_libc_internal(site) ||
	       (site->first.traits & TRAIT_START_UP && !site->later.number);
}

void site_spare_libc(const struct site *site, struct strings *except)
{
	static const char *const shared[] = { "/etc/passwd", "/etc/group", "/usr/lib/*/gconv",
					      "/usr/lib*/gconv" };

	if (site_is_loader(site))
		return;
	for (size_t i = 0; i < COUNT_OF(its_own); i++)
		strings_add(except, its_own[i]);
	for (size_t i = 0; i < COUNT_OF(shared); i++)
		if (strcmp(or_empty(site->first.path), shared[i]) != 0)
			strings_add(except, shared[i]);
}

static char *short_text(const struct site *site, uint64_t result)
{
	return xformat("inject=%s:short=%" PRIu64, site->call->name, result / 2);
}

struct site_action realistic_action(const struct site *site, const struct site_call *sample,
				    const struct realistic_fault *fault)
{
	struct site_action action = { .repeats = fault->repeats != REPEATS_NEVER,
				      .has_realism = true,
				      .realism = fault->realism,
				      .sample = sample };

	if (!fault->error) {
		action.text = short_text(site, sample->result);
		/* A length that is small for the site's other calls would slow them to a false
		 * hang. */
		action.lasting_text = short_text(site, site->largest_result);
		return action;
	}
	action.text = xformat("inject=%s:error=%s%s%s", site->call->name, errno_name(fault->error),
			      fault->after ? ":after" : "", fault->resets ? ":reset" : "");
	action.lasting_text = fault->repeats == REPEATS_FOR_EVER ? xstrdup(action.text) : NULL;
	return action;
}

static struct site_action refused_break(const struct site_call *sample)
{
	return (struct site_action){ .kind = FAULT_CONDITION,
				     .text = xstrdup("condition=no-memory:count=1"),
				     .sample = sample };
}

struct site_action value_action(const struct site *site, const struct site_call *sample,
				const struct fault_value *value)
{
	struct realistic_fault faults[MAX_REALISTIC];
	size_t count = realism_faults(site, sample, faults);
	int error = value->kind == RESULT_ERROR ? (int)-value->result : 0;
	const char *name = site->call->name;

	if (error == ENOMEM && sample->traits & TRAIT_GROWS)
		return refused_break(sample);
	for (size_t i = 0; error && i < count; i++)
		if (faults[i].error == error && faults[i].resets)
			return realistic_action(site, sample, &faults[i]);
	char *text = error ? xformat("inject=%s:error=%s%s", name, errno_label(error).text,
				     syscall_is_among(site->call, "close") ? ":after" : "")
			   : xformat("inject=%s:retval=%" PRIu64, name, (uint64_t)value->result);

	return (struct site_action){ .text = text,
				     .lasting_text = error == EINTR ? NULL : xstrdup(text),
				     .repeats = true,
				     /* The profile shows what the rule cannot. */
				     .has_realism =
					     error == EAGAIN && sample->traits & TRAIT_BLOCKING,
				     .realism = REALISM_LIE,
				     .sample = sample };
}

void site_action_free(struct site_action *action)
{
	free(action->text);
	free(action->lasting_text);
}

struct fault site_fault(const struct profile *profile, const struct site *site,
			const struct site_action *action, uint64_t first, uint64_t last)
{
	struct text rule = { 0 };

	text_format(&rule, "%s:when=%" PRIu64, last ? action->text : action->lasting_text, first);
	if (last != first)
		text_format(&rule, last ? "..%" PRIu64 : "+", last);
	if (action->kind == FAULT_CALL)
		text_add(&rule, ":scope=all");
	if (site->fd_kind && site_needs_fd_filter(profile, site))
		text_format(&rule, ":fd=%s", fd_kind_name(site->fd_kind));
	text_add(&rule, ":site=");
	site_key_print(&site->key, &rule);

	/* Another call of the site may go to another peer. */
	bool is_sample =
		first == action->sample->number +
				 (action->kind == FAULT_CONDITION ? action->sample->filtered : 0);
	struct fault fault = {
		.kind = action->kind,
		.call = {
			.rule.text = text_take(&rule),
			.syscall = xstrdup(site->call->name),
			.path = copy_or_null(action->sample->path),
			.service = is_sample ? copy_or_null(action->sample->service) : NULL,
			.fd_kind = site->fd_kind,
			.has_realism = action->has_realism,
			.realism = action->realism,
			.last_call = last,
			.spares_loader = action->kind == FAULT_CONDITION && !site_is_loader(site),
			.unused_connection = action->sample->traits & TRAIT_UNUSED,
		},
	};

	if (action->paths)
		strings_add_all(&fault.call.rule.paths, action->paths);
	if (action->except)
		strings_add_all(&fault.call.rule.except, action->except);
	return fault;
}

struct trial_spec site_trial(const struct profile *profile, const struct site *site,
			     struct fault fault)
{
	struct trial_spec trial = { .source = xstrdup(CALL_SOURCE),
				    .workload = site->workload,
				    .has_site = true,
				    .site = site - profile->sites.items };

	*VEC_ADD(&trial.faults) = fault;
	return trial;
}
