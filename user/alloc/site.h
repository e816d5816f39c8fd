/* An allocation site is an allocator's function together with the nearest frames that call it. */
#pragma once

#include "alloc/programs.h"
#include "alloc/table.h"
#include "model/backtrace.h"

#define SITE_FRAMES 8 /* outside the C library */

struct alloc_site {
	uint64_t function; /* enum shim_function */
	struct stack_pattern pattern;
	struct backtrace stack; /* with run_env.names_sites */
	/* The ids of its nearest frame outside the C library, of the nearest two, and so on. */
	VEC(uint64_t) ids;
	uint64_t calls; /* up to SHIM_COUNT_LIMIT */
	bool library_use, patched;
	char *shell;		/* the path of the shell that it is in; or NULL */
	struct strings scripts; /* that started its program */
	bool in_launcher;	/* one of them is a launcher; not known until the run has ended */
	bool in_service;	/* a server was ready when it first got there */
};

struct alloc_sites {
	VEC(struct alloc_site) list;
};

extern const struct codec alloc_sites_codec;

/* The same in every run. */
static inline uint64_t alloc_site_id(const struct alloc_site *site)
{
	return site->ids.items[site->ids.count - 1];
}

/* Adds the site of a SHIM_MARK_UNKNOWN to the list and the table. NULL if they have it. */
struct alloc_site *alloc_sites_learn(struct alloc_sites *sites, struct shim_table *table,
				     struct programs *programs, const struct event *mark);
