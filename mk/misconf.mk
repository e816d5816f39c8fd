# Configuration errors. Augeas is loaded only when a lens is asked for, so only its header is needed.

LIBRARIES += expat
LDLIBS += -lstemmer
INCLUDES += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags augeas))

BENCHMARKS += bench-misconf
.PHONY: bench-misconf

bench-misconf: all
	@$(PYTHON) -B bench/misconf.py
