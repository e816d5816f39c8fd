# sysfault-gen, the only program that links libcurl; and the benchmarks of errorloads.

# Manual pages are compressed.
LIBRARIES += zlib
GEN_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard gen/*.c))

all: $(BUILD)/sysfault-gen

$(GEN_OBJECTS): INCLUDES += $(shell $(PKG_CONFIG) --cflags libcurl)

$(BUILD)/sysfault-gen: $(GEN_OBJECTS) $(LIBRARY)
	$(call step,LINK) $(LINK) -o $@ $^ $(LDLIBS) $(shell $(PKG_CONFIG) --libs libcurl)

BENCHMARKS += bench-plan
.PHONY: bench-plan compare-errorloads

bench-plan: all
	@$(PYTHON) -B bench/plan.py

# Not part of `make bench`, since it needs a model. See docs/errorloads.md.
compare-errorloads:
	@tools/install-deps build test full
	@$(MAKE) all
	@PYTHONPATH=tools $(PYTHON) -B bench/errorloads.py $(ARGS)

-include $(GEN_OBJECTS:.o=.d)
