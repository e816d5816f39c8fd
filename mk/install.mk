# Installing, and a Debian package. The manual pages and completions come from the program itself.

PREFIX ?= /usr/local
COMMANDS := $(patsubst user/cli/cmd_%.c,%,$(wildcard user/cli/cmd_*.c))
BIN = $(DESTDIR)$(PREFIX)/bin
SHARE = $(DESTDIR)$(PREFIX)/share
# Debian's zsh looks for packages' completions in a directory of its own.
ZSH_FOLDER ?= zsh/site-functions
# After a cross build, name a sysfault that runs on this machine.
PAGE_WRITER ?= $(BUILD)/sysfault
MAN_PAGES := $(addprefix $(BUILD)/man/,sysfault.1 $(COMMANDS:%=sysfault-%.1))

.PHONY: install uninstall deb

$(BUILD)/man/sysfault.1: $(PAGE_WRITER)
	$(call step,MAN) $< help --man >$@

$(BUILD)/man/sysfault-%.1: $(PAGE_WRITER)
	$(call step,MAN) $< help --man $* >$@

$(BUILD)/completion/%: $(PAGE_WRITER)
	$(call step,GEN) $< help --completion $* >$@

install: all $(MAN_PAGES) $(BUILD)/completion/bash $(BUILD)/completion/zsh
	install -D -t "$(BIN)" $(BUILD)/sysfault $(BUILD)/sysfault-gen $(BUILD)/sysfault-probe
	install -Dm644 -t "$(SHARE)/man/man1" $(MAN_PAGES)
	install -Dm644 $(BUILD)/completion/bash "$(SHARE)/bash-completion/completions/sysfault"
	install -Dm644 $(BUILD)/completion/zsh "$(SHARE)/$(ZSH_FOLDER)/_sysfault"
	install -Dm644 -t "$(SHARE)/sysfault/schemas" schemas/*.json
	install -Dm644 -t "$(SHARE)/sysfault/targets" targets/*.json
	install -Dm644 -t "$(SHARE)/doc/sysfault" README.md LICENSE
	install -Dm644 -t "$(SHARE)/doc/sysfault/docs" docs/*

uninstall:
	rm -f "$(BIN)/sysfault" "$(BIN)/sysfault-gen" "$(BIN)/sysfault-probe" \
		"$(SHARE)/$(ZSH_FOLDER)/_sysfault" "$(SHARE)/bash-completion/completions/sysfault"
	for page in $(notdir $(MAN_PAGES)); do rm -f "$(SHARE)/man/man1/$$page"; done
	rm -rf "$(SHARE)/sysfault" "$(SHARE)/doc/sysfault"

deb:
	@tools/install-deps build deb
	@rm -rf $(BUILD)/deb
	@$(MAKE) -j$$(nproc) install DESTDIR=$(BUILD)/deb/debian/sysfault PREFIX=/usr \
		ZSH_FOLDER=zsh/vendor-completions
	@tools/pack-deb $(BUILD)/deb $(VERSION)

CLEAN_SUITES := test-clean-bookworm test-clean-trixie
FULL_SUITES += $(CLEAN_SUITES)
.PHONY: test-clean-machine $(CLEAN_SUITES)

test-clean-machine: $(CLEAN_SUITES)

$(CLEAN_SUITES): test-clean-%:
	$(if $(filter 0,$(shell id -u)),,sudo) tools/clean-machine 'make demo && make test' $*
