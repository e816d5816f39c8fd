# The coverage that a campaign adds. It downloads a Go module, and needs Go 1.22 or later, so
# `make bench` leaves it out.

.PHONY: bench-coverage

bench-coverage: all
	@$(PYTHON) -B bench/coverage_gain.py
