/* The names of errnos and signals. */
#pragma once

#include "base/error.h"

#define ERRNO_LIMIT 4095 /* results from -4095 to -1 are errors */
#define SIGNAL_LIMIT 64

/* Returned by value, so that `errno_label(n).text` can be used within one expression. */
struct label {
	char text[24];
};

/* NULL for a number with no name. */
const char *errno_name(int number);
/* The name, or else the number. */
struct label errno_label(int number);
/* A number, or a name or alias in any case. */
int errno_parse(const char *text, int *out, struct error *err);
/* The errno that a system call's result stands for, or 0. */
int errno_of_result(int64_t result);
/* ERESTARTSYS and similar codes, which make the kernel restart a call after a signal. */
bool errno_asks_restart(int number);

struct label signal_label(int number);
/* A number, or a name in any case, with or without SIG. */
int signal_parse(const char *text, int *out, struct error *err);
