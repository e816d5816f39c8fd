# Allocation failures: the shim, which is built into the program, and its benchmark.

SHIM_SOURCES := $(wildcard shim/*.c)
# The shim runs inside any program, so it takes none of the user's flags and needs no library.
SHIM_FLAGS := -std=gnu11 -D_GNU_SOURCE -O2 -fPIC -fvisibility=hidden -ffreestanding \
	-fno-stack-protector -fasynchronous-unwind-tables -shared -nostdlib -Wl,-z,now,-z,noexecstack \
	$(if $(filter aarch64,$(MACHINE)),-mno-outline-atomics)
INCLUDES += -Ishim
GENERATED += $(BUILD)/generated/shim.inc

$(BUILD)/shim/shim.so: $(SHIM_SOURCES) $(wildcard shim/*.h)
	$(call step,SHIM) $(CC) $(SHIM_FLAGS) $(WARNINGS) -o $@ $(SHIM_SOURCES)

$(BUILD)/generated/shim.inc: $(BUILD)/shim/shim.so
	$(call step,GEN) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/user/alloc/shim_file.o: $(BUILD)/generated/shim.inc

BENCHMARKS += bench-alloc
.PHONY: bench-alloc

bench-alloc: test-programs
	@$(PYTHON) -B bench/alloc.py
