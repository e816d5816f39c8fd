# make          build build/sysfault
# make demo     find a real defect in a program of this machine
# make test     all tests, on this machine and in a guest kernel
# make install  under PREFIX (/usr/local) and DESTDIR; make uninstall; make deb
# make test-full, make lint, make format, make bench, make fuzz, make clean
#
# V=1 shows the commands. SANITIZE=1 builds with ASan and UBSan, into build/sanitize.
# The rest of the rules are in mk/.

VERSION := 0.1.0
BUILD := $(if $(SANITIZE),build/sanitize,build)
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
PATH := $(PATH):/usr/sbin:/sbin

CLANG ?= clang
# Ubuntu's own bpftool command works only with the tools of the running kernel installed.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool) bpftool)
PKG_CONFIG ?= pkg-config
LIBRARIES := libbpf json-c libdw sqlite3 libpcre2-8 libarchive yaml-0.1

CFLAGS ?= $(if $(SANITIZE),-Og,-O2) -g
# What one release of a library deprecates is often all that an older one has.
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral \
	-Wno-deprecated-declarations
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
INCLUDES = -std=gnu11 -D_GNU_SOURCE -DSYSFAULT_VERSION='"$(VERSION)"' -DPCRE2_CODE_UNIT_WIDTH=8 \
	-Iuser -Ibpf -isystem $(BUILD)/generated $(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
COMPILE = $(CC) $(INCLUDES) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(SANITIZERS) -MD -MP
# Symbols are bound at the start, or each trial's init would look up the same ones again.
LINK = $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -Wl,--as-needed,-z,now
LDLIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lm

ifeq ($(MACHINE),x86_64)
BPF_ARCH := x86
else
BPF_ARCH := arm64
endif
BPF_FLAGS = -target bpf -mcpu=v3 -D__TARGET_ARCH_$(BPF_ARCH) -Ibpf \
	-idirafter $(SYSROOT)/usr/include/$(shell $(CC) -print-multiarch) $(shell $(PKG_CONFIG) --cflags libbpf)

# With V=1 the command is shown; otherwise one word and the target.
step = $(if $(V),,@printf '  %-6s %s\n' $(1) $@;) mkdir -p $(@D);

SOURCES := $(filter-out user/syscall/arch_%.c,$(wildcard user/*/*.c)) user/syscall/arch_$(MACHINE).c
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
CLI_OBJECTS := $(filter $(BUILD)/user/cli/%,$(OBJECTS))
LIBRARY := $(BUILD)/libsysfault.a
BPF_OBJECTS := $(patsubst bpf/%.bpf.c,%,$(wildcard bpf/*.bpf.c))
GENERATED := $(addprefix $(BUILD)/generated/,syscalls.inc commands.inc targets.inc $(BPF_OBJECTS:%=%.skel.h))

.DELETE_ON_ERROR:
.PHONY: all clean
MAKEFLAGS += --no-print-directory

all: $(BUILD)/sysfault

include $(wildcard mk/*.mk)

$(BUILD)/sysfault: $(CLI_OBJECTS) $(LIBRARY)
	$(call step,LINK) $(LINK) -o $@ $^ $(LDLIBS)

$(LIBRARY): $(filter-out $(CLI_OBJECTS),$(OBJECTS))
	$(call step,AR) rm -f $@; $(AR) rcs $@ $^

$(BUILD)/%.o: %.c | $(GENERATED)
	$(call step,CC) $(COMPILE) -c -o $@ $<

$(BUILD)/generated/syscalls.inc: user/syscall/syscalls.tbl tools/expand-syscalls
	$(call step,GEN) tools/expand-syscalls $< >$@

$(BUILD)/generated/commands.inc: user/cli
	$(call step,GEN) printf 'COMMAND(%s)\n' $(sort $(patsubst user/cli/cmd_%.c,%,$(wildcard user/cli/cmd_*.c))) >$@

$(BUILD)/generated/targets.inc: $(wildcard targets/*.json) tools/embed-targets
	$(call step,GEN) tools/embed-targets $(sort $(wildcard targets/*.json)) >$@

$(BPF_OBJECTS:%=$(BUILD)/bpf/%.bpf.o): $(BUILD)/%.o: %.c $(wildcard bpf/*.h)
	$(call step,BPF) $(CLANG) $(BPF_FLAGS) -O2 -g -Wall -Wextra -Werror -c -o $@.debug $< && \
		$(BPFTOOL) gen object $@ $@.debug

$(BPF_OBJECTS:%=$(BUILD)/generated/%.skel.h): $(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(call step,GEN) $(BPFTOOL) gen skeleton $< >$@

clean:
	rm -rf build

-include $(OBJECTS:.o=.d)
