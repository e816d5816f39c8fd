#include "run/account.h"

#include "base/number.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

DEFINE_AUTO(FILE *, fclose)

int account_of_machine(const char *name, struct account *out, struct error *err)
{
	const struct passwd *entry = getpwnam(name);

	if (!entry)
		return error_set(err, "user: there is no user \"%s\"", name);
	*out = (struct account){ .user = entry->pw_uid, .group = entry->pw_gid };
	return 0;
}

static bool read_id(const char *text, uint64_t *id)
{
	return parse_decimal(text, 0, UINT32_MAX - 1, id, &(struct error){ 0 }) == 0;
}

static int error_unknown(const char *kind, const char *name, const char *file, struct error *err)
{
	error_fill(err, EINVAL, "user: there is no %s \"%s\" in the image's %s", kind, name, file);
	return error_hint(err, "give a name from that file or a number, as \"user\" in a target");
}

/* `*name` stays NULL for a number that the file does not list. */
static int find_user(const char *text, struct account *out, char **name, struct error *err)
{
	AUTO(fclose_at) FILE *file = fopen("/etc/passwd", "re");
	uint64_t id = 0;
	bool is_number = read_id(text, &id);

	for (const struct passwd *entry = NULL; file && (entry = fgetpwent(file));) {
		if (is_number ? entry->pw_uid != id : strcmp(entry->pw_name, text) != 0)
			continue;
		*out = (struct account){ .user = entry->pw_uid, .group = entry->pw_gid };
		out->home = entry->pw_dir && *entry->pw_dir ? xstrdup(entry->pw_dir) : NULL;
		*name = xstrdup(entry->pw_name);
		return 0;
	}
	*out = (struct account){ .user = id };
	return is_number || strcmp(text, "root") == 0
		       ? 0
		       : error_unknown("user", text, "/etc/passwd", err);
}

static int find_group(const char *text, gid_t *out, struct error *err)
{
	AUTO(fclose_at) FILE *file = fopen("/etc/group", "re");
	uint64_t id = 0;
	bool is_number = read_id(text, &id);

	for (const struct group *entry = NULL; !is_number && file && (entry = fgetgrent(file));) {
		if (strcmp(entry->gr_name, text) == 0) {
			*out = entry->gr_gid;
			return 0;
		}
	}
	*out = id;
	return is_number || strcmp(text, "root") == 0
		       ? 0
		       : error_unknown("group", text, "/etc/group", err);
}

static void add_groups_of(const char *name, struct account *out)
{
	AUTO(fclose_at) FILE *file = fopen("/etc/group", "re");

	for (const struct group *entry = NULL; file && (entry = fgetgrent(file));)
		for (char *const *member = entry->gr_mem; member && *member; member++)
			if (strcmp(*member, name) == 0 && entry->gr_gid != out->group)
				*VEC_ADD(&out->groups) = entry->gr_gid;
}

int account_of_image(const char *text, struct account *out, struct error *err)
{
	size_t length = strcspn(text, ":");
	AUTO_FREE char *user = length ? xstrndup(text, length) : xstrdup("0");
	AUTO_FREE char *name = NULL;
	const char *group = text + length + !!text[length];

	if (find_user(user, out, &name, err) < 0 ||
	    (*group && find_group(group, &out->group, err) < 0))
		return -1;
	*VEC_ADD(&out->groups) = out->group;
	/* As in Docker, a user with a named group has no others. */
	if (name && !*group)
		add_groups_of(name, out);
	return 0;
}

int account_enter(const struct account *account)
{
	if (setgroups(account->groups.count, account->groups.items) < 0 ||
	    setgid(account->group) < 0)
		return -1;
	return setuid(account->user);
}
