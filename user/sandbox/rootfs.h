/* Builds a sandbox's root file system: the machine's files, under overlays. */
#pragma once

#include "sandbox/state.h"

/*
 * Where the root is assembled. Every system has this directory, and the root needs nothing in it.
 */
#define ROOTFS_STAGING_DIR "/dev/pts"

/* A new tmpfs that is mounted nowhere yet. Returns -1 and sets errno. */
int rootfs_make_scratch(uint64_t size);
/* In a new mount namespace: builds the root with `scratch` as its upper layer, and enters it. */
int rootfs_enter(const struct sandbox *sandbox, int scratch, struct error *err);
