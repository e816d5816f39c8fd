/*
 * Recognising a call stack without unwinding it. One unwinding gives the offsets of the return
 * addresses from the stack pointer; a later call has the same stack if the words there are the same
 * again. Address randomisation moves a module by whole pages, so what is compared is the page
 * offset of a module's first address, and the distance of its other addresses from that one.
 */
#pragma once

#include "abi.h"

/* A slot is a place and the number of the module that its address lies in. */
#define SF_PLACE_PC 0
#define SF_PLACE_LINK 1	 /* arm64's link register */
#define SF_PLACE_STACK 2 /* the word at the stack pointer; each further word is one more */
#define SF_PLACE_LIMIT (1U << 20)
#define SF_SLOT(place, module) ((place)*SF_MAX_MODULES + (module))
#define SF_SLOT_PLACE(slot) ((slot) / SF_MAX_MODULES)
#define SF_SLOT_MODULE(slot) ((slot) % SF_MAX_MODULES)
#define SF_OTHER_MODULES (SF_MAX_MODULES - 1) /* these share a number, and have no anchor */

struct sf_digest {
	__u64 value;
	__u64 anchors[SF_MAX_MODULES];
};

static inline __attribute__((always_inline)) void sf_digest_add(struct sf_digest *digest,
								__u32 slot, __u64 address)
{
	__u32 module = SF_SLOT_MODULE(slot);
	__u64 anchor = digest->anchors[module];

	digest->value = sf_mix(digest->value, anchor ? address - anchor : address & 0xfff);
	if (!anchor && module != SF_OTHER_MODULES)
		digest->anchors[module] = address;
}
