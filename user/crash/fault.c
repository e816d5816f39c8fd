#include "crash/fault.h"

#include "crash/phases.h"

static void add_rule(const struct cut_site *site, const struct cut_point *point,
		     struct crash_fault *crash)
{
	AUTO_FREE char *action =
		crash->torn ? xformat("short=%" PRIu64, site->torn_length) : xstrdup("signal=KILL");

	crash->rule = xformat("inject=%s:%s:when=%" PRIu64 ":scope=all:site=%s", site->syscall,
			      action, point->number, site->key);
	crash->syscall = xstrdup(site->syscall);
	crash->path = copy_or_null(point->path);
	crash->site_id = site->id;
	crash->number = point->number;
}

static char *moment_text(const struct cut_site *site, const struct cut_point *point,
			 struct fault *out)
{
	if (site->phase) {
		out->trigger = (struct trigger){ TRIGGER_PHASE, .phase = xstrdup(site->phase) };
		return xstrdup(strcmp(site->phase, PHASE_AFTER_EXIT) == 0 ? "after the exit"
									  : "after the workload");
	}
	out->crash.torn = point == &site->torn;
	add_rule(site, point, &out->crash);
	return xformat("%s %s %" PRIu64 " at site " SITE_ID_FORMAT,
		       out->crash.torn ? "in the middle of" : "before", site->syscall,
		       point->number, site->id);
}

void crash_fault_kill(const struct cut_site *site, const struct cut_point *point, struct fault *out)
{
	AUTO_FREE char *moment = moment_text(site, point, out);

	out->kind = FAULT_KILL;
	out->crash.text = xformat("kill %s", moment);
}

void crash_fault_power_cut(const struct cut_site *site, const struct cut_point *point,
			   struct power_loss loss, struct fault *out)
{
	static const char *const losses[] = {
		[LOSS_NOTHING] = "nothing",
		[LOSS_DATA_XFS] = "unsynced data",
		[LOSS_DATA_EXT4] = "unsynced data in the way of ext4",
		[LOSS_DATA_BTRFS] = "unsynced data in the way of btrfs",
		[LOSS_EVERYTHING] = "all that is not synced",
		[LOSS_NAMES] = "all that is not synced, except overwrites",
		[LOSS_FILE] = "the unsynced data of",
		[LOSS_PAGE] = "the first unsynced page of",
		[LOSS_TAIL] = "half the unsynced data of",
	};
	static const char *const files[LOSS_FILE_CHOICES] = {
		" the file written last",
		" the file written second to last",
		" the file written third to last",
	};
	AUTO_FREE char *moment = moment_text(site, point, out);

	out->kind = FAULT_POWER_CUT;
	out->crash.loss = loss;
	out->crash.text = xformat("power cut %s, losing %s%s", moment, losses[loss.kind],
				  loss.kind >= LOSS_FILE ? files[loss.nth] : "");
}
