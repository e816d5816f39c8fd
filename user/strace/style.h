/* How a call log is written. The names in the comments are strace's options. */
#pragma once

#include "model/call_set.h"

#define NO_TIME (-1) /* as a number of decimals: the time is not shown */

enum hex_style {
	HEX_NEVER,
	HEX_ESCAPES,   /* in place of octal ones */
	HEX_NON_ASCII, /* -x: all of a string that has any such byte */
	HEX_ALL,       /* -xx */
};

enum fd_detail {
	FD_PATH = 1 << 0, /* -y */
	FD_SOCKET = 1 << 1,
	FD_DEVICE = 1 << 2,
};

struct log_style {
	uint64_t column;       /* -a */
	uint64_t string_limit; /* -s */
	enum hex_style hex;
	unsigned fd_details;					 /* enum fd_detail */
	bool unabridged;					 /* -v */
	bool numbers;						 /* -n */
	struct call_set raw;					 /* -e raw= */
	bool unix_time;						 /* -ttt */
	int time_decimals, relative_decimals, duration_decimals; /* -t, -r and -T */
};
