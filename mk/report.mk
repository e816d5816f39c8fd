# Reports: the HTML page's style and script, which are built into the program; and libcsv.

# libcsv has no pkg-config file.
LDLIBS += -lcsv

PAGE_STYLES := $(patsubst %,user/report/html/%.css,palette layout findings plots trials chart experiment)
PAGE_SCRIPTS := $(patsubst %,user/report/html/%.js,dom keyboard data canvas heat_map bars points lines \
	figure campaign_plots overall_plots gallery search table address main)
GENERATED += $(BUILD)/generated/page.inc

$(BUILD)/generated/page.inc: $(PAGE_STYLES) $(PAGE_SCRIPTS) tools/embed-page
	$(call step,GEN) tools/embed-page "$(PAGE_STYLES)" "$(PAGE_SCRIPTS)" >$@

$(BUILD)/tidy/user/report/html_page.c.ok: $(BUILD)/generated/page.inc

BENCHMARKS += bench-report
.PHONY: bench-report lint-page

bench-report: all
	@PYTHONPATH=tools $(PYTHON) -B bench/report.py

lint: lint-page

lint-page:
	@tools/install-deps lint
	clang-format --dry-run --Werror $(PAGE_SCRIPTS)
	tsc --allowJs --checkJs --noEmit --noUnusedLocals --noUnusedParameters --alwaysStrict \
		--target es2021 --typeRoots user/report/html $(PAGE_SCRIPTS)
