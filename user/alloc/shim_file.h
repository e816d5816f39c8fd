/* The shim's file, which is built into sysfault. */
#pragma once

#include "base/error.h"
#include "model/backtrace.h"
#include "stack/elf_file.h"

struct elf_file *shim_file_open(void);
/* In a sandbox: writes it to SHIM_PATH. */
int shim_file_install(struct error *err);
/* In a child, before its exec: adds it to what the environment preloads. */
void shim_file_preload(void);

bool frame_is_in_shim(const struct frame *frame);
/* Leaves the stack as the program would have it without the shim. */
void backtrace_drop_shim(struct backtrace *stack);
