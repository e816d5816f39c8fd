#include "misconf/constraint.h"

#include "base/suggest.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>

#define MAX_FIELDS 4
#define MAX_DIGITS 30

static const char *const type_names[] = {
	[TYPE_STR] = "STR",   [TYPE_SPECSTR] = "SPECSTR",
	[TYPE_ENUM] = "ENUM", [TYPE_BOOL] = "BOOL",
	[TYPE_NUM] = "NUM",   [TYPE_PORT] = "PORT",
	[TYPE_IP] = "IP",     [TYPE_URL] = "URL",
	[TYPE_PATH] = "PATH", [TYPE_PERMISSION] = "PERMISSION",
};

/* CeitInspector's LONG has 32 bits, and UNIT is a misspelling that its lists have. */
static const struct c_type {
	const char *name;
	wide min, max;
} c_types[] = {
	{ "INT", INT32_MIN, INT32_MAX },
	{ "LONG", INT32_MIN, INT32_MAX },
	{ "UINT", 0, UINT32_MAX },
	{ "ULONG", 0, UINT32_MAX },
	{ "UNIT", 0, UINT32_MAX },
	{ "LONGLONG", INT64_MIN, INT64_MAX },
	{ "ULONGLONG", 0, UINT64_MAX },
	{ "FLOAT", 0, 0 },
	{ "DOUBLE", 0, 0 },
};

char *wide_text(wide number)
{
	char digits[48], *at = digits + sizeof(digits);
	wide rest = number;

	*--at = '\0';
	do
		*--at = (char)('0' + abs((int)(rest % 10)));
	while (rest /= 10);
	if (number < 0)
		*--at = '-';
	return xstrdup(at);
}

static const struct c_type *c_type_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(c_types); i++)
		if (strcasecmp(name, c_types[i].name) == 0)
			return &c_types[i];
	return NULL;
}

static int read_bound(const char *text, bool is_real, struct bound *out, struct error *err)
{
	const char *digits = text + (*text == '-' || *text == '+');
	size_t count = strspn(digits, "0123456789");
	char *end = NULL;

	if (!*text)
		return 0;
	out->given = true;
	out->real = strtod(text, &end);
	if (*end || !isfinite(out->real))
		return error_set(err, "the bound \"%s\" is not a number", text);
	if (is_real)
		return 0;
	if (digits[count] || count > MAX_DIGITS)
		return error_set(err, "the bound \"%s\" is not a whole number of up to %d digits",
				 text, MAX_DIGITS);
	for (; *digits; digits++)
		out->whole = out->whole * 10 + (*text == '-' ? '0' - *digits : *digits - '0');
	return 0;
}

/* The fields are the minimum, the maximum and the unit. */
static int read_number(const char *c_name, char *const *fields, struct constraint *out,
		       struct error *err)
{
	const struct c_type *c_type = c_type_named(*c_name ? c_name : "INT");

	if (!c_type) {
		error_fill(err, EINVAL, "\"%s\" is no type of number", c_name);
		return error_hint(err, "give INT, LONG, UINT, ULONG, LONGLONG, ULONGLONG, FLOAT or "
				       "DOUBLE");
	}
	*out = (struct constraint){ .type = TYPE_NUM,
				    .is_real = c_type->min == c_type->max,
				    .has_unit = *fields[2],
				    .type_min = c_type->min,
				    .type_max = c_type->max };
	if (read_bound(fields[0], out->is_real, &out->min, err) < 0 ||
	    read_bound(fields[1], out->is_real, &out->max, err) < 0)
		return -1;
	if (out->min.given && out->max.given && out->min.real > out->max.real)
		return error_set(err, "the minimum is above the maximum");
	return 0;
}

static int read_letter(const char *field, const char *allowed, char *out, struct error *err)
{
	*out = (char)toupper((unsigned char)*field);
	if (!*field || (!field[1] && strchr(allowed, *out)))
		return 0;
	return error_set(err, "\"%s\" is none of the letters %s", field, allowed);
}

static int read_fields(const char *name, char *const *fields, size_t count, struct constraint *out,
		       struct error *err)
{
	struct suggestion nearest = { .typed = name };
	char form = 0;

	if (c_type_named(name) && count < MAX_FIELDS)
		return read_number(name, fields, out, err);
	for (size_t i = 0; i < COUNT_OF(type_names); i++) {
		suggestion_offer(&nearest, type_names[i]);
		if (strcasecmp(name, type_names[i]) != 0)
			continue;
		out->type = i;
		if (i == TYPE_NUM)
			return read_number(fields[0], fields + 1, out, err);
		if (count > (i == TYPE_PATH ? 3 : 0))
			return error_set(err, "it has too many fields");
		if (read_letter(fields[0], "ARB", &form, err) < 0 ||
		    read_letter(fields[1], "YN", &out->created, err) < 0)
			return -1;
		return read_letter(fields[2], "FD", &out->kind, err);
	}
	if (c_type_named(name))
		return error_set(err, "it has too many fields");
	error_fill(err, EINVAL, "\"%s\" is no type", name);
	return suggestion_hint(
		&nearest,
		"give STR, SPECSTR, ENUM, BOOL, NUM[...], PORT, IP, URL, PATH[...] or "
		"PERMISSION",
		err);
}

static char *trimmed(char *text)
{
	text += strspn(text, " \t");
	for (size_t length = strlen(text); length && strchr(" \t", text[length - 1]);)
		text[--length] = '\0';
	return text;
}

/* Cuts `text` up. */
static int read_one(char *text, struct constraint *out, struct error *err)
{
	char *fields[MAX_FIELDS] = { "", "", "", "" };
	char *inside = text, *name = strsep(&inside, "[");
	char *after = inside ? strchr(inside, ']') : NULL;
	size_t count = 0;

	if (inside && !after)
		return error_set(err, "the ] is missing");
	/* A real list has a comma there. */
	if (after && after[1 + strspn(after + 1, " ,")])
		return error_set(err, "\"%s\" follows the ]", after + 1);
	if (after)
		*after = '\0';
	for (; inside; count++) {
		if (count == MAX_FIELDS)
			return error_set(err, "it has too many fields");
		fields[count] = trimmed(strsep(&inside, ","));
	}
	return read_fields(trimmed(name), fields, count, out, err);
}

int constraints_parse(const char *text, struct constraints *out, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);

	for (char *rest = copy; rest;)
		if (read_one(strsep(&rest, "|"), VEC_ADD(&out->list), err) < 0)
			return error_wrap(err, "the constraint \"%s\"", text);
	return 0;
}

void constraints_free(struct constraints *constraints)
{
	VEC_FREE(&constraints->list);
}
