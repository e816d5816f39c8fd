/* The addresses and port that one end of a socket must have: the value of peer= and local=. */
#pragma once

#include "abi.h"
#include "base/error.h"

/*
 * [ADDRESS][/BITS][:PORT], with an IPv6 address in brackets. `struct sf_endpoint` is in abi.h,
 * since the engines use it as it is.
 */
int endpoint_parse(const char *text, struct sf_endpoint *out, struct error *err);
