# Benchmarks, one after the other. Other mk files add to BENCHMARKS.

BENCHMARKS += bench-calls bench-campaigns bench-durability bench-long bench-noise
.PHONY: bench bench-calls bench-campaigns bench-durability bench-long bench-noise

bench:
	@tools/install-deps build test guest
	@$(MAKE) -j$$(nproc) test-programs
	@$(MAKE) -j1 $(BENCHMARKS)

bench-calls: test-programs
	@$(PYTHON) -B bench/calls.py
	@vmtest/run --parallel -- $(PYTHON) -B bench/calls.py

bench-campaigns: all
	@$(PYTHON) -B bench/campaigns.py
	@$(PYTHON) -B bench/sites.py

bench-durability: all
	@$(PYTHON) -B bench/durability.py

bench-long: all
	@$(PYTHON) -B bench/long.py

bench-noise: test-programs
	@$(PYTHON) -B bench/noise.py
