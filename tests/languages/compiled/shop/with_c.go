//go:build with_c

package main

// #include <fcntl.h>
// __attribute__((noinline)) int open_in_c(void) { return open("missing-in-c", O_RDONLY) + 1; }
import "C"

func init() { C.open_in_c() }
