/* libbpf's own messages, which are shown only with SYSFAULT_DEBUG. */
#pragma once

void libbpf_log_if_debugging(void);
