/* The section 2 pages of the manual, as text. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "syscall/syscall.h"

#define MANUAL_HINT "install manpages-dev, or name a folder of pages with --man-dir"

struct manual {
	struct strings directories;
	struct map pages; /* by call; "" where it has none */
	struct error trouble;
};

/*
 * `folder` holds man2/CALL.2, CALL.2 or CALL.txt (as man prints it), compressed with gzip or not.
 * NULL stands for MANPATH and the usual places.
 */
int manual_open(struct manual *manual, const char *directory, struct error *err);
void manual_close(struct manual *manual);
/* The call's page, which it may share with others; NULL if it has none. */
const char *manual_page(struct manual *manual, const struct syscall *call);
/* Fails if a page that was asked for is there, and could not be read. */
int manual_check(const struct manual *manual, struct error *err);

/* The sections with these comma-separated titles, or with `others` all the rest. */
char *page_sections(const char *page, const char *titles, bool others);
