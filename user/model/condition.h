/* A condition is a state of the machine, such as a full disk, which many kinds of call meet. */
#pragma once

#include "condition_tests.h"
#include "model/call_set.h"

enum condition {
	CONDITION_NONE,
	CONDITION_DISK_FULL,
	CONDITION_DISK_BROKEN,
	CONDITION_READ_ONLY,
	CONDITION_DISK_SLOW,
	CONDITION_NO_DESCRIPTORS,
	CONDITION_NO_PROCESSES,
	CONDITION_NO_MEMORY,
	CONDITION_PEER_DOWN,
	CONDITION_PEER_CLOSED,
	CONDITION_PEER_SILENT,
	CONDITION_PEER_SLOW,
	CONDITION_DNS_DOWN,
	CONDITION_COUNT
};

struct condition_info {
	const char *name;
	const char *event; /* how a sentence says that it begins: "the disk fills" */
	enum condition_subject {
		SUBJECT_OF_DISK,
		SUBJECT_OF_LIMIT,
		SUBJECT_OF_PEER,
	} subject;
	int error;	  /* of the calls that it fails; 0 if it fails none */
	bool takes_size;  /* after= */
	bool needs_delay; /* delay= */
	bool is_silence;  /* nothing arrives, and nothing fails */
	bool needs_ptrace;
	/* What eBPF cannot do for it; NULL if it can do all. With `needs_ptrace`, that is vital. */
	const char *beyond_ebpf;
};

const struct condition_info *condition_info(enum condition condition);
/* In any letter case, and with "_" for "-". */
int condition_parse(const char *name, enum condition *out, struct error *err);

/* What decides whether the call meets the condition; SF_TEST_NEVER if it never does. */
enum sf_test condition_test(enum condition condition, const struct syscall *call);
/* Every call that can meet it. */
struct call_set condition_calls(enum condition condition);
