/* Numbers and times as users type them. Each parser takes the whole text or fails. */
#pragma once

#include "base/error.h"

int parse_decimal(const char *text, uint64_t min, uint64_t max, uint64_t *out, struct error *err);
/* C notation (010, 0x10); a negative number wraps. */
int parse_word(const char *text, uint64_t *out, struct error *err);
/* A decimal fraction, with or without an exponent. */
int parse_real(const char *text, double min, double max, double *out, struct error *err);
/* With ns, us, ms, s, m or h. A bare number counts in units of `bare_ns`. */
int parse_duration(const char *text, uint64_t bare_ns, uint64_t *out_ns, struct error *err);
/* Bytes, with K, M or G for powers of 1024. */
int parse_size(const char *text, uint64_t *out, struct error *err);
