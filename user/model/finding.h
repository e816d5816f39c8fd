/* A finding is the group of trials that show one defect. */
#pragma once

#include "model/trial_result.h"

#define FINDING_KEY_SIZE 12

/* Trials that share either key belong to one finding. */
struct finding_keys {
	char code[FINDING_KEY_SIZE]; /* where in the program, or which option */
	char file[FINDING_KEY_SIZE]; /* the call and the file that it worked on; may be empty */
	int rank;		     /* higher is worse */
};

struct finding {
	char *id;
	struct trial_result best; /* the confirmed trial, or else the highest-ranked one */
	uint64_t trials, sites;
};

struct findings {
	VEC(struct finding) list; /* the worst first */
};

/* Spells a hash as a key. The lowest key of a finding is its id. */
void finding_key_spell(char key[FINDING_KEY_SIZE], uint64_t hash);
void finding_free(struct finding *finding);
void findings_free(struct findings *findings);
