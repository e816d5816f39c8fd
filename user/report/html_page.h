/* What the pages of campaigns, experiments and traces share. */
#pragma once

#include "base/vec.h"

#include <stdio.h>

/* Everything up to the start of the body. */
void html_page_start(FILE *out, const char *title);
/* A campaign's page has a footer of its own, and is the only one with a script. */
void html_page_end_with_script(FILE *out);
void html_page_end(FILE *out);

/* Writes nothing for an empty list. */
void html_list(FILE *out, const char *class, const struct strings *items);
