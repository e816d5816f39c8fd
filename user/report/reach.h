/* Which code and which files a campaign has reached, for judging known findings by their names. */
#pragma once

#include "base/map.h"
#include "report/signature.h"
#include "store/store.h"

/* Sets of hashes. */
struct reach {
	struct map paths;	      /* that trials were on */
	struct map planned, left_out; /* a site's call, alone and with its innermost function */
};

/* `out` starts zeroed, and needs reach_free even after a failure. */
int reach_load(struct store *store, struct reach *out, struct error *err);
void reach_free(struct reach *reach);

bool reach_has_path(const struct reach *reach, const struct signature *signature);
/* Whether the signature's innermost function still makes its call. */
bool reach_has_function(const struct reach *reach, const struct signature *signature);
/* Whether it may be at a site that the campaign chose not to try, such as one of the runtime. */
bool reach_left_out(const struct reach *reach, const struct signature *signature);
