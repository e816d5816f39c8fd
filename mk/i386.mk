# 32-bit builds of some test programs. They run on the cross-compiler's own C library.

ifeq ($(BPF_ARCH),x86)
I386 := build/tests/programs/i386
I386_LIBRARIES := /usr/i686-linux-gnu/lib
I386_LINK = i686-linux-gnu-gcc -std=gnu11 -D_GNU_SOURCE -O2 -g -pthread -o $@ $(filter %.c,$^)

test-programs: $(addprefix $(I386)/,flawed flawed-static handling probe talking toy_server)

# Some have the large offsets and times of today's distributions, and some the old calls.
$(I386)/handling $(I386)/toy_server: I386_FLAGS := -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64
$(I386)/probe: I386_FLAGS := -D_FILE_OFFSET_BITS=64
$(I386)/probe: $(wildcard tests/programs/probe/*)

$(I386)/%-static: tests/programs/%.c
	$(call step,CC) $(I386_LINK) -static

$(I386)/%: tests/programs/%.c
	$(call step,CC) $(I386_LINK) $(I386_FLAGS) \
		-Wl,--dynamic-linker=$(I386_LIBRARIES)/ld-linux.so.2,-rpath,$(I386_LIBRARIES)
endif
