/* Loads section 2 manual pages as text. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "syscall/syscall.h"

#define MAN_PAGES_HINT "install manpages-dev, or name a directory of pages with --man-dir"

struct man_pages {
	struct strings directories;
	struct map pages; /* by call; "" where it has none */
	struct error error;
};

/*
 * `directory` holds man2/CALL.2, CALL.2 or CALL.txt (as man prints it), compressed with gzip or
 * not. NULL stands for MANPATH and the usual places.
 */
int man_pages_open(struct man_pages *man_pages, const char *directory, struct error *err);
void man_pages_close(struct man_pages *man_pages);
/* The call's page, which it may share with others; NULL if it has none. */
const char *man_pages_get(struct man_pages *man_pages, const struct syscall *call);
/* Fails if any requested page exists but could not be read. */
int man_pages_check(const struct man_pages *man_pages, struct error *err);

/* The sections with these comma-separated titles, or with `others` all the rest. */
char *page_sections(const char *page, const char *titles, bool others);
