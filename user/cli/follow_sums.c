#include "cli/follow_sums.h"

static void add_object(struct json_object *sums, struct json_object *more);

static bool is_same_call(struct json_object *one, struct json_object *other)
{
	return strcmp(json_text(one, "syscall"), json_text(other, "syscall")) == 0 &&
	       strcmp(json_text(one, "abi"), json_text(other, "abi")) == 0;
}

/* `index` is at most the length of the array. */
static struct json_object *item(struct json_object *sums, size_t index)
{
	return index < json_count(sums) ? json_at(sums, index)
					: json_append(sums, json_new_object());
}

static struct json_object *member(struct json_object *sums, const char *key,
				  struct json_object *(*make)(void))
{
	return json_child(sums, key) ? json_child(sums, key) : json_put(sums, key, make());
}

static void add_calls(struct json_object *sums, struct json_object *calls)
{
	for (size_t i = 0; i < json_count(calls); i++) {
		size_t at = 0;

		while (at < json_count(sums) && !is_same_call(json_at(sums, at), json_at(calls, i)))
			at++;
		add_object(item(sums, at), json_at(calls, i));
	}
}

/* Every instance has the same rules. */
static void add_rules(struct json_object *sums, struct json_object *rules)
{
	for (size_t i = 0; i < json_count(rules); i++) {
		struct json_object *sum = item(sums, i);

		add_object(sum, json_at(rules, i));
		if (json_number(sum, "fired"))
			json_object_object_del(sum, "reason");
	}
}

/* Whole numbers are counts, with two exceptions. Of any other value the first is kept. */
static void add_object(struct json_object *sums, struct json_object *more)
{
	json_object_object_foreach(more, key, value) {
		if (json_object_is_type(value, json_type_object))
			add_object(member(sums, key, json_new_object), value);
		else if (strcmp(key, "rules") == 0)
			add_rules(member(sums, key, json_new_array), value);
		else if (strcmp(key, "calls") == 0 && json_object_is_type(value, json_type_array))
			add_calls(member(sums, key, json_new_array), value);
		else if (!json_child(sums, key))
			json_put(sums, key, json_object_get(value));
		else if (json_object_is_type(value, json_type_int) && strcmp(key, "version") != 0 &&
			 strcmp(key, "seed") != 0)
			json_put_u64(sums, key, json_number(sums, key) + json_number(more, key));
	}
}

void follow_sums_add(struct json_object **sums, struct json_object *summary)
{
	if (!*sums)
		*sums = json_new_object();
	add_object(*sums, summary);
}

static int compare_calls(const void *left, const void *right)
{
	uint64_t one = json_number(*(struct json_object *const *)left, "calls");
	uint64_t other = json_number(*(struct json_object *const *)right, "calls");

	return (one < other) - (one > other);
}

void follow_sums_set_time(struct json_object *sums, double seconds)
{
	struct json_object *calls = json_child(sums, "calls");

	json_put_real(sums, "time", seconds, 6);
	for (size_t i = 0; i < json_count(calls); i++)
		json_put_real(json_at(calls, i), "per_second",
			      (double)json_number(json_at(calls, i), "calls") / seconds, 1);
	if (calls)
		json_object_array_sort(calls, compare_calls);
}
