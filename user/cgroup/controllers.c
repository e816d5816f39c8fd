#include "cgroup/controllers.h"

#include "base/file.h"
#include "base/path.h"
#include "cgroup/cgroup.h"

#include <sys/stat.h>
#include <unistd.h>

#define SUBTREE "cgroup.subtree_control"

static struct strings words_of(const char *directory, const char *file)
{
	AUTO_FREE char *path = path_join(directory, file);
	AUTO(text_free) struct text text = { 0 };
	struct strings words = { 0 };

	file_read_at(AT_FDCWD, path, &text);
	strings_split(&words, text_string(&text), " \n");
	return words;
}

static struct strings not_listed(const struct strings *names, const char *directory,
				 const char *file)
{
	AUTO(strings_free) struct strings listed = words_of(directory, file);
	struct strings absent = { 0 };

	VEC_EACH(name, names)
		if (strings_find(&listed, *name) < 0)
			strings_add(&absent, *name);
	return absent;
}

static bool allows(const char *directory, const char *file, int mode)
{
	AUTO_FREE char *path = path_join(directory, file);

	return faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
}

/* This cgroup and those above it, as far as they are mounted. */
static struct strings ancestry(const char *own)
{
	struct strings chain = { 0 };

	strings_add(&chain, own);
	while (strcmp(chain.items[chain.count - 1], "/") != 0 &&
	       allows(chain.items[chain.count - 1], "../" SUBTREE, F_OK))
		strings_take(&chain, path_join(chain.items[chain.count - 1], ".."));
	return chain;
}

static bool try_home(const char *directory, const char *name, struct controller_home *home)
{
	AUTO(strings_free)
	struct strings absent = not_listed(&home->wanted, directory, "cgroup.controllers");

	if (absent.count || !allows(directory, ".", W_OK) ||
	    !allows(directory, "cgroup.procs", W_OK))
		return false;
	/* The root cgroup has no type, and may both hold processes and enable controllers. */
	if (allows(directory, "cgroup.type", F_OK)) {
		AUTO(strings_free) struct strings pids = words_of(directory, "cgroup.procs");

		if (pids.count > 1 || (pids.count && strtol(pids.items[0], NULL, 10) != getpid()))
			return false;
		home->leaf = pids.count ? xformat("%s/%s-main", directory, name) : NULL;
	}
	home->directory = xstrdup(directory);
	home->missing = not_listed(&home->wanted, directory, SUBTREE);
	return true;
}

bool controller_home_find(const char *own, const char *name, struct controller_home *out)
{
	AUTO(strings_free) struct strings chain = ancestry(own);
	AUTO(strings_free)
	struct strings all = words_of(chain.items[chain.count - 1], "cgroup.controllers");

	VEC_EACH(controller, &all)
		if (strcmp(*controller, "memory") == 0 || strcmp(*controller, "pids") == 0)
			strings_add(&out->wanted, *controller);
	for (size_t i = 0; out->wanted.count && i < chain.count; i++) {
		if (try_home(chain.items[i], name, out)) {
			out->branch = i ? xstrdup(chain.items[i - 1]) : NULL;
			return true;
		}
	}
	strings_free(&out->wanted);
	return false;
}

static int switch_controllers(int directory, char sign, const struct strings *names)
{
	AUTO(text_free) struct text request = { 0 };

	VEC_EACH(name, names)
		text_format(&request, "%c%s ", sign, *name);
	return names->count ? file_write_at(directory, SUBTREE, request.bytes) : 0;
}

static int move_process(const char *directory, pid_t pid)
{
	AUTO_FREE char *path = path_join(directory, "cgroup.procs");
	AUTO_FREE char *number = xformat("%d", pid);

	return file_write_at(AT_FDCWD, path, number);
}

/* A cgroup beside sysfault's own would otherwise be free of them. */
static void copy_limits(const char *from, int to)
{
	static const char *const files[] = { "memory.max", "memory.high", "pids.max",
					     "cpu.max",	   "cpuset.cpus", "cpuset.mems" };

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		AUTO_FREE char *path = path_join(from, files[i]);
		AUTO(text_free) struct text value = { 0 };

		if (file_read_at(AT_FDCWD, path, &value) == 0)
			file_write_at(to, files[i], text_string(&value));
	}
}

int controller_home_enable(const struct controller_home *home, int child, pid_t janitor)
{
	if (!home->directory)
		return 0;
	AUTO_FD int directory = open(home->directory, O_PATH | O_CLOEXEC);

	if (home->leaf && (mkdir(home->leaf, 0755) < 0 || move_process(home->leaf, janitor) < 0 ||
			   move_process(home->leaf, getpid()) < 0))
		return -1;
	if (switch_controllers(directory, '+', &home->missing) < 0)
		return -1;
	if (home->branch)
		copy_limits(home->branch, child);
	return switch_controllers(child, '+', &home->wanted);
}

static bool has_limit(const char *directory, const char *file)
{
	AUTO(strings_free) struct strings value = words_of(directory, file);

	return value.count && strcmp(value.items[0], "max") != 0;
}

/* Disabling a controller would lift a limit that someone else has set meanwhile. */
static bool is_used_by_others(const char *directory, const char *controller)
{
	AUTO(strings_free) struct strings names = { 0 };
	AUTO_FREE char *file = xformat("%s.max", controller);

	dir_list(AT_FDCWD, directory, &names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *child = path_join(directory, *name);

		if (has_limit(child, file))
			return true;
	}
	return false;
}

void controller_home_restore(const struct controller_home *home)
{
	if (!home->directory)
		return;
	AUTO_FD int directory = open(home->directory, O_PATH | O_CLOEXEC);
	AUTO(strings_free) struct strings unused = { 0 };

	VEC_EACH(name, &home->missing)
		if (!is_used_by_others(home->directory, *name))
			strings_add(&unused, *name);
	switch_controllers(directory, '-', &unused);
	if (!home->leaf)
		return;
	AUTO(strings_free) struct strings pids = words_of(home->leaf, "cgroup.procs");
	bool emptied = true;

	/* They are sysfault, its janitor, or workers that are about to die with it. */
	VEC_EACH(pid, &pids)
		emptied &= move_process(home->directory, (pid_t)strtol(*pid, NULL, 10)) == 0 ||
			   errno == ESRCH;
	if (emptied)
		cgroup_destroy(home->leaf);
}

void controller_home_free(struct controller_home *home)
{
	free(TAKE(home->directory));
	free(TAKE(home->branch));
	free(TAKE(home->leaf));
	strings_free(&home->wanted);
	strings_free(&home->missing);
}
