/*
 * How reports describe the trials of one source. Every format is written from these operations, so
 * no report tests which kind of trial it has. Each operation is optional: the defaults use the
 * members that all trial results share.
 */
#pragma once

#include "model/trial_result.h"

/* What coverage is counted by. Files of known findings use the keys "syscall" and "option". */
enum subject_kind {
	SUBJECT_SYSCALL,
	SUBJECT_OPTION,
	SUBJECT_KIND_COUNT
};

/* Describes a whole campaign. A report takes these from the first source of the campaign's kind. */
struct campaign_terms {
	enum subject_kind subject_kind;
	/* Singular nouns, whose plural is formed with "s". */
	const char *subject; /* "call" */
	const char *site;    /* "site" */
	const char *fault;   /* "fault" */

	const char *object_heading; /* the column heading for trial_facts.object */
	const char *each_run_has;   /* "a fault" */
	const char *coverage_note;  /* sentences on what the coverage figures omit */
	/* The golden runs yield the subjects, so a subject that is absent no longer occurs. */
	bool discovers_subjects;
	/* Any difference from the golden runs is a failure, so failure rates are worth plotting. */
	bool plots_failures;
};

/* A trial's values for tables and annotations. Strings are borrowed from the result, or NULL. */
struct trial_facts {
	const char *subject;	/* the system call or option */
	char action[40];	/* "error=ENOSPC" */
	char when[64];		/* "2", "2..4" or "2+" */
	uint64_t first_call;	/* the number of the first call that is faulted; 0 if unknown */
	const char *fault_name; /* the page shows this in place of `action` */
	const char *generator;
	const char *object; /* what the fault affected, such as a path */
	const char *step;
	const char *said;	   /* the first line of output that the golden runs lack */
	struct strings new_output; /* several such lines, if the source keeps them */
	bool has_realism;
	enum realism realism;
	const char *lie; /* why no real system behaves like the fault */
	/* The location that SARIF reports. Without a file, it uses the program's nearest frame. */
	const char *file;
	uint64_t line;
};

/* What identifies a finding in another build, besides its verdict and subject. Any may be NULL. */
struct signature_parts {
	const char *path, *fd, *step;
	const struct backtrace *call_stack, *crash_stack;
};

enum detail_topic {
	DETAIL_FAULT,	 /* what was injected; replaces the default row for a single fault */
	DETAIL_REACTION, /* what the target did */
};

enum span_style {
	SPAN_PROSE,
	SPAN_CODE,
	SPAN_BLOCK, /* lines that the trial added to a file */
};

struct detail_span {
	enum span_style style;
	char *text;
};

/* One labelled row under a finding. */
struct detail {
	enum detail_topic topic;
	const char *label; /* in text, at most 10 characters; NULL omits the row there */
	const char *title; /* on the page; NULL omits the row there */
	VEC(struct detail_span) spans;
};

struct details {
	VEC(struct detail) rows;
};

/* Starts a row. Reports omit a row that has no spans. */
struct detail *details_add(struct details *details, enum detail_topic topic, const char *label,
			   const char *title);
/* Appends a copy of `text`, unless `text` is NULL or empty. */
void detail_append(struct detail *row, enum span_style style, const char *text);
void details_free(struct details *details);

/* Each `char *` that an operation returns is a new string. */
struct trial_description_ops {
	const struct campaign_terms *terms;
	/* One sentence: what the target did, and under which fault. */
	char *(*sentence)(const char *target_name, const struct trial_result *result);
	/* `facts` and `parts` arrive with the defaults filled in. */
	void (*facts)(const struct trial_result *result, struct trial_facts *facts);
	void (*signature)(const struct trial_result *result, struct signature_parts *parts);
	/* Rows beyond the evidence, output, faults and stacks, which reports show for any trial. */
	void (*details)(const struct trial_result *result, struct details *details);
	/* If a reader can bring the fault about by hand: rows that say how, before the target
	 * starts. */
	void (*steps)(const struct trial_result *result, struct details *details);
	/* `result->faults.items[index]` as a reader should see it. */
	char *(*fault_text)(const struct trial_result *result, size_t index);
	/* If set, a finding lists its other trials by this text, which belongs to the result. */
	const char *(*variant)(const struct trial_result *result);
};

/* These call an operation or its default. */
const struct campaign_terms *describe_terms(const struct trial_description_ops *ops);
char *describe_sentence(const struct trial_description_ops *ops, const char *target_name,
			const struct trial_result *result);
struct trial_facts describe_facts(const struct trial_description_ops *ops,
				  const struct trial_result *result);
struct signature_parts describe_signature(const struct trial_description_ops *ops,
					  const struct trial_result *result);
struct details describe_details(const struct trial_description_ops *ops,
				const struct trial_result *result);
char *describe_fault(const struct trial_description_ops *ops, const struct trial_result *result,
		     size_t index);
