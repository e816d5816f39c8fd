/* Puts the surveyed allocation failures into the plan. */
#pragma once

#include "trial/source.h"

int alloc_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err);
