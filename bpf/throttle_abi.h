/* What bpf/throttle.bpf.c shares with user space. */
#pragma once

#include <linux/types.h>

#define SF_MAX_DISKS 64
#define SF_IO_DIRECTIONS 2 /* reads, then writes */

struct sf_throttled_disk {
	__u32 major, minor;
	__u64 held[SF_IO_DIRECTIONS]; /* how many of the cgroup's requests had to wait */
};
