/* All BPF programs, in one object so that they share their maps. The loader picks among them. */
#include "record.h"

/* The kernel lends bpf_override_return and the probe helpers to GPL programs only. */
char LICENSE[] SEC("license") = "GPL";
