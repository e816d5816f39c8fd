#include "judge/data_input.h"

#include "judge/file_match.h"
#include "model/event.h"

const struct file_set *data_final_files(const struct data_input *in)
{
	return in->run->stats.recovery.ran ? &in->run->rerun_files : &in->run->files;
}

bool data_is_new_content(const struct data_input *in, const struct file_set *files,
			 const char *name)
{
	return file_matches(in->once, files, name) || file_matches(in->twice, files, name);
}

bool rerun_failed(const struct data_input *in)
{
	const struct recovery_stats *rerun = &in->run->stats.recovery;

	return rerun->ran && (!rerun->exited || !target_succeeded(in->target, rerun->wait_status));
}

bool rerun_fails_like_second_run(const struct data_input *in)
{
	const struct recovery_stats *rerun = &in->run->stats.recovery;

	VEC_EACH(golden, &in->twice->runs)
		if (golden->stats.recovery.exited == rerun->exited &&
		    golden->stats.recovery.wait_status == rerun->wait_status)
			return true;
	return false;
}

bool rerun_refused(const struct data_input *in)
{
	return rerun_failed(in) &&
	       !(rerun_fails_like_second_run(in) && files_are_like(in->once, &in->run->files));
}
