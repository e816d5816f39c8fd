/* The type of one part of a value, in CeitInspector's notation: NUM[INT,1,600,seconds]. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum value_type {
	TYPE_STR,
	TYPE_SPECSTR,
	TYPE_ENUM,
	TYPE_BOOL,
	TYPE_NUM,
	TYPE_PORT,
	TYPE_IP,
	TYPE_URL,
	TYPE_PATH,
	TYPE_PERMISSION,
};

/* Holds values up to 10 beyond the range of any C type. */
__extension__ typedef __int128 wide;

struct bound {
	bool given;
	wide whole;
	double real;
};

struct constraint {
	enum value_type type;

	bool is_real, has_unit;
	wide type_min, type_max;
	struct bound min, max;

	char created, kind; /* of a path: Y or N; F or D; or 0 if that is not known */
};

struct constraints {
	VEC(struct constraint) list;
};

/*
 * One constraint for each part, separated by |. `out` needs constraints_free even after a failure.
 */
int constraints_parse(const char *text, struct constraints *out, struct error *err);
void constraints_free(struct constraints *constraints);
char *wide_text(wide number);
