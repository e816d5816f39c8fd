#include "report/reach.h"

#include "base/hash.h"
#include "report/glossary.h"
#include "store/read.h"

static uint64_t call_key(const char *syscall)
{
	return hash_string(HASH_START, syscall);
}

static uint64_t function_key(const char *syscall, const struct strings *functions)
{
	return hash_string(call_key(syscall), functions->count ? functions->items[0] : "");
}

/* No version has tried the sites that are omitted for these reasons, unless it was asked to. */
static bool is_always_omitted(const char *reason)
{
	enum site_state state = SITE_FAULTED;

	return site_state_parse(reason, &state) &&
	       (state == SITE_NO_FAULT || state == SITE_FAILS_ANYWAY || state == SITE_LOADER);
}

static void take_site(void *context, const struct stored_site *site)
{
	struct reach *reach = context;
	struct map *set = site->omitted && !is_always_omitted(site->omitted) ? &reach->left_out
									     : &reach->planned;
	AUTO(strings_free) struct strings functions = stack_functions(site->stack);

	map_put(set, call_key(site->syscall), reach);
	map_put(set, function_key(site->syscall, &functions), reach);
}

int reach_load(struct store *store, struct reach *out, struct error *err)
{
	AUTO(strings_free) struct strings paths = { 0 };

	if (store_trial_paths(store, &paths, err) < 0)
		return -1;
	VEC_EACH(path, &paths)
		map_put(&out->paths, hash_string(HASH_START, *path), out);
	return store_each_site_stack(store, take_site, out, err);
}

void reach_free(struct reach *reach)
{
	map_free(&reach->paths, NULL);
	map_free(&reach->planned, NULL);
	map_free(&reach->left_out, NULL);
}

bool reach_has_path(const struct reach *reach, const struct signature *signature)
{
	return signature->path && map_get(&reach->paths, hash_string(HASH_START, signature->path));
}

bool reach_has_function(const struct reach *reach, const struct signature *signature)
{
	return map_get(&reach->planned, function_key(signature->subject, &signature->called_from));
}

bool reach_left_out(const struct reach *reach, const struct signature *signature)
{
	if (!map_get(&reach->left_out, call_key(signature->subject)))
		return false;
	/* Sites have no names of native functions, so only the file can tell. */
	if (!signature->language)
		return !reach_has_path(reach, signature);
	if (!map_get(&reach->left_out, function_key(signature->subject, &signature->called_from)))
		return false;
	return !reach_has_function(reach, signature) || !reach_has_path(reach, signature);
}
