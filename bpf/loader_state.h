/*
 * Tells when the dynamic loader has finished starting a program. Compiled into both engines.
 *
 * The address of a call does not tell, since musl's loader is also its C library, and glibc's also
 * serves dlopen. But both tell debuggers, in the `struct r_debug` that the program's DT_DEBUG entry
 * points to. dlopen changes that struct again, so it is read at every call until the first time
 * that it says "consistent".
 */
#pragma once

#include "compiler.h"

#define SF_AUXV_ENTRIES 16  /* the three that matter are among the first ten */
#define SF_LOADER_STEPS 512 /* at one call; the next call continues from there */

/* From elf.h and link.h, which eBPF cannot include. */
#define SF_AT_PHDR 3
#define SF_AT_PHNUM 5
#define SF_AT_BASE 7
#define SF_PT_DYNAMIC 2
#define SF_PT_PHDR 6
#define SF_DT_DEBUG 21
#define SF_PHDR_SIZE(word) ((word) == 8 ? 56 : 32)

enum sf_loader_stage {
	SF_LOADER_DONE,
	SF_LOADER_HEADERS, /* `at` is a program header */
	SF_LOADER_DYNAMIC, /* `at` is an entry of the dynamic section */
	SF_LOADER_DEBUG,   /* `at` is the DT_DEBUG entry */
};

/* One thread's progress. A zeroed one is not in the loader. */
struct sf_loader {
	__u64 at, headers, headers_end;
	__u64 bias; /* what the program's addresses are moved by */
	__u32 stage, word_size;
	__s32 tid, unused; /* for the host */
};

struct sf_auxv {
	union {
		__u64 wide[SF_AUXV_ENTRIES][2];
		__u32 narrow[SF_AUXV_ENTRIES][2];
	};
};

/* Reads `word_size` bytes of the thread's memory into a zeroed `word`. */
static bool sf_host_loader_word(const struct sf_loader *loader, __u64 address, __u64 *word);

/* Called at an exec, with the start of the new auxiliary vector. */
SF_INLINE void sf_loader_begin(struct sf_loader *loader, const struct sf_auxv *auxv)
{
	/* In a 32-bit program, the upper half is the first entry's value. */
	bool narrow = auxv->wide[0][0] >> 32;

	*loader = (struct sf_loader){ .word_size = narrow ? 4 : 8 };
	for (int i = 0; i < SF_AUXV_ENTRIES; i++) {
		__u64 type = narrow ? auxv->narrow[i][0] : auxv->wide[i][0];
		__u64 value = narrow ? auxv->narrow[i][1] : auxv->wide[i][1];

		if (type == SF_AT_PHDR)
			loader->at = loader->headers = value;
		else if (type == SF_AT_PHNUM)
			loader->headers_end = value * SF_PHDR_SIZE(loader->word_size);
		else if (type == SF_AT_BASE && value)
			loader->stage = SF_LOADER_HEADERS;
	}
	loader->headers_end += loader->headers;
}

/*
 * Looks at one entry on the way to DT_DEBUG, and returns whether to go on. eBPF cannot read a page
 * that the loader has not touched yet, and then tries again at the next call.
 */
SF_GLOBAL int sf_loader_step(struct sf_loader *loader)
{
	__u64 type = 0, address = 0;

	if (!SF_USES(SF_FEATURE_LOADER) || !loader || loader->stage == SF_LOADER_DONE ||
	    loader->stage == SF_LOADER_DEBUG || !sf_host_loader_word(loader, loader->at, &type))
		return false;
	__u64 word = loader->word_size;

	if (loader->stage == SF_LOADER_DYNAMIC) {
		if (type == SF_DT_DEBUG)
			loader->stage = SF_LOADER_DEBUG;
		else if (type)
			loader->at += 2 * word;
		else
			loader->stage = SF_LOADER_DONE;
		return true;
	}
	if (!sf_host_loader_word(loader, loader->at + 2 * word, &address))
		return false;
	loader->at += SF_PHDR_SIZE(word);
	if ((__u32)type == SF_PT_PHDR)
		loader->bias = loader->headers - address;
	if ((__u32)type == SF_PT_DYNAMIC) {
		loader->at = loader->bias + address;
		loader->stage = SF_LOADER_DYNAMIC;
	} else if (loader->at >= loader->headers_end) {
		loader->stage = SF_LOADER_DONE;
	}
	return true;
}

/* The words of `struct r_debug` are r_version, r_map, r_brk and r_state. RT_CONSISTENT is 0. */
SF_INLINE bool sf_loader_is_consistent(const struct sf_loader *loader)
{
	__u64 word = loader->word_size, debug = 0, map = 0, state = 0;

	return sf_host_loader_word(loader, loader->at + word, &debug) && debug &&
	       sf_host_loader_word(loader, debug + word, &map) && map &&
	       sf_host_loader_word(loader, debug + 3 * word, &state) && !(__u32)state;
}

/* Called as each call starts, until the stage is SF_LOADER_DONE. */
SF_INLINE void sf_loader_advance(struct sf_loader *loader, bool call_is_munmap)
{
	for (int i = 0; i < SF_LOADER_STEPS && sf_loader_step(loader); i++)
		;
	/* glibc's loader unmaps its cache of libraries after it has told the debugger. */
	if (loader->stage == SF_LOADER_DEBUG && !call_is_munmap && sf_loader_is_consistent(loader))
		loader->stage = SF_LOADER_DONE;
}
