#include "judge/output_diff.h"

#include "judge/byte_diff.h"
#include "judge/size_diff.h"
#include "judge/text_diff.h"
#include "judge/varying_names.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

/* The members of the same archive in each golden run. */
struct members {
	struct file_set *of[MAX_COMPARED_GOLDENS];
	size_t count;
	struct name_patterns patterns;
};

static void members_free(struct members *members)
{
	name_patterns_free(&members->patterns);
}

/* Returns false unless all are sound archives. */
static bool members_open(const struct artifact *const *goldens, size_t count, struct members *out)
{
	for (out->count = 0; out->count < count; out->count++) {
		struct unpacked *unpacked = goldens[out->count]->unpacked;

		if (!unpacked || unpacked->damage)
			return false;
		out->of[out->count] = &unpacked->members;
	}
	if (count)
		names_pair_goldens(out->of, count, &out->patterns);
	return count;
}

/* Fills `out` with that member of each golden run that has it, and returns how many do. */
static size_t members_find(const struct members *members, const char *name,
			   const struct artifact **out)
{
	size_t found = 0;

	for (size_t i = 0; i < members->count; i++)
		if ((out[found] = file_set_find(members->of[i], name)))
			found++;
	return found;
}

static char *compare_member(const struct members *goldens, const char *name,
			    const struct file_set *own)
{
	const struct artifact *each[MAX_COMPARED_GOLDENS], *member = file_set_find(own, name);

	if (members_find(goldens, name, each) < goldens->count)
		return NULL;
	if (!member)
		return *name ? xformat("lacks \"%s\"", name) : xstrdup("is not compressed");

	AUTO_FREE char *how = output_diff_compare_file(each, goldens->count, member);

	if (!how && member->attributes != each[0]->attributes)
		how = xstrdup("has another owner or other attributes");
	if (!how || (!*name && each[0]->unpacked && member->unpacked))
		return TAKE(how);
	return *name ? xformat("holds \"%s\", which %s", name, how)
		     : xformat("holds data that %s", how);
}

static char *compare_members(const struct members *goldens, struct file_set *own)
{
	const struct artifact *each[MAX_COMPARED_GOLDENS];
	size_t most = 0;

	names_pair(&goldens->patterns, goldens->of[0], own, NULL);
	VEC_EACH(member, &goldens->of[0]->list) {
		char *how = compare_member(goldens, member->name, own);

		if (how)
			return how;
	}
	for (size_t i = 0; i < goldens->count; i++)
		most = MAX(most, goldens->of[i]->list.count);
	VEC_EACH(member, &own->list)
		if (own->list.count > most && !members_find(goldens, member->name, each))
			return xformat("holds \"%s\", which no golden run puts there",
				       member->name);
	return NULL;
}

static char *compare_archive(const struct artifact *golden, const struct members *members,
			     const struct artifact *trial)
{
	if (!trial->size)
		return describe_size(0, golden->size);
	if (!trial->unpacked)
		return xformat("has %" PRIu64
			       " bytes that cannot be unpacked, where the golden run "
			       "has %" PRIu64 " that can",
			       trial->size, golden->size);
	if (trial->unpacked->damage)
		return xformat("is damaged: %s", trial->unpacked->damage);

	char *how = compare_members(members, &trial->unpacked->members);

	return !how && golden->unpacked->checksum_holds && !trial->unpacked->checksum_holds
		       ? xstrdup("is damaged: it does not end with its checksum")
		       : how;
}

static bool is_whole(const struct artifact *artifact)
{
	return artifact->content.length == artifact->size;
}

static bool is_text(const struct artifact *artifact)
{
	for (size_t i = 0; i < artifact->content.length; i++) {
		unsigned char byte = artifact->content.bytes[i];

		if (byte < ' ' && (!byte || !strchr("\t\n\r\f\b\033", byte)))
			return false;
	}
	return is_whole(artifact);
}

char *output_diff_compare(const struct artifact *const *goldens, size_t count,
			  const struct artifact *trial)
{
	AUTO(members_free) struct members members = { 0 };
	bool text = is_whole(trial);

	count = MIN(count, MAX_COMPARED_GOLDENS);
	for (size_t i = 0; i < count; i++)
		if (goldens[i]->hash == trial->hash && goldens[i]->size == trial->size)
			return NULL;
	if (members_open(goldens, count, &members))
		return compare_archive(goldens[0], &members, trial);
	for (size_t i = 0; i < count; i++)
		text = text && is_text(goldens[i]);
	return (text ? text_diff_compare : byte_diff_compare)(goldens, count, trial);
}

char *output_diff_compare_file(const struct artifact *const *goldens, size_t count,
			       const struct artifact *file)
{
	const struct artifact *golden = goldens[0];

	if (!file)
		return xstrdup(!golden->mode	 ? "was not removed"
			       : golden->existed ? "was not changed"
						 : "is missing");
	if (!file->mode && golden->mode)
		return xstrdup("was removed");
	if ((file->mode ^ golden->mode) & S_IFMT)
		return xstrdup(golden->mode ? "is another kind of file" : "was not removed");

	char *difference = output_diff_compare(goldens, count, file);

	if (!difference && file->mode != golden->mode)
		return xformat("has mode %o, where the golden run has %o", file->mode & 07777,
			       golden->mode & 07777);
	return difference;
}

static bool some_member_has_only_size(const struct members *members)
{
	const struct artifact *each[MAX_COMPARED_GOLDENS];

	VEC_EACH(member, &members->of[0]->list)
		if (output_diff_sees_only_size(each, members_find(members, member->name, each)))
			return true;
	return false;
}

bool output_diff_sees_only_size(const struct artifact *const *goldens, size_t count)
{
	AUTO(members_free) struct members members = { 0 };
	AUTO(artifact_free) struct artifact changed = { 0 };
	bool varies = false;

	for (size_t i = 1; i < count; i++)
		varies |= goldens[i]->hash != goldens[0]->hash;
	if (!varies)
		return false;
	if (members_open(goldens, count, &members))
		return some_member_has_only_size(&members);
	/* A file of the right size that is wrong throughout passes only if nothing else is seen. */
	changed.size = goldens[0]->size;
	text_append(&changed.content, goldens[0]->content.bytes, goldens[0]->content.length);
	for (size_t i = 0; i < changed.content.length; i++)
		changed.content.bytes[i] ^= 0x55;

	AUTO_FREE char *difference = output_diff_compare(goldens, count, &changed);

	return changed.size && !difference;
}

uint64_t output_diff_digest(const struct artifact *artifact, bool with_digits)
{
	uint64_t sum = 0;

	if (!artifact->unpacked)
		return is_text(artifact) ? text_digest(artifact, with_digits) : artifact->hash;
	VEC_EACH(member, &artifact->unpacked->members.list)
		sum += output_diff_digest(member, with_digits);
	return sum + (artifact->unpacked->damage != NULL);
}

enum difference_kind output_diff_kind(const struct artifact *golden, const struct artifact *trial)
{
	if (output_diff_digest(trial, false) != output_diff_digest(golden, false))
		return DIFFERS_IN_CONTENT;
	return output_diff_digest(trial, true) == output_diff_digest(golden, true)
		       ? DIFFERS_IN_ORDER
		       : DIFFERS_IN_NUMBERS;
}

size_t artifact_lines(const struct artifact *artifact)
{
	size_t lines = 0;

	for (size_t i = 0; i < artifact->content.length; i++)
		lines += artifact->content.bytes[i] == '\n';
	return lines;
}
