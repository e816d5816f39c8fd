#include "engine/compile.h"

#include "base/path.h"
#include "model/path_glob.h"
#include "syscall/arch.h"

_Static_assert(SF_NUMBERS == SYSCALL_NUMBER_LIMIT && SF_ABI_32 == ABI_32 && SF_ABI_X32 == ABI_X32,
	       "BPF and user space must number calls alike");

/* Adds the glob to `paths` if it is new, and returns its bit. */
static uint64_t path_bit(const char *plain_glob, bool exact, struct strings *paths)
{
	AUTO_FREE char *glob = xstrdup(plain_glob);

	if (exact)
		glob_make_exact(&glob);
	if (paths->count > SF_MAX_PATHS)
		return 0;
	if (strings_find(paths, glob) < 0)
		strings_add(paths, glob);
	return UINT64_C(1) << (strings_find(paths, glob) % SF_MAX_PATHS);
}

static uint64_t path_mask(const struct strings *plain, const struct strings *globs, bool exact,
			  struct strings *paths)
{
	uint64_t mask = 0;

	VEC_EACH(path, plain) {
		AUTO_FREE char *quoted = glob_quote(*path);

		mask |= path_bit(quoted, exact, paths);
	}
	VEC_EACH(glob, globs)
		mask |= path_bit(*glob, exact, paths);
	return mask;
}

/* Fills `automaton` only if the glob has a wildcard. */
static struct sf_path compile_path(const char *glob, struct sf_glob *automaton)
{
	AUTO(text_free) struct text directory = { 0 };
	AUTO_FREE char *normalized = path_join("/", glob); /* without the mark of an exact one */
	const char *tail = glob_split(glob_is_exact(glob) ? normalized : glob, &directory),
		   *path = text_string(&directory);
	struct sf_path hashed = { .glob_depth = *tail != '\0', .exact = glob_is_exact(glob) };

	while (*(path += strspn(path, "/"))) {
		uint64_t hash = 0;

		for (; *path && *path != '/'; path++)
			hash = sf_hash_byte(hash, *path);
		hashed.hash = sf_mix(hashed.hash, hash);
		hashed.depth++;
	}
	if (*tail)
		glob_compile(tail, automaton);
	for (; *tail; tail++)
		hashed.glob_depth += *tail == '/';
	return hashed;
}

static size_t count_bindings(const struct rule *rule)
{
	size_t count = 0;

	for (int abi = 0; abi < ABI_COUNT; abi++)
		for (size_t i = 0; i < COUNT_OF(rule->calls.bits[abi]); i++)
			count += __builtin_popcountll(rule->calls.bits[abi][i]);
	return count;
}

static int check_limit(size_t count, size_t limit, const char *what, struct error *err)
{
	if (count <= limit)
		return 0;
	error_fill(err, E2BIG, "too many %s: the limit is %zu in one run", what, limit);
	return error_hint(err,
			  "`sysfault campaign --faults` tries any number of rules, one at a time");
}

int compile_check(const struct ruleset *rules, struct error *err)
{
	AUTO(strings_free) struct strings paths = { 0 };
	size_t bindings = 0, layouts = 0;

	if (check_limit(rules->rules.count, SF_MAX_RULES, "rules", err) < 0)
		return -1;
	VEC_EACH(rule, &rules->rules) {
		if (rule->after_rule > rules->rules.count ||
		    rule->after_rule == (size_t)(rule - rules->rules.items) + 1)
			return error_set(err, "%s: its trigger is not another rule of the same set",
					 rule->origin);
		bindings += count_bindings(rule);
		layouts += rule->site.layouts.count;
		path_mask(&rule->paths, &rule->path_globs, rule->exact_paths, &paths);
		path_mask(&rule->except, &rule->except_globs, false, &paths);
	}
	VEC_EACH(path, &paths) {
		struct sf_glob automaton;
		struct sf_path compiled = compile_path(*path, &automaton);

		if (compiled.depth + compiled.glob_depth > SF_PATH_DEPTH)
			return error_set(err, "%s: deeper than the limit of %d directories", *path,
					 SF_PATH_DEPTH);
	}
	if (check_limit(bindings, SF_MAX_BINDINGS, "pairs of a rule and a call", err) < 0 ||
	    check_limit(layouts, SF_MAX_LAYOUTS, "site layouts", err) < 0)
		return -1;
	return check_limit(paths.count, SF_MAX_PATHS, "paths", err);
}

static uint8_t flags_of(const struct rule *rule)
{
	uint8_t flags = 0;

	if (rule->result_kind != RESULT_REAL)
		flags |= SF_RULE_RESULT;
	if (rule->first != 1 || rule->last != UINT64_MAX || rule->step != 1)
		flags |= SF_RULE_COUNTED;
	if (rule->probability < 1)
		flags |= SF_RULE_PROBABILITY;
	if (rule->comm[0])
		flags |= SF_RULE_COMM;
	if (rule->has_site)
		flags |= SF_RULE_SITE;
	if (rule->after_rule)
		flags |= SF_RULE_WAITS;
	if (rule->paused)
		flags |= SF_RULE_PAUSED;
	for (int i = 0; i < SF_ARGS; i++)
		if (rule->arg_mask[i])
			flags |= SF_RULE_ARGS;
	return flags;
}

static struct sf_rule compile_rule(const struct rule *rule, struct strings *paths)
{
	struct sf_rule out = {
		.first = rule->first,
		.last = rule->last,
		.step = rule->step,
		.max_faults = rule->max_faults,
		.threshold = rule->probability < 1 ? (uint64_t)(rule->probability * 0x1p64) : 0,
		.site = rule->site.id,
		.short_length = rule->short_length,
		.result = rule->result,
		.flags = flags_of(rule),
		.scope = rule->scope,
		.fd_kinds = rule->fd_kinds,
		.signal = rule->signal,
		.layouts = rule->site.layouts.count,
		.trigger = rule->after_rule ? rule->after_rule - 1 : 0,
		.duration_ns = rule->duration_ns,
		.is_condition = rule->condition != CONDITION_NONE,
	};

	out.paths = path_mask(&rule->paths, &rule->path_globs, rule->exact_paths, paths);
	out.except = path_mask(&rule->except, &rule->except_globs, false, paths);
	memcpy(out.arg_value, rule->arg_value, sizeof(out.arg_value));
	memcpy(out.arg_mask, rule->arg_mask, sizeof(out.arg_mask));
	memcpy(out.endpoints, rule->endpoints, sizeof(out.endpoints));
	memcpy(out.comm, rule->comm, sizeof(out.comm));
	return out;
}

static enum sf_data data_of(const struct syscall *call, enum abi abi)
{
	const char *after_first = call->args + (call->args[0] != '\0');

	if (after_prefix(after_first, "bn"))
		return SF_DATA_BYTES;
	if (after_prefix(after_first, "ai"))
		return SF_DATA_ADDRESS;
	if (after_first[0] == 'v' && abi != ABI_X32 && strstr(call->name, "write"))
		return SF_DATA_VECTOR;
	return SF_DATA_NONE;
}

static uint8_t traits_of(const struct syscall *call, enum abi abi)
{
	if (after_prefix(call->name, "futex"))
		return SF_TRAIT_TIMES_OUT;
	if (strcmp(call->name, "munmap") == 0)
		return SF_TRAIT_UNMAPS;
	if (strcmp(call->name, "bind") == 0)
		return SF_TRAIT_BINDS;
	if (strcmp(call->name, "sendmsg") == 0 || strcmp(call->name, "sendmmsg") == 0)
		return SF_TRAIT_SENDS_MESSAGE;
	if (abi == ABI_32 && strcmp(call->name, "sendfile") == 0)
		return SF_TRAIT_SHORT_OFFSET;
	return abi != ABI_X32 && syscall_is_among(call, "mmap") ? SF_TRAIT_MAPS : 0;
}

/* Describes the call, and gives it its bindings from `*next` on. */
static void bind_call(const struct ruleset *rules, const struct syscall *call, enum abi abi,
		      struct sf_program *program, unsigned *next)
{
	struct sf_call_info *info = &program->calls[SF_CALL_INDEX(abi, call->number[abi])];
	int fd_arg = syscall_find_arg(call, "fd"), address_arg = syscall_find_arg(call, "a");

	*info = (struct sf_call_info){ .first_binding = *next,
				       .fd_arg = fd_arg < 0 ? SF_ARGS : fd_arg,
				       .address_arg = address_arg < 0 ? SF_ARGS : address_arg,
				       .data = data_of(call, abi),
				       .traits = traits_of(call, abi) };
	memcpy(info->args, call->args, strlen(call->args));
	for (size_t rule = rules->rules.count; rule-- > 0;) {
		if (!call_set_has(&rules->rules.items[rule].calls, abi, call->number[abi]))
			continue;
		program->binding_rule[*next] = rule;
		program->binding_test[*next] =
			condition_test(rules->rules.items[rule].condition, call);
		program->binding_count[(*next)++] = 0;
		info->bindings++;
	}
}

static unsigned index_on_i386(const char *name)
{
	return SF_CALL_INDEX(ABI_32, syscall_named(name)->number[ABI_32]);
}

bool compile_unpacks(const struct sf_program *program, const struct indirect_call *carried)
{
	return program->calls[index_on_i386(carried->name)].bindings ||
	       !program->calls[index_on_i386(carried->entry)].bindings;
}

static void compile_indirect_calls(struct sf_program *program)
{
	const struct indirect_call *carried = NULL;
	unsigned next = 0;

	memset(program->indirect, 0, sizeof(program->indirect));
	for (size_t i = 0; arch_marks(ABI_32).audit_arch && (carried = indirect_call_at(i)); i++) {
		struct sf_call_info *entry = &program->calls[index_on_i386(carried->entry)];

		if (!entry->indirect_count)
			entry->first_indirect = next;
		entry->indirect_count = carried->selector + 1;
		next = entry->first_indirect + entry->indirect_count;

		struct sf_indirect *out = &program->indirect[next - 1];

		out->index = compile_unpacks(program, carried) ? index_on_i386(carried->name) : 0;
		out->words = carried->words;
		memset(out->sources, SF_ARGS, sizeof(out->sources));
		for (size_t arg = 0; carried->sources[arg]; arg++)
			out->sources[arg] = carried->sources[arg] - '0';
	}
}

int compile_rules(const struct ruleset *rules, struct sf_program *program, struct strings *paths,
		  struct error *err)
{
	unsigned bindings = 0, layouts = 0;

	if (compile_check(rules, err) < 0)
		return -1;
	program->header = (struct sf_header){ .state = SF_DISARMED };
	strings_free(paths);
	for (size_t i = 0; i < rules->rules.count; i++) {
		const struct rule *rule = &rules->rules.items[i];

		program->rules[i] = compile_rule(rule, paths);
		program->rules[i].seed = sf_mix(sf_mix(rules->seed, 0), i);
		program->rules[i].first_layout = layouts;
		program->rule_stats[i] = (struct sf_rule_stats){ 0 };
		VEC_EACH(layout, &rule->site.layouts)
			program->layouts[layouts++] = *layout;
	}
	for (size_t i = 0; i < paths->count; i++)
		program->paths[i] = compile_path(paths->items[i], &program->globs[i]);
	program->header.path_count = paths->count;
	for (size_t i = 0; i < syscall_count(); i++)
		for (int abi = 0; abi < ABI_COUNT; abi++)
			if (syscall_at(i)->number[abi] >= 0)
				bind_call(rules, syscall_at(i), abi, program, &bindings);
	compile_indirect_calls(program);
	return 0;
}

unsigned compile_call_index(const struct event *call)
{
	return SF_CALL_INDEX(call->abi, call->call->number[call->abi]);
}

const struct syscall *compile_call_at(unsigned index)
{
	unsigned abi = index / SF_NUMBERS;

	return abi < ABI_COUNT ? syscall_numbered(abi, index % SF_NUMBERS) : NULL;
}
