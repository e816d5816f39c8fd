#include "campaign/suspects.h"

#include "base/clock.h"
#include "base/quote.h"
#include "model/place.h"
#include "sources/registry.h"
#include "trial/description.h"

#define MAX_LINES 10
#define QUIET_TIME (5 * SECOND) /* a shorter campaign has only its report */

/* Returns whether the key was there already. */
static bool add_key(struct strings *keys, const char *key)
{
	bool is_known = strings_find(keys, key) >= 0;

	if (*key && !is_known)
		strings_add(keys, key);
	return is_known;
}

void suspects_add(struct suspects *suspects, const struct trial_source_ops *source,
		  const char *target_name, const struct trial_result *result)
{
	suspects->trials++;
	/* Until it is confirmed with a longer timeout, a hang may be a slow retry. */
	if (suspects->lines.count == MAX_LINES || result->verdict == VERDICT_HANG)
		return;
	const struct finding_keys keys = source->finding_keys(result);
	bool has_code = add_key(&suspects->keys, keys.code);

	if (add_key(&suspects->keys, keys.file) || has_code)
		return;
	const struct frame *frame = trial_result_place(result).frame;
	AUTO_FREE char *place = frame ? frame_text(frame) : NULL;
	AUTO_FREE char *sentence =
		describe_sentence(description_of_source(source), target_name, result);
	AUTO_FREE char *line = xformat("%s%s%s: %s", verdict_name(result->verdict),
				       place ? " at " : "", or_empty(place), sentence);

	strings_take(&suspects->lines, quote_string(line));
}

void suspects_print(struct suspects *suspects, const struct campaign_settings *settings,
		    struct progress *progress)
{
	if (clock_now() - progress->start_ns < QUIET_TIME)
		return;
	while (suspects->printed < suspects->lines.count) {
		progress_clear(progress);
		settings->log("not confirmed yet: %s", suspects->lines.items[suspects->printed++]);
	}
}

void suspects_free(struct suspects *suspects)
{
	strings_free(&suspects->keys);
	strings_free(&suspects->lines);
}
