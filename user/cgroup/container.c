#include "cgroup/container.h"

#include "base/path.h"
#include "base/process.h"
#include "base/suggest.h"
#include "cgroup/cgroup.h"

#include <unistd.h>

#define ID_LENGTH 64
#define HEX "0123456789abcdef"
#define IN_CONTAINER "sysfault runs in a container, which needs --pid=host and --cgroupns=host"

/* The kernel gives the machine's first namespaces fixed numbers. */
static bool is_in_container(void)
{
	AUTO_FREE char *processes = process_link(getpid(), "ns/pid");

	return processes && strcmp(processes, "pid:[4026531836]") != 0;
}

bool container_is_full_id(const char *text)
{
	return strlen(text) == ID_LENGTH && strspn(text, HEX) == ID_LENGTH;
}

/*
 * The id in ID, docker-ID.scope, libpod-ID or pod.slice:cri-containerd:ID; or NULL. The monitor of
 * a container has a cgroup with the same id, and is no part of it.
 */
char *container_id_of(const struct populated_cgroup *cgroup)
{
	const char *name = path_last(cgroup->path);
	size_t end = strlen(name) - (has_suffix(name, ".scope") ? strlen(".scope") : 0);

	if (end < ID_LENGTH || strstr(name, "conmon"))
		return NULL;
	const char *start = name + end - ID_LENGTH;

	if (strspn(start, HEX) != ID_LENGTH || (start > name && !strchr("-:", start[-1])))
		return NULL;
	return xstrndup(start, ID_LENGTH);
}

static bool is_cgroup_of(const struct populated_cgroup *cgroup, const struct container *container)
{
	AUTO(text_free) struct text table = { 0 };
	AUTO_FREE char *id = container_id_of(cgroup);

	if (id)
		return strcmp(id, container->id) == 0;
	/* containerd takes any word for an id, and an unrelated cgroup could have that name. */
	if (!container->pid || !has_suffix(cgroup->path, container->id) ||
	    process_read(container->pid, "cgroup", &table) < 0)
		return false;
	AUTO_FREE char *member = cgroup_membership(text_string(&table), cgroup->controller);

	return member && path_is_under(member, cgroup->path);
}

static const struct populated_cgroup *cgroup_of(const struct cgroup_scan *scan,
						const struct container *container)
{
	VEC_EACH(cgroup, &scan->cgroups)
		if (is_cgroup_of(cgroup, container))
			return cgroup;
	return NULL;
}

/* Later is better. Kubernetes keeps stopped containers under the name of the running one. */
enum fit {
	NO_FIT,
	BY_PREFIX,
	STOPPED,
	RUNNING
};

static enum fit fit(const struct cgroup_scan *scan, const struct container *container,
		    const char *typed)
{
	if (strcmp(container->id, typed) == 0 || strings_find(&container->names, typed) >= 0)
		return cgroup_of(scan, container) ? RUNNING : STOPPED;
	if (container->is_late)
		return NO_FIT;
	return container_is_full_id(container->id) && after_prefix(container->id, typed) ? BY_PREFIX
											 : NO_FIT;
}

static char *describe(const struct container *container)
{
	if (container->names.count)
		return xformat("%s (%.12s)", container->names.items[0], container->id);
	return xformat("%.*s", container_is_full_id(container->id) ? 12 : ID_LENGTH, container->id);
}

static void error_none_known(const struct containers *known, const char *what, struct error *err)
{
	AUTO_FREE char *queried = strings_join(&known->queried, " or ");
	AUTO_FREE char *errors = strings_join(&known->errors, "\n");

	error_fill(err, ESRCH, "%s is known to %s\n%s", what,
		   queried[0] ? queried : "any runtime that could be asked", errors);
}

/* The full name of a container in that Kubernetes pod or namespace, or NULL. */
static const char *name_within(const struct containers *known, const char *typed)
{
	AUTO_FREE char *prefix = xformat("%s/", typed);

	VEC_EACH(container, &known->list)
		VEC_EACH(name, &container->names)
			if (after_prefix(*name, prefix))
				return container->names.items[0];
	return NULL;
}

static void error_unknown(const struct containers *known, const char *typed, struct error *err)
{
	struct suggestion nearest = { .typed = typed };
	const char *member = name_within(known, typed);

	error_none_known(known, "no such container", err);
	if (member) {
		error_advise(err, "name a container in it, such as %s, or select by label", member);
		return;
	}
	VEC_EACH(container, &known->list)
		VEC_EACH(name, &container->names)
			suggestion_offer(&nearest, *name);
	suggestion_hint(
		&nearest,
		is_in_container()
			? IN_CONTAINER
			: "each user sees other containers, and an id works with no runtime's "
			  "help; or use --pid",
		err);
}

static const struct container *pick(const struct containers *known, const struct cgroup_scan *scan,
				    const char *typed, struct error *err)
{
	const struct container *chosen = NULL;
	AUTO(strings_free) struct strings equals = { 0 };
	enum fit best = BY_PREFIX;

	for (size_t i = 0; i < known->list.count; i++) {
		const struct container *container = &known->list.items[i];
		enum fit score = fit(scan, container, typed);

		if (score < best)
			continue;
		if (score > best)
			strings_free(&equals);
		best = score;
		chosen = container;
		strings_take(&equals, describe(container));
	}
	if (!chosen)
		error_unknown(known, typed, err);
	if (equals.count <= 1 || best == STOPPED)
		return chosen;
	AUTO_FREE char *list = strings_join(&equals, ", ");

	error_fill(err, EINVAL, "it is ambiguous: it could be %s", list);
	error_advise(err,
		     best == BY_PREFIX ? "give more of the id" : "give its full name or its id");
	return NULL;
}

static int locate(const struct container *container, const struct populated_cgroup *cgroup,
		  struct cgroup_match *out, struct error *err)
{
	AUTO_FREE char *text = describe(container);

	out->name = xstrdup(container->names.count ? container->names.items[0] : text);
	out->label = xformat("container %s", text);
	return cgroup_match_locate(out, cgroup, err);
}

int container_match(struct containers *known, const struct cgroup_scan *scan, const char *typed,
		    struct cgroup_match *out, struct error *err)
{
	VEC_EACH(cgroup, &scan->cgroups) {
		AUTO_FREE char *id = container_id_of(cgroup);

		if (id)
			containers_add(known, id);
	}
	const struct container *container = pick(known, scan, typed, err);

	if (!container)
		return -1;
	const struct populated_cgroup *found = cgroup_of(scan, container);

	if (found)
		return locate(container, found, out, err);
	error_fill(err, ESRCH, "it is not running: no process here is in a cgroup with its id");
	if (is_in_container())
		return error_hint(err, IN_CONTAINER);
	return error_hint(err, "start it; if it runs with no cgroup of its own, nothing tells it "
			       "from other processes, so name its first process with --pid");
}

int containers_match_labelled(const struct containers *known, const struct cgroup_scan *scan,
			      struct cgroup_matches *out, struct error *err)
{
	size_t stopped = 0;

	VEC_EACH(container, &known->list) {
		if (!container->has_labels || container->is_pause)
			continue;
		const struct populated_cgroup *found = cgroup_of(scan, container);

		stopped += !found;
		if (found && locate(container, found, VEC_ADD(&out->list), err) < 0)
			return -1;
	}
	if (out->list.count)
		return 0;
	if (stopped)
		error_fill(err, ESRCH, "it matches %zu container%s, but none that is running here",
			   stopped, plural(stopped));
	else
		error_none_known(known, "no container that matches", err);
	if (is_in_container())
		return error_hint(err, IN_CONTAINER);
	return error_hint(err,
			  stopped ? "start one"
				  : "each user sees other containers; `docker ps --format "
				    "'{{.Names}} {{.Labels}}'` and `crictl pods -v` show labels");
}

int container_find(const char *typed, struct cgroup_match *out, struct error *err)
{
	AUTO(cgroup_scan_free) struct cgroup_scan scan = { 0 };
	AUTO(containers_free) struct containers known = { 0 };

	if (container_is_full_id(typed))
		containers_add(&known, typed);
	else
		containers_query_runtimes(&(struct strings){ 0 }, &known);
	cgroup_scan(&scan);
	return container_match(&known, &scan, typed, out, err);
}
