/* The files that a sandbox sees: the machine's, under overlays. */
#pragma once

#include "sandbox/state.h"

/* Works out the layers, once. */
int rootfs_plan(struct sandbox *sandbox, struct error *err);
/* A new tmpfs that is mounted nowhere yet. Returns -1 and sets errno. */
int rootfs_make_scratch(uint64_t size);
/* In a new mount namespace: builds the view with `scratch` as its upper layer, and moves in. */
int rootfs_enter(const struct sandbox *sandbox, int scratch, struct error *err);
