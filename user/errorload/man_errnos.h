/* Which results a call's manual page allows. */
#pragma once

#include "errorload/errorload.h"
#include "errorload/man_page.h"

#define LAST_PUBLIC_ERRNO EHWPOISON

struct documented_results {
	bool has_page;
	bool errnos[LAST_PUBLIC_ERRNO + 1]; /* named under ERRORS, or in a page that it refers to */
	uint64_t max; /* of a success: 0, or else the limit of the call's return type */
};

struct documented_results documented_results_of(struct man_pages *man_pages,
						const struct syscall *call);
enum documented documented_classify(const struct documented_results *results,
				    const struct fault_value *value);
