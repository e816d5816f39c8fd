# How soon --follow reaches a new instance.

BENCHMARKS += bench-follow
.PHONY: bench-follow

bench-follow: test-programs
	@$(PYTHON) -B bench/follow.py
