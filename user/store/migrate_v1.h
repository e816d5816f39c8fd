/* From format version 1 of campaign.db to version 2. Ids, results and findings stay as they are. */
#pragma once

#include "store/database.h"

/* Leaves its transaction open. */
int migrate_from_v1(struct store *store, struct error *err);
