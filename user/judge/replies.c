#include "judge/replies.h"

#include "judge/text_diff.h"

#include <inttypes.h>

#define FIRST_REDIRECT 300
#define FIRST_ERROR 400

/* What the golden runs got on one occasion. */
struct usual {
	const struct artifact *bodies[MAX_COMPARED_GOLDENS];
	size_t count;
	uint64_t status; /* 0 if it varies */
};

static const struct artifact *body_of(const struct run_result *run, const struct kept_reply *reply)
{
	return &run->reply_bodies.list.items[reply - run->details.replies.list.items];
}

static struct usual usual_for(const struct run_result *goldens, size_t count, uint64_t occasion)
{
	struct usual usual = { 0 };

	for (size_t i = 0; i < count && usual.count < MAX_COMPARED_GOLDENS; i++) {
		VEC_EACH(reply, &goldens[i].details.replies.list) {
			if (reply->occasion != occasion)
				continue;
			usual.status =
				!usual.count || usual.status == reply->status ? reply->status : 0;
			usual.bodies[usual.count++] = body_of(&goldens[i], reply);
			break;
		}
	}
	return usual;
}

static enum difference_kind kind_of(const struct usual *usual, const struct run_result *run,
				    const struct kept_reply *reply)
{
	if (reply->status != usual->status)
		return DIFFERS_IN_CONTENT;
	AUTO_FREE char *how = output_diff_compare(usual->bodies, usual->count, body_of(run, reply));

	return how ? output_diff_kind(usual->bodies[0], body_of(run, reply)) : DIFFERS_IN_NOTHING;
}

/* Whether a golden run gets much the same reply to the request each time that it asks. */
static bool is_steady(const struct usual *usual, const struct run_result *golden, uint64_t request)
{
	size_t times = 0;

	VEC_EACH(reply, &golden->details.replies.list) {
		if (reply->request != request)
			continue;
		if (kind_of(usual, golden, reply) == DIFFERS_IN_CONTENT)
			return false;
		times++;
	}
	return times > 1;
}

static char *describe(const struct usual *usual, const struct run_result *run,
		      const struct kept_reply *reply)
{
	AUTO_FREE char *how =
		reply->status == usual->status
			? output_diff_compare(usual->bodies, usual->count, body_of(run, reply))
			: xformat("has the status %" PRIu64 ", where the golden run has %" PRIu64,
				  reply->status, usual->status);

	return xformat("%sthe reply to \"%s\" %s", reply->after_restart ? AFTER_RESTART : "",
		       reply->label, how);
}

/*
 * A request that has failed openly may or may not have had its effect, and the server may count
 * the failure. Later replies can then rightly differ: after a write in any way, and after a read
 * in their numbers, or wherever they depend on what went before.
 */
struct reply_difference replies_compare(const struct run_result *goldens, size_t count,
					const struct run_result *run)
{
	bool has_failed = false, has_written = false;
	struct reply_difference found = { 0 };

	VEC_EACH(reply, &run->details.replies.list) {
		const struct usual usual = usual_for(goldens, count, reply->occasion);
		bool is_error = reply->status >= FIRST_ERROR && reply->status != usual.status;

		has_written |= reply->is_write;
		if (!usual.status || reply->after_failed_write)
			continue;
		has_failed |= reply->after_failure || is_error;

		enum difference_kind kind = kind_of(&usual, run, reply);

		if (!kind ||
		    (is_error ? !reply->after_faults
			      : has_failed && (kind != DIFFERS_IN_CONTENT ||
					       !is_steady(&usual, goldens, reply->request))))
			continue;
		bool is_lost = has_written && reply->after_restart;

		found.was_served |= !is_lost;
		if (found.text && !is_lost)
			continue;
		free(found.text);
		found.text = describe(&usual, run, reply);
		found.kind = kind;
		found.is_lost = is_lost;
		if (is_lost)
			break;
	}
	return found;
}

void reply_difference_free(struct reply_difference *difference)
{
	free(difference->text);
}

bool replies_are_equal(const struct run_result *one, const struct run_result *other)
{
	size_t count = one->details.replies.list.count;

	if (count != other->details.replies.list.count)
		return false;
	for (size_t i = 0; i < count; i++)
		if (one->reply_bodies.list.items[i].hash !=
			    other->reply_bodies.list.items[i].hash ||
		    one->details.replies.list.items[i].status !=
			    other->details.replies.list.items[i].status)
			return false;
	return true;
}

static const char *why_little(const struct usual *usual)
{
	if (!usual->status)
		return "has another status from one golden run to the next, so it was not compared";
	if (usual->status >= FIRST_REDIRECT && usual->status < FIRST_ERROR)
		return "is a redirect, which was not followed";
	return output_diff_sees_only_size(usual->bodies, usual->count)
		       ? "differs from one golden run to the next, so only its size was compared"
		       : NULL;
}

void replies_note_uncompared(const struct run_result *goldens, size_t count, struct strings *out)
{
	if (!count)
		return;
	VEC_EACH(reply, &goldens->details.replies.list) {
		const struct usual usual = usual_for(goldens, count, reply->occasion);
		const char *why = why_little(&usual);
		AUTO_FREE char *note =
			why ? xformat("the reply to \"%s\" %s", reply->label, why) : NULL;

		if (note && strings_find(out, note) < 0)
			strings_take(out, TAKE(note));
	}
}
