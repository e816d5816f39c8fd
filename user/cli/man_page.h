/* The same pages as --help prints, as source for man. */
#pragma once

#include "cli/options.h"

void man_page_print(const struct command *command);
void man_page_print_overview(void);
