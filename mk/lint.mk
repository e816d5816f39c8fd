# Lint covers every file that git tracks, or would.

tracked = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))
C_FILES = $(call tracked,'*.c' '*.h')
SCRIPTS = $(shell grep -lE '^.!/(usr/)?bin/(env )?(ba)?sh' $(call tracked,tools vmtest .ci bench))
TYPED_PYTHON = $(filter-out tests/%,$(call tracked,'*.py'))
TIDIED = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter-out user/syscall/arch_%.c,$(filter %.c,$(C_FILES))) \
	user/syscall/arch_$(MACHINE).c)

# How far the analyzer follows the paths of one function. clang's 225000 takes three times as long.
TIDY_NODES ?= 75000

.PHONY: lint tidy format

lint:
	@tools/install-deps build lint
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck $(SCRIPTS)
	"$$(tools/venv)/ruff" check --quiet
	"$$(tools/venv)/ruff" format --check --quiet
	"$$(tools/venv)/mypy" $(TYPED_PYTHON)
	$(PYTHON) tools/check_layers.py
	@$(MAKE) -k -j$$(nproc) tidy

ifeq ($(MAKECMDGOALS),tidy)
tidy: $(TIDIED)
endif

$(BUILD)/tidy/%.ok: % .clang-tidy | $(GENERATED)
	$(call step,TIDY) clang-tidy --quiet $< -- \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) \
		$(if $(filter bpf/%,$<),$(BPF_FLAGS),$(INCLUDES) -I. $(WARNINGS)) 2>/dev/null && touch $@

format:
	@clang-format -i $(C_FILES)
	@"$$(tools/venv)/ruff" check --select I --fix --quiet
	@"$$(tools/venv)/ruff" format --quiet
