#include "sandbox/hard_links.h"

#include "base/hash.h"
#include "base/optional.h"
#include "base/path.h"
#include "base/tree.h"

#define MAX_VISITED 500000

uint64_t hard_links_key(const struct stat *info)
{
	return hash_number(hash_number(HASH_START, info->st_dev), info->st_ino);
}

static struct strings *names_of(struct hard_links *links, const struct stat *info)
{
	uint64_t key = hard_links_key(info);

	if (!map_get(&links->names, key))
		map_put(&links->names, key, NEW(struct strings));
	return map_get(&links->names, key);
}

/* Takes over `directory`. */
static void search(struct hard_links *links, char *directory)
{
	AUTO(tree_close) FTS *tree = tree_open(directory);

	for (FTSENT *entry = NULL; tree && links->visited < MAX_VISITED && (entry = fts_read(tree));
	     links->visited++) {
		if (entry->fts_info == FTS_D &&
		    strcmp(entry->fts_path, or_empty(links->searched)) == 0)
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F && entry->fts_statp->st_nlink > 1)
			strings_add(names_of(links, entry->fts_statp), entry->fts_path);
	}
	free(links->searched);
	links->searched = directory;
}

bool hard_links_find(struct hard_links *links, const char *top, const char *start,
		     const struct stat *info, struct strings *out)
{
	const struct strings *names = names_of(links, info);

	while (names->count < info->st_nlink && links->visited < MAX_VISITED &&
	       strcmp(or_empty(links->searched), top) != 0)
		search(links, links->searched ? path_join(links->searched, "..") : xstrdup(start));
	strings_add_all(out, names);
	return names->count >= info->st_nlink || links->visited < MAX_VISITED;
}

static void free_names(void *names)
{
	strings_free(names);
	free(names);
}

void hard_links_free(struct hard_links *links)
{
	map_free(&links->names, free_names);
	free(TAKE(links->searched));
}
