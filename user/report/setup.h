/* What someone who lacks a campaign's directory needs in order to run its target. */
#pragma once

#include "report/inputs.h"
#include "target/target.h"

/* All of it is empty for imported results. */
struct setup {
	struct target target;
	char *campaign;	      /* the command that runs the campaign again; NULL if there is none */
	char *target_file;    /* the content of SETUP_TARGET_FILE, if that command reads it */
	struct strings files; /* those of the target's directory that it reads: "db (8192 bytes)" */
};

#define SETUP_TARGET_FILE "target.json"

/* `out` starts zeroed, and needs setup_free even after a failure. */
int setup_load(const struct input *input, struct setup *out, struct error *err);
void setup_free(struct setup *setup);
