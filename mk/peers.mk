# What the conditions of peers cost on cgroup BPF and on ptrace.

BENCHMARKS += bench-peers
.PHONY: bench-peers

bench-peers: all
	@$(PYTHON) -B bench/peers.py
