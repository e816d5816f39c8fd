/* SHA-256 digests, written as images write them: "sha256:" and 64 hexadecimal digits. */
#pragma once

#include "base/memory.h"

#include <nettle/sha2.h>

#define DIGEST_PREFIX "sha256:"

char *digest_finish(struct sha256_ctx *state);
char *digest_of(const void *bytes, size_t length);
/* Its digits, with or without the prefix in `text`; NULL if it is no whole digest. */
const char *digest_digits(const char *text);
