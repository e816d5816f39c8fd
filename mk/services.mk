# Campaigns on targets that have services.

BENCHMARKS += bench-services
.PHONY: bench-services

bench-services: all
	@tools/install-deps test full-services
	@$(PYTHON) -B bench/services.py
