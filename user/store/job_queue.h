/* The jobs that one run of a campaign is to work through: all, or those of one shard. */
#pragma once

#include "model/manifest.h"
#include "store/queries.h"

/* `counts` gets "jobs" and "finished". */
int job_queue_draw_up(struct store *store, struct shard shard, struct json_object **counts,
		      struct error *err);
/* The first unfinished job after that id, as "id" and "trials"; or NULL. */
int job_queue_next(struct store *store, uint64_t after, struct json_object **job,
		   struct error *err);
/* Each of the `count` shards whose jobs are all finished, as "shard". */
int job_queue_finished_shards(struct store *store, uint64_t count, struct row_sink sink,
			      struct error *err);
/* For each defect that is not confirmed yet, the time that one of its trials took; added up. */
int job_queue_unconfirmed_ns(struct store *store, uint64_t *out, struct error *err);
