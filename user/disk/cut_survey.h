/* Collects, while a run is logged, the moments at which other runs will be cut off. */
#pragma once

#include "disk/log_call.h"
#include "model/cut_site.h"

struct surveyed_site;

/* A zeroed one is empty. Like the log, it is never freed. */
struct cut_survey {
	struct map by_identity;
	VEC(struct surveyed_site *) sites;
	struct cut_sites ends; /* of phases */
	uint64_t order;
};

/* A call between its entry and its exit. */
struct surveyed_call {
	struct surveyed_site *site; /* NULL if the call has no stack */
	uint64_t number;
	uint64_t states[LOSS_VARIANTS];
};

/* Counts a call at its site. Rules count every call, whether or not it changes a file. */
struct surveyed_call cut_survey_count(struct cut_survey *survey, const struct syscall *call,
				      const struct stack *stack);
/* At the entry of a call that the log has accepted. */
void cut_survey_enter(const struct file_log *log, struct surveyed_call *call);
/* At its exit, if it changed or synced a file. */
void cut_survey_leave(struct cut_survey *survey, const struct surveyed_call *call,
		      const struct logged_call *logged, uint64_t result);
/* The present moment, at which `phase` begins. */
void cut_survey_add_phase(struct cut_survey *survey, const struct file_log *log, const char *phase);
/* The sites in the order in which they were reached, and then the phases. */
void cut_survey_finish(struct cut_survey *survey, struct cut_sites *out);
