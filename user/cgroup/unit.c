#include "cgroup/unit.h"

#include "base/path.h"
#include "base/subprocess.h"
#include "base/suggest.h"

static bool has_processes(const char *name)
{
	return has_suffix(name, ".service") || has_suffix(name, ".scope") ||
	       has_suffix(name, ".slice");
}

/* systemd puts "_" before a name that could be taken for one of the kernel's files. */
static const char *unit_of(const struct populated_cgroup *cgroup)
{
	const char *name = path_last(cgroup->path);

	return name + (name[0] == '_');
}

/* Only slices lie above a unit of the machine's own manager. */
static bool is_system_unit(const struct populated_cgroup *cgroup)
{
	AUTO(strings_free) struct strings parts = { 0 };

	strings_split(&parts, cgroup->path, "/");
	for (size_t i = 0; i + 1 < parts.count; i++)
		if (!has_suffix(parts.items[i], ".slice"))
			return false;
	return true;
}

/* Sets `out` to the machine's unit of that name, or else to the only one; or to NULL. */
static int pick(const struct cgroup_scan *scan, const char *name,
		const struct populated_cgroup **out, struct error *err)
{
	const struct populated_cgroup *other = NULL;

	*out = NULL;
	VEC_EACH(cgroup, &scan->cgroups) {
		if (strcmp(unit_of(cgroup), name) != 0 ||
		    (*out && (*out)->controller != cgroup->controller))
			continue;
		other = *out;
		*out = cgroup;
		if (is_system_unit(cgroup))
			return 0;
	}
	if (!other)
		return 0;
	error_fill(err, EINVAL, "it is ambiguous: there are %s and %s", other->path, (*out)->path);
	return error_hint(err, "name one with --cgroup");
}

/* sshd.service may be another name for ssh.service. */
static char *canonical_name(const char *name)
{
	const char *const argv[] = { "systemctl", "show", "--property=Id", "--value", "--",
				     name,	  NULL };
	AUTO(subprocess_free) struct subprocess child = { 0 };

	subprocess_start(&child, argv);
	subprocess_finish(&child);
	return xstrndup(text_string(&child.reply), strcspn(text_string(&child.reply), "\n"));
}

int unit_match(const struct cgroup_scan *scan, const char *typed, char **alias,
	       struct cgroup_match *out, struct error *err)
{
	AUTO_FREE char *name = xformat("%s%s", typed, has_processes(typed) ? "" : ".service");
	struct suggestion nearest = { .typed = name };
	const struct populated_cgroup *found = NULL;

	if (pick(scan, name, &found, err) < 0)
		return -1;
	if (!found && !*alias)
		*alias = canonical_name(name);
	if (!found && **alias && pick(scan, *alias, &found, err) < 0)
		return -1;
	if (found) {
		out->name = xstrdup(unit_of(found));
		out->label = xformat("unit %s", out->name);
		return cgroup_match_locate(out, found, err);
	}
	VEC_EACH(cgroup, &scan->cgroups)
		if (has_processes(cgroup->path))
			suggestion_offer(&nearest, unit_of(cgroup));
	error_fill(err, ESRCH, "no unit of that name is running");
	return suggestion_hint(&nearest, "`systemctl status` lists the ones that are", err);
}

int unit_find(const char *typed, struct cgroup_match *out, struct error *err)
{
	AUTO(cgroup_scan_free) struct cgroup_scan scan = { 0 };
	AUTO_FREE char *alias = NULL;

	cgroup_scan(&scan);
	return unit_match(&scan, typed, &alias, out, err);
}
