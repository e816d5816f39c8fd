# libFuzzer on each parser of tests/fuzz, under ASan and UBSan, for FUZZ_SECONDS each.
# Inputs that it finds collect in build/fuzz/corpus, and one that fails is left in build/fuzz.

FUZZ_SECONDS ?= 30
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
FULL_SUITES += fuzz
.PHONY: fuzz fuzzers

fuzz:
	@tools/install-deps build fuzz
	@$(MAKE) -j$$(nproc) SANITIZE=1 BUILD=build/fuzz CC=$(CLANG) \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' fuzzers
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTEST) tests/fuzz/run_fuzzers.py

fuzzers: $(FUZZERS)

$(FUZZERS): %: %.o $(LIBRARY)
	$(call step,LINK) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

-include $(FUZZERS:=.d)
