# The same binary on Debian's own kernels, and what attach and trace cost.

STOCK_SUITES := test-linux-6.1 test-linux-6.12
FULL_SUITES += $(STOCK_SUITES)
BENCHMARKS += bench-attach
.PHONY: $(STOCK_SUITES) bench-attach

# These kernels have only the lsm hook, so they get the suites whose rules it can carry out, and
# those of the sandbox, which depends on the kernel's version.
STOCK_TESTS := tests/hooks tests/attach tests/trace tests/conditions \
	$(addprefix tests/campaign/test_,cgroup_limits.py overlay.py sandbox.py)
$(STOCK_SUITES): test-linux-%: test-programs test-bytecode
	vmtest/run --kernel $* -- $(GUEST_PYTEST) $(if $(TESTS),,$(STOCK_TESTS))

bench-attach: test-programs
	@$(PYTHON) -B bench/attach.py
	@vmtest/run --parallel -- $(PYTHON) -B bench/attach.py
