/* What a target's command tells of the tests that it runs, and what their build tool needs. */
#pragma once

#include "target/target.h"

enum test_runner {
	RUNNER_NONE, /* the profile may still show tests, as under `make test` */
	RUNNER_PYTEST,
	RUNNER_GO,
	RUNNER_CARGO,
	RUNNER_NODE,
};

enum test_runner target_test_runner(const struct target *target);

/* A command that compiles the tests and runs none; empty if there is nothing to compile. */
struct strings test_build_command(const struct target *target);
/* Adds the directories in which that command keeps what it has compiled. They need not exist. */
void test_build_directories(const struct target *target, struct strings *out);
/* GOFLAGS that keep `go test` from printing a cached result; NULL if the target has no Go. */
char *test_go_flags(const struct target *target);
