/* Which ABI a program was built for. */
#pragma once

#include "syscall/syscall.h"

#include <sys/types.h>

/* ABI_COUNT for one that the table lacks, such as 32-bit Arm. ABI_64 if the file cannot be read. */
enum abi program_abi(pid_t pid);
enum abi program_file_abi(const char *path);
