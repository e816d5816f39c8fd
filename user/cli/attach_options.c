#include "cli/attach_options.h"

#include "base/clock.h"
#include "base/number.h"
#include "cli/engine_summary.h"
#include "cli/message.h"

/* As in strace, so that "$(pidof NAME)" works. */
static int add_pids(void *field, const char *value, struct error *err)
{
	AUTO(strings_free) struct strings words = { 0 };
	struct pids *pids = field;

	strings_split(&words, value, ", \t\n");
	VEC_EACH(word, &words) {
		uint64_t pid = 0;

		if (parse_decimal(*word, 1, INT32_MAX, &pid, err) < 0)
			return -1;
		if (!pids_have(pids, (pid_t)pid))
			*VEC_ADD(&pids->list) = (pid_t)pid;
		pids_sort(pids);
	}
	return words.count ? 0 : error_set(err, "\"%s\" holds no pid", value);
}

#define AT(member) offsetof(struct attach_where, selector.member)

const struct option_row where_option_rows[] = {
	{ 0, "container", "ID|NAME", option_text, AT(container),
	  "A container of Docker, Podman, containerd or CRI-O, by its name, its id or the start of "
	  "its id." },
	{ 0, "label", "KEY[=VALUE]", option_text, AT(label),
	  "Every container that has the label, or whose Kubernetes pod has it. Several labels, "
	  "with "
	  "commas between, must all match." },
	{ 0, "service", "[PROJECT/]NAME", option_text, AT(service),
	  "Every container of a Compose service." },
	{ 0, "unit", "NAME", option_text, AT(unit), "A systemd service, scope or slice." },
	{ 0, "cgroup", "PATH", option_text, AT(cgroup),
	  "A cgroup and all below it: its directory, or its path as /proc/PID/cgroup shows it." },
	{ 'p', "pid", "PID", add_pids, AT(pids),
	  "A process and its descendants. A container's first process stands for the container. "
	  "May be repeated, or be a list with commas or blanks between." },
	{ 0, "attach", "PID", add_pids, AT(pids), "strace's name for --pid. May be repeated." },
	{ 0, "follow", NULL, option_flag, offsetof(struct attach_where, follows),
	  "Attach again after each restart, and to each new match, until --duration or Ctrl-C." },
	{ 0 },
};

int selector_count(const struct attach_selector *selector)
{
	return !!selector->cgroup + !!selector->container + !!selector->unit + !!selector->label +
	       !!selector->service + !!selector->pids.list.count;
}

int attach_where_check(const struct attach_where *where, struct error *err)
{
	const struct attach_selector *selector = &where->selector;

	if (where->follows && (selector->pids.list.count || !selector_count(selector))) {
		error_fill(err, EINVAL, "--follow needs a target that keeps its name in a restart");
		return error_hint(err, "use --container, --label, --service, --unit or --cgroup");
	}
	if (attach_selector_check(selector, err) < 0)
		return error_wrap(err, selector->label ? "--label" : "--service");
	return 0;
}

bool attach_where_is_many(const struct attach_where *where)
{
	return where->follows || where->selector.label || where->selector.service;
}

int attach_find_target(const struct attach_where *where, struct ruleset *rules,
		       struct attach_target *out, struct error *err)
{
	if ((where->worker ? attach_instance_open(where->worker->instance, out, err)
			   : attach_target_find(&where->selector, out, err)) < 0)
		return -1;
	return attach_resolve_paths(out, rules, err);
}

int attach_get_ready(const struct attach_where *where, struct attachment *attachment, bool quiet,
		     struct error *err)
{
	const struct session *session = &attachment->session;
	bool speaks = !where->worker || where->worker->is_first;

	if (speaks && !quiet)
		engine_summary_announce(session);
	if (speaks && engine_is_tracer(session->engine))
		message("warning: ptrace stops the target twice at every system call, whether a "
			"rule names it or not; a busy server will be several times slower");
	return where->worker ? follow_worker_await_start(where->worker, attachment, err) : 0;
}

void attach_arm_and_report(const struct attach_where *where, struct attachment *attachment)
{
	AUTO(pids_free) struct pids pids = { 0 };
	size_t rules = attachment->rules->rules.count;

	if (where->worker) {
		follow_worker_arm(where->worker, attachment);
		return;
	}
	attach_target_processes(&attachment->target, -1, &pids);
	size_t count = pids.list.count + pids.unseen;

	attach_arm(attachment);
	if (rules)
		message("armed: %zu rule%s on %s, %zu process%s", rules, plural(rules),
			attachment->target.label, count, count == 1 ? "" : "es");
	else
		message("armed with no rules: observing %s, %zu process%s",
			attachment->target.label, count, count == 1 ? "" : "es");
}

enum attach_end attach_wait_and_report(const struct attach_where *where,
				       struct attachment *attachment, uint64_t duration)
{
	uint64_t deadline = duration ? clock_now() + duration : NEVER;
	const char *label = attachment->target.label;
	enum attach_end end;

	if (where->worker)
		return follow_worker_wait(where->worker, attachment);
	while ((end = attach_wait(attachment, deadline)) == END_EMPTY)
		message("every process of %s has exited or left; any that joins it is a target",
			label);
	if (end == END_EXITED)
		message("%s has exited; if it is started again, the new one gets no faults", label);
	if (end == END_RECREATED)
		message("%s has exited and was recreated; the new one gets no faults", label);
	return end;
}

void attach_warn(const struct attach_where *where, const struct attachment *attachment)
{
	if (where->worker)
		engine_summary_warn_of_losses(attachment->session.engine, attachment->rules);
	else
		engine_summary_warn(attachment->session.engine, attachment->rules);
}
