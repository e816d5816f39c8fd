/* All BPF programs, in one object so that they share their maps. The loader picks among them. */
#include "page_in.h"
#include "record.h"
#include "samples.h"

/* The kernel allows bpf_override_return and the probe helpers in GPL programs only. */
char LICENSE[] SEC("license") = "GPL";
