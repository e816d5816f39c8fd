#include "cgroup/runtimes.h"

#include "base/json_read.h"
#include "base/subprocess.h"

struct container *containers_add(struct containers *containers, const char *id)
{
	VEC_EACH(known, &containers->list)
		if (strcmp(known->id, id) == 0)
			return known;
	struct container *added = VEC_ADD(&containers->list);

	added->id = xstrdup(id);
	return added;
}

/* Lines of ID NAME[,NAME]... */
static void read_ps(const char *reply, struct containers *out)
{
	AUTO(strings_free) struct strings lines = { 0 };

	strings_split(&lines, reply, "\n");
	VEC_EACH(line, &lines) {
		size_t length = strcspn(*line, " ");
		AUTO_FREE char *id = xstrndup(*line, length);

		strings_split(&containers_add(out, id)->names, *line + length, " ,");
	}
}

/* A heading, and then lines of TASK PID STATUS. */
static void read_tasks(const char *reply, struct containers *out)
{
	AUTO(strings_free) struct strings lines = { 0 };

	strings_split(&lines, reply, "\n");
	for (size_t i = 1; i < lines.count; i++) {
		AUTO(strings_free) struct strings words = { 0 };

		strings_split(&words, lines.items[i], " \t");
		if (words.count >= 2)
			containers_add(out, words.items[0])->pid =
				(pid_t)strtol(words.items[1], NULL, 10);
	}
}

/* A Kubernetes container goes by NAME and by POD/NAME. */
static void read_cri(const char *reply, struct containers *out)
{
	AUTO_JSON struct json_object *root = json_parse_leniently(reply);
	struct json_object *list = json_child(root, "containers");

	for (size_t i = 0; i < json_count(list); i++) {
		struct json_object *item = json_at(list, i);
		const char *name = json_text(json_child(item, "metadata"), "name");
		const char *pod = json_text(json_child(item, "labels"), "io.kubernetes.pod.name");
		struct container *container = containers_add(out, json_text(item, "id"));

		strings_take(&container->names, xformat("%s/%s", pod, name));
		strings_add(&container->names, name);
	}
}

#define PS "ps", "--all", "--no-trunc", "--format", "{{.ID}} {{.Names}}"

static const struct {
	const char *argv[7];
	void (*read)(const char *reply, struct containers *out);
} runtimes[] = {
	{ { "docker", PS }, read_ps },
	{ { "podman", PS }, read_ps },
	{ { "nerdctl", PS }, read_ps },
	{ { "crictl", "ps", "--all", "--output", "json" }, read_cri },
	{ { "ctr", "--connect-timeout", "1s", "tasks", "list" }, read_tasks },
};

void containers_query_runtimes(struct containers *out)
{
	struct subprocess children[COUNT_OF(runtimes)];

	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		subprocess_start(&children[i], runtimes[i].argv);
	for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
		const char *name = runtimes[i].argv[0];

		subprocess_finish(&children[i]);
		if (children[i].error_line) {
			strings_take(&out->errors, xformat("%s: %s", name, children[i].error_line));
		} else if (children[i].pid) {
			strings_add(&out->queried, name);
			runtimes[i].read(text_string(&children[i].reply), out);
		}
		subprocess_free(&children[i]);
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
}
