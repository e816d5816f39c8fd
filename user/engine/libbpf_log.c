#include "engine/libbpf_log.h"

#include "base/memory.h"

#include <bpf/libbpf.h>
#include <stdio.h>

static int print_libbpf(UNUSED enum libbpf_print_level level, const char *format, va_list args)
{
	return vfprintf(stderr, format, args);
}

void libbpf_log_if_debugging(void)
{
	libbpf_set_print(getenv("SYSFAULT_DEBUG") ? print_libbpf : NULL);
}
