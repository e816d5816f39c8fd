/* Asks a running server which value an option has. */
#pragma once

#include "run/step.h"

/* If the server answers, `spellings` gets what each group of each step's pattern matched. */
int read_back(struct client *client, const char *option, struct strings *spellings,
	      struct error *err);
