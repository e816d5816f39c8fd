/* Profiles as JSON. schemas/profile.schema.json describes the format. */
#pragma once

#include "profile/profile.h"

/* A decoded profile has no index for profile_find; profile_merge makes one. */
extern const struct codec profile_codec, site_codec;

/* With its format and version, as `sysfault profile` writes it. */
int profile_write_file(const struct profile *profile, const char *path, struct error *err);
