/* How realistic a rule is that a user asked for. */
#pragma once

#include "model/rule.h"
#include "model/verdict.h"

/* `why` gets the reason for a lie, or NULL. */
enum realism realism_of_rule(const struct rule *rule, const struct syscall *call,
			     enum sf_fd_kind fd_kind, const char **why);
