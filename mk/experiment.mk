# sysfault-probe, which makes the requests of probes with libcurl; and the benchmark of experiments.

PROBE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard probe/*.c))

all: $(BUILD)/sysfault-probe

$(PROBE_OBJECTS): INCLUDES += $(shell $(PKG_CONFIG) --cflags libcurl)

$(BUILD)/sysfault-probe: $(PROBE_OBJECTS) $(LIBRARY)
	$(call step,LINK) $(LINK) -o $@ $^ $(LDLIBS) $(shell $(PKG_CONFIG) --libs libcurl)

-include $(PROBE_OBJECTS:.o=.d)

BENCHMARKS += bench-ending
.PHONY: bench-ending

bench-ending: all
	@$(PYTHON) -B bench/ending.py
