/* The "format" and "version" of the JSON documents that reports write. */
#pragma once

#define REPORT_FORMAT "sysfault-report"
#define REPORT_VERSION 1
#define COMPARISON_FORMAT "sysfault-comparison"
#define COMPARISON_VERSION 1
#define KNOWN_FORMAT "sysfault-known"
#define KNOWN_VERSION 1
