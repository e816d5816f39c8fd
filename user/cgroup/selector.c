#include "cgroup/selector.h"

#include "base/text.h"

#define LABEL_FORM "give KEY=VALUE or KEY, or several with commas between"

static int check_label(const char *label, struct error *err)
{
	size_t key = strcspn(label, "=");

	if (!key) {
		error_fill(err, EINVAL, "a label has no key");
		return error_hint(err, LABEL_FORM);
	}
	/* Podman takes * for a wildcard, and kubectl's != and == would silently match nothing. */
	if (strcspn(label, "!*\" \t\n") < key || (label[key] && label[key + 1] == '=')) {
		error_fill(err, EINVAL, "\"%s\" is not a plain label", label);
		return error_hint(err, LABEL_FORM "; there are no other operators");
	}
	/* Podman would match any value, and Docker only an empty one. */
	if (label[key] && !label[key + 1]) {
		error_fill(err, EINVAL, "\"%s\" has no value", label);
		return error_hint(err, "give the key alone to match any value");
	}
	return 0;
}

static int check_labels(const char *labels, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(labels);

	for (char *rest = copy, *label = NULL; (label = strsep(&rest, ","));)
		if (check_label(label, err) < 0)
			return -1;
	return 0;
}

static int check_service(const char *service, struct error *err)
{
	const char *slash = strchr(service, '/'), *name = slash ? slash + 1 : service;

	if (slash != service && *name && !strchr(name, '/') && !strpbrk(service, ",\" "))
		return 0;
	error_fill(err, EINVAL, "\"%s\" is not the name of a service", service);
	return error_hint(err, "give NAME or PROJECT/NAME");
}

int attach_selector_check(const struct attach_selector *selector, struct error *err)
{
	if (selector->label)
		return check_labels(selector->label, err);
	return selector->service ? check_service(selector->service, err) : 0;
}

void attach_selector_labels(const struct attach_selector *selector, struct strings *out)
{
	const char *service = selector->service;

	if (selector->label)
		strings_split(out, selector->label, ",");
	if (!service)
		return;
	const char *slash = strchr(service, '/');

	/* podman-compose sets Docker's labels too. */
	strings_take(out, xformat("com.docker.compose.service=%s", slash ? slash + 1 : service));
	if (slash)
		strings_take(out, xformat("com.docker.compose.project=%.*s", (int)(slash - service),
					  service));
}

char *attach_selector_text(const struct attach_selector *selector)
{
	struct text text = { 0 };

	if (selector->cgroup)
		return xformat("cgroup %s", selector->cgroup);
	if (selector->container)
		return xformat("container %s", selector->container);
	if (selector->unit)
		return xformat("unit %s", selector->unit);
	if (selector->label)
		return xformat("label %s", selector->label);
	if (selector->service)
		return xformat("service %s", selector->service);
	text_add(&text, selector->pids.list.count == 1 ? "process" : "processes");
	VEC_EACH(pid, &selector->pids.list)
		text_format(&text, "%c%d", pid == selector->pids.list.items ? ' ' : ',', *pid);
	return text_take(&text);
}
