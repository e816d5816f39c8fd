#include "cgroup/runtimes.h"

#include "base/json_read.h"
#include "base/subprocess.h"

#define POD_NAME "io.kubernetes.pod.name"
#define POD_NAMESPACE "io.kubernetes.pod.namespace"

/* One runtime's program, with the replies to its commands. */
struct query {
	const struct strings *labels;
	struct subprocess main;
	struct subprocess for_labels; /* if the main command does not tell them */
};

struct container *containers_add(struct containers *containers, const char *id)
{
	VEC_EACH(known, &containers->list)
		if (strcmp(known->id, id) == 0)
			return known;
	struct container *added = VEC_ADD(&containers->list);

	added->id = xstrdup(id);
	added->is_late = containers->adds_late;
	return added;
}

/* Two runtimes may each have names for a container, but it may also have been renamed. */
static struct strings *names_of(struct container *container)
{
	if (container->is_stale)
		strings_free(&container->names);
	container->is_stale = false;
	return &container->names;
}

/* `details` is a template that tells a pause container from others. */
static void start_ps(const char *program, const char *details, struct query *query)
{
	AUTO(strings_free) struct strings argv = { 0 };

	strings_add(&argv, program);
	strings_split(&argv, "ps --all --no-trunc --format", " ");
	strings_take(&argv, xformat("{{.ID}} {{.Names}}%s", query->labels->count ? details : ""));
	VEC_EACH(label, query->labels)
		strings_take(&argv, xformat("--filter=label=%s", *label));
	subprocess_start(&query->main, (const char *const *)argv.items);
}

static void start_docker(const char *program, struct query *query)
{
	start_ps(program, " {{json .Labels}}", query);
}

static void start_podman(const char *program, struct query *query)
{
	start_ps(program, " {{.IsInfra}}", query);
}

static bool tell_of_pause(const char *details)
{
	return strcmp(details, "true") == 0 ||
	       strstr(details, "io.kubernetes.docker.type=podsandbox") ||
	       strstr(details, "io.cri-containerd.kind=sandbox");
}

/* Lines of ID NAME[,NAME]... [DETAILS] */
static void read_ps(const struct query *query, struct containers *out)
{
	AUTO(strings_free) struct strings lines = { 0 };

	strings_split(&lines, text_string(&query->main.reply), "\n");
	VEC_EACH(line, &lines) {
		char *rest = *line;
		struct container *container = containers_add(out, strsep(&rest, " "));
		const char *names = strsep(&rest, " ");

		strings_split(names_of(container), names ? names : "", ",");
		container->has_labels = true;
		container->is_pause |= rest && tell_of_pause(rest);
	}
}

/* As a string of Go. */
static void add_quoted(struct text *out, const char *bytes, size_t length)
{
	text_add(out, "\"");
	for (size_t i = 0; i < length; i++)
		text_format(out, "%s%c", strchr("\"\\", bytes[i]) ? "\\" : "", bytes[i]);
	text_add(out, "\"");
}

static void start_ctr(const char *program, struct query *query)
{
	AUTO(text_free) struct text filter = { 0 };

	subprocess_start(&query->main, (const char *const[]){ program, "--connect-timeout", "1s",
							      "tasks", "list", NULL });
	if (!query->labels->count)
		return;
	text_add(&filter, "labels.\"io.cri-containerd.kind\"!=sandbox");
	VEC_EACH(label, query->labels) {
		const char *equals = strchrnul(*label, '=');

		text_add(&filter, ",labels.");
		add_quoted(&filter, *label, (size_t)(equals - *label));
		if (*equals) {
			text_add(&filter, "==");
			add_quoted(&filter, equals + 1, strlen(equals + 1));
		}
	}
	subprocess_start(&query->for_labels,
			 (const char *const[]){ program, "--connect-timeout", "1s", "containers",
						"list", "--quiet", text_string(&filter), NULL });
}

/* A heading, and then lines of TASK PID STATUS. The second command lists ids. */
static void read_ctr(const struct query *query, struct containers *out)
{
	AUTO(strings_free) struct strings lines = { 0 }, labelled = { 0 };

	strings_split(&lines, text_string(&query->main.reply), "\n");
	strings_split(&labelled, text_string(&query->for_labels.reply), "\n");
	for (size_t i = 1; i < lines.count; i++) {
		AUTO(strings_free) struct strings words = { 0 };

		strings_split(&words, lines.items[i], " \t");
		if (words.count < 2)
			continue;
		struct container *container = containers_add(out, words.items[0]);

		container->pid = (pid_t)strtol(words.items[1], NULL, 10);
		container->has_labels |= strings_find(&labelled, container->id) >= 0;
	}
}

static void start_cri(const char *program, struct query *query)
{
	subprocess_start(&query->main,
			 (const char *const[]){ program, "ps", "--all", "--output", "json", NULL });
	if (query->labels->count)
		subprocess_start(
			&query->for_labels,
			(const char *const[]){ program, "pods", "--output", "json", NULL });
}

static bool has_label(struct json_object *item, const char *label)
{
	const char *equals = strchrnul(label, '=');
	AUTO_FREE char *key = xstrndup(label, (size_t)(equals - label));
	struct json_object *labels = json_child(item, "labels");

	return json_child(labels, key) &&
	       (!*equals || strcmp(json_text(labels, key), equals + 1) == 0);
}

static struct json_object *pod_of(struct json_object *container, struct json_object *pods)
{
	for (size_t i = 0; i < json_count(pods); i++)
		if (strcmp(json_text(json_at(pods, i), "id"),
			   json_text(container, "podSandboxId")) == 0)
			return json_at(pods, i);
	return NULL;
}

/* A Kubernetes container goes by NAMESPACE/POD/NAME, POD/NAME and NAME. */
static void name_cri_container(struct json_object *item, struct strings *names)
{
	const char *name = json_text(json_child(item, "metadata"), "name");
	const char *pod = json_text(json_child(item, "labels"), POD_NAME);
	const char *space = json_text(json_child(item, "labels"), POD_NAMESPACE);

	if (*pod && *space)
		strings_take(names, xformat("%s/%s/%s", space, pod, name));
	if (*pod)
		strings_take(names, xformat("%s/%s", pod, name));
	strings_add(names, name);
}

/* CRI lists no pause container. A container has the labels of its pod as well as its own. */
static void read_cri(const struct query *query, struct containers *out)
{
	AUTO_JSON struct json_object *root = json_parse_leniently(text_string(&query->main.reply));
	AUTO_JSON struct json_object *pods =
		json_parse_leniently(text_string(&query->for_labels.reply));
	struct json_object *list = json_child(root, "containers");

	for (size_t i = 0; i < json_count(list); i++) {
		struct json_object *item = json_at(list, i);
		struct json_object *pod = pod_of(item, json_child(pods, "items"));
		struct container *container = containers_add(out, json_text(item, "id"));
		bool has_all = true;

		name_cri_container(item, names_of(container));
		VEC_EACH(label, query->labels)
			has_all &= has_label(item, *label) || has_label(pod, *label);
		container->has_labels |= has_all;
	}
}

static const struct {
	const char *program;
	void (*start)(const char *program, struct query *query);
	void (*read)(const struct query *query, struct containers *out);
} runtimes[] = {
	{ "docker", start_docker, read_ps },  { "podman", start_podman, read_ps },
	{ "nerdctl", start_docker, read_ps }, { "crictl", start_cri, read_cri },
	{ "ctr", start_ctr, read_ctr },
};

void containers_query_runtimes(const struct strings *labels, struct containers *out)
{
	struct query queries[COUNT_OF(runtimes)] = { 0 };

	strings_free(&out->queried);
	strings_free(&out->errors);
	strings_free(&out->failed);
	VEC_EACH(container, &out->list)
		container->is_stale = true;
	for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
		queries[i].labels = labels;
		if (strings_find(&out->skipped, runtimes[i].program) < 0)
			runtimes[i].start(runtimes[i].program, &queries[i]);
	}
	for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
		const char *name = runtimes[i].program;
		struct query *query = &queries[i];

		subprocess_finish(&query->main);
		subprocess_finish(&query->for_labels);

		const char *error = query->main.error_line ? query->main.error_line
							   : query->for_labels.error_line;

		if (error) {
			strings_add(&out->failed, name);
			strings_take(&out->errors, xformat("%s: %s", name, error));
		} else if (query->main.pid) {
			strings_add(&out->queried, name);
			runtimes[i].read(query, out);
		}
		subprocess_free(&query->main);
		subprocess_free(&query->for_labels);
	}
}

void containers_free(struct containers *containers)
{
	VEC_EACH(container, &containers->list) {
		free(container->id);
		strings_free(&container->names);
	}
	VEC_FREE(&containers->list);
	strings_free(&containers->queried);
	strings_free(&containers->errors);
	strings_free(&containers->skipped);
	strings_free(&containers->failed);
}
