/* The sites that no kind of fault is planned at. */
#pragma once

#include "profile/profile.h"

/* The name of the site's state in reports; NULL if its calls are the program's, and wanted. */
const char *site_out_of_scope(const struct site *site, bool with_runtime);
