# The script that Node loads before a program, which is built into sysfault.

GENERATED += $(BUILD)/generated/node_preload.inc

$(BUILD)/generated/node_preload.inc: user/language/node_preload.js
	$(call step,GEN) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/user/language/node_preload.o $(BUILD)/tidy/user/language/node_preload.c.ok: \
		$(BUILD)/generated/node_preload.inc

.PHONY: lint-node
lint: lint-node

lint-node:
	@tools/install-deps lint
	clang-format --style=file:user/report/html/.clang-format --dry-run --Werror \
		user/language/node_preload.js
