# Cross-compiling for arm64, and the engine suite in such a guest, on both engines.

FULL_SUITES += test-arm64
.PHONY: arm64 test-arm64

ARM64_PYTEST = python3 -m pytest --color=no tests/engine -m 'not full and not x86'

arm64:
	@root=$$(vmtest/arm64-root) && GOARCH=arm64 PKG_CONFIG_SYSROOT_DIR=$$root \
		PKG_CONFIG_LIBDIR=$$root/usr/lib/aarch64-linux-gnu/pkgconfig:$$root/usr/share/pkgconfig \
		$(MAKE) -j$$(nproc) BUILD=build/arm64 SYSROOT=$$root AR=aarch64-linux-gnu-ar \
		CC="aarch64-linux-gnu-gcc --sysroot=$$root" test-programs

test-arm64: arm64
	@mkdir -p $(RESULTS); rm -f build/arm64/*.xml
	vmtest/run-arm64 "$(ARM64_PYTEST) --junitxml=build/$@-ptrace.xml; status=\$$?; \
		SYSFAULT_GUEST=1 $(ARM64_PYTEST) --junitxml=build/$@-ebpf.xml && exit \$$status"; \
		status=$$?; cp build/arm64/*.xml $(RESULTS); exit $$status
