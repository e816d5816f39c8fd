#include "model/cut_site.h"

static const struct codec states_codec = LIST_CODEC(&u64_codec);
static const struct codec_field point_fields[] = {
	OPTIONAL(struct cut_point, number, "number"),
	OPTIONAL(struct cut_point, order, "order"),
	OPTIONAL(struct cut_point, path, "path"),
	OPTIONAL_AS(struct cut_point, states, "states", &states_codec),
	{ 0 },
};
static const struct codec point_codec = STRUCT_CODEC(struct cut_point, point_fields);
static const struct codec points_codec = LIST_CODEC(&point_codec);

static const struct codec_field site_fields[] = {
	OPTIONAL(struct cut_site, phase, "phase"),
	OPTIONAL(struct cut_site, syscall, "syscall"),
	OPTIONAL(struct cut_site, key, "key"),
	OPTIONAL(struct cut_site, id, "id"),
	OPTIONAL(struct cut_site, syncs, "syncs"),
	OPTIONAL_AS(struct cut_site, points, "points", &points_codec),
	OPTIONAL_AS(struct cut_site, torn, "torn", &point_codec),
	OPTIONAL(struct cut_site, torn_length, "torn_length"),
	{ 0 },
};
static const struct codec site_codec = STRUCT_CODEC(struct cut_site, site_fields);
const struct codec cut_sites_codec = LIST_CODEC(&site_codec);

struct power_loss power_loss_variant(size_t variant)
{
	if (variant < LOSS_FILE)
		return (struct power_loss){ variant, 0 };
	variant -= LOSS_FILE;
	return (struct power_loss){ LOSS_FILE + variant / LOSS_FILE_CHOICES,
				    variant % LOSS_FILE_CHOICES };
}
