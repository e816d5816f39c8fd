/* Judges a campaign's stored trials by the target's present oracles and filters. Nothing is run. */
#pragma once

#include "campaign/settings.h"

int campaign_rejudge(const struct campaign_settings *settings, struct error *err);
