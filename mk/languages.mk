# Stacks in the source language. Each user/language/language_NAME.c defines a NAME_language.

GENERATED += $(BUILD)/generated/languages.inc

$(BUILD)/generated/languages.inc: user/language
	$(call step,GEN) printf 'LANGUAGE(%s_language)\n' \
		$(sort $(patsubst user/language/language_%.c,%,$(wildcard user/language/language_*.c))) >$@

BENCHMARKS += bench-languages
.PHONY: bench-languages

bench-languages: all
	@tools/install-deps test bench
	@$(PYTHON) -B bench/languages.py
