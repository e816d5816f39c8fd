/* Carries out tasks, in a worker process. */
#pragma once

#include "campaign/task.h"
#include "trial/scenario.h"

/* `out` starts zeroed. A failure is reported in its `status`. */
void worker_handle_task(struct scenarios *scenarios, const struct task *task,
			struct task_result *out);
