/* Runs CeitInspector's scripts, one after the other, whatever comes of each. */
#pragma once

#include "run/state.h"

/*
 * The details get "steps". Each has "console", "log", and three flags from when the next began:
 * "alive" (its script still ran), "late" (and had used up its time), "others" (any process ran).
 */
int play_oracles(struct run *stage, struct error *err);
