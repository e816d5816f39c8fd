# Tests. Each suite leaves a JUnit file in $(RESULTS), and tools/tally.py adds them up.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
# The programs under test are never sanitized: LeakSanitizer fails under ptrace.
PLAIN := $(if $(SANITIZE),build,$(BUILD))
TEST_PROGRAMS := $(addprefix $(PLAIN)/,$(basename $(wildcard tests/programs/*.c tests/programs/*.go)))
RESULTS := build/results
PYTHON = "$$(tools/venv)/python"
PYTEST = $(PYTHON) -B -m pytest --junitxml=$(RESULTS)/$@.xml $(TESTS)
# An emulated guest would take most of a minute to compile the tests, so they are compiled for it.
CACHED_PYTHON = $(PYTHON) -X pycache_prefix=$(CURDIR)/build/pycache
GUEST_PYTEST = $(CACHED_PYTHON) -B -m pytest --junitxml=$(RESULTS)/$@.xml $(TESTS)
SELECT := not full
# Of the tests that run campaigns, one in this many is repeated under the sanitizers.
SAMPLE := 1
# Many tests mostly wait, for a time limit or a grace time.
TEST_JOBS ?= 4
IN_PARALLEL = --numprocesses=$(TEST_JOBS) --dist=worksteal
GUEST_SHARDS := test-guest-1 $(if $(TESTS),,test-guest-2)

.PHONY: test test-full test-programs test-host test-sanitized test-guest test-bytecode $(GUEST_SHARDS)

# A suite that fails does not keep the others from running. Other mk files add to these lists.
SUITES += test-host test-sanitized test-guest
test: SAMPLE := 3
test-full: SELECT := full or not full
test-full: SUITES += $(FULL_SUITES)
test-full: PACKAGE_SETS := full

test test-full:
	@tools/install-deps build test guest $(PACKAGE_SETS)
	@rm -rf $(RESULTS)
	@$(MAKE) -j$$(nproc) test-programs
	@$(MAKE) -j$$(nproc) SANITIZE=1 test-programs
	@failed=; for suite in $(SUITES); do \
		$(MAKE) -j1 SELECT='$(SELECT)' SAMPLE=$(SAMPLE) $$suite || failed="$$failed $$suite"; \
	done; $(PYTHON) tools/tally.py $(RESULTS) $$failed

test-programs: all $(UNIT_TESTS) $(TEST_PROGRAMS)

test-host: test-programs
	$(PYTEST) $(IN_PARALLEL) -m '$(SELECT)'

test-sanitized:
	@$(MAKE) SANITIZE=1 test-programs
	SYSFAULT_BUILD=build/sanitize $(PYTEST) $(IN_PARALLEL) --sample=$(SAMPLE) \
		-m 'not full and not unsanitized'

# An emulated guest keeps only one core busy, so two share the tests, unless TESTS names some.
test-guest: test-programs
	@tools/install-deps build guest && tools/venv >/dev/null && vmtest/build-kernel >/dev/null
	@$(MAKE) -k -j2 --output-sync $(GUEST_SHARDS)

test-bytecode:
	@PYTHONDONTWRITEBYTECODE= $(CACHED_PYTHON) -m pytest --collect-only >/dev/null || :

$(GUEST_SHARDS): test-guest-%: test-bytecode
	vmtest/run -- $(GUEST_PYTEST) -m '$(SELECT)' --shard=$*/$(words $(GUEST_SHARDS))

$(UNIT_TESTS): %: %.o $(LIBRARY)
	$(call step,LINK) $(LINK) -o $@ $^ $(LDLIBS)

# The workload is static so that no dynamic loader's calls are counted.
$(PLAIN)/tests/programs/workload: PROGRAM_FLAGS := -static
# This one runs in containers that have no libraries.
$(PLAIN)/tests/programs/fragile: PROGRAM_FLAGS := -static

$(PLAIN)/tests/programs/probe: $(wildcard tests/programs/probe/*)

$(PLAIN)/tests/programs/%: tests/programs/%.c
	$(call step,CC) $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O2 -g -pthread $(PROGRAM_FLAGS) \
		-o $@ $(filter %.c,$^)

$(PLAIN)/tests/programs/%: tests/programs/%.go
	$(call step,GO) CGO_ENABLED=0 go build -o $@ $<

-include $(UNIT_TESTS:=.d)
