# What disk-slow costs as an I/O limit and on ptrace.

BENCHMARKS += bench-io-limits
.PHONY: bench-io-limits

bench-io-limits: all
	@$(PYTHON) -B bench/io_limits.py
