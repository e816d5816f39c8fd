#include "cgroup/container.h"

#include "base/path.h"
#include "base/process.h"
#include "base/suggest.h"
#include "cgroup/cgroup.h"
#include "cgroup/runtimes.h"

#define ID_LENGTH 64
#define HEX "0123456789abcdef"

static bool is_full_id(const char *text)
{
	return strlen(text) == ID_LENGTH && strspn(text, HEX) == ID_LENGTH;
}

/*
 * The id in ID, docker-ID.scope, libpod-ID or pod.slice:cri-containerd:ID; or NULL. The monitor of
 * a container has a cgroup with the same id, and is no part of it.
 */
static char *id_of(const struct inhabited *cgroup)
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

static bool is_home_of(const struct inhabited *cgroup, const struct container *container)
{
	AUTO(text_free) struct text table = { 0 };
	AUTO_FREE char *id = id_of(cgroup);

	if (id)
		return strcmp(id, container->id) == 0;
	/* containerd takes any word for an id, and an unrelated cgroup could have that name. */
	if (!container->pid || !has_suffix(cgroup->path, container->id) ||
	    process_read(container->pid, "cgroup", &table) < 0)
		return false;
	AUTO_FREE char *member = cgroup_membership(text_string(&table), cgroup->controller);

	return member && path_is_under(member, cgroup->path);
}

static const struct inhabited *home_of(const struct cgroup_census *census,
				       const struct container *container)
{
	VEC_EACH(cgroup, &census->cgroups)
		if (is_home_of(cgroup, container))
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

static enum fit fit(const struct cgroup_census *census, const struct container *container,
		    const char *typed)
{
	if (strcmp(container->id, typed) == 0 || strings_find(&container->names, typed) >= 0)
		return home_of(census, container) ? RUNNING : STOPPED;
	return is_full_id(container->id) && after_prefix(container->id, typed) ? BY_PREFIX : NO_FIT;
}

static char *describe(const struct container *container)
{
	if (container->names.count)
		return xformat("%s (%.12s)", container->names.items[0], container->id);
	return xformat("%.*s", is_full_id(container->id) ? 12 : ID_LENGTH, container->id);
}

static void refuse_unknown(const struct containers *known, const char *typed, struct error *err)
{
	AUTO_FREE char *asked = strings_join(&known->asked, " or ");
	AUTO_FREE char *complaints = strings_join(&known->complaints, "\n");
	struct suggestion nearest = { .typed = typed };

	VEC_EACH(container, &known->list)
		VEC_EACH(name, &container->names)
			suggestion_offer(&nearest, *name);
	error_fill(err, ESRCH, "no such container is known to %s\n%s",
		   asked[0] ? asked : "any runtime that could be asked", complaints);
	suggestion_hint(&nearest,
			"each user sees other containers, and an id works with no runtime's "
			"help; or use --pid",
			err);
}

static const struct container *pick(const struct containers *known,
				    const struct cgroup_census *census, const char *typed,
				    struct error *err)
{
	const struct container *chosen = NULL;
	AUTO(strings_free) struct strings equals = { 0 };
	enum fit best = BY_PREFIX;

	for (size_t i = 0; i < known->list.count; i++) {
		const struct container *container = &known->list.items[i];
		enum fit score = fit(census, container, typed);

		if (score < best)
			continue;
		if (score > best)
			strings_free(&equals);
		best = score;
		chosen = container;
		strings_take(&equals, describe(container));
	}
	if (!chosen)
		refuse_unknown(known, typed, err);
	if (equals.count <= 1 || best == STOPPED)
		return chosen;
	AUTO_FREE char *list = strings_join(&equals, ", ");

	error_fill(err, EINVAL, "it is ambiguous: it could be %s", list);
	error_advise(err, "give more of the id");
	return NULL;
}

int container_find(const char *typed, struct sighting *out, struct error *err)
{
	AUTO(cgroup_census_free) struct cgroup_census census = { 0 };
	AUTO(containers_free) struct containers known = { 0 };

	if (is_full_id(typed))
		containers_add(&known, typed);
	else
		containers_ask_runtimes(&known);
	cgroup_census_take(&census);
	VEC_EACH(cgroup, &census.cgroups) {
		AUTO_FREE char *id = id_of(cgroup);

		if (id)
			containers_add(&known, id);
	}
	const struct container *container = pick(&known, &census, typed, err);

	if (!container)
		return -1;
	const struct inhabited *home = home_of(&census, container);
	AUTO_FREE char *name = describe(container);

	out->label = xformat("container %s", name);
	if (home)
		return sighting_locate(out, home, err);
	error_fill(err, ESRCH, "it is not running: no process here is in a cgroup with its id");
	return error_hint(err, "start it; if it runs with no cgroup of its own, nothing tells it "
			       "from other processes, so name its first process with --pid");
}
