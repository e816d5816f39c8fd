#include "model/stack.h"

#include "base/hash.h"
#include "base/path.h"

#define ID_DIGITS 12
#define DIGEST_DIGITS 8

uint64_t stack_id(const struct frame *frames, size_t depth)
{
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < depth; i++)
		hash = hash_number(hash_string(hash, path_last(frames[i].module)),
				   frames[i].offset);
	return sf_mix(hash, 0) >> (64 - 4 * ID_DIGITS);
}

void stack_copy(struct stack *copy, const struct stack *stack)
{
	stack_free(copy);
	*copy = *stack;
	copy->frames = xmemdup(stack->frames, stack->depth * sizeof(*stack->frames));
}

void stack_free(struct stack *stack)
{
	free(TAKE(stack->frames));
}

/* Reads `least` to `most` digits. Upper-case letters are no digits here: they name modules. */
static bool take_hex(const char **text, size_t min, size_t max, uint64_t *out)
{
	size_t digits = strspn(*text, "0123456789abcdef");
	AUTO_FREE char *number = xstrndup(*text, digits);

	*out = strtoull(number, NULL, 16);
	*text += digits;
	return digits >= min && digits <= max;
}

/* The digest; then for each frame its module's letter, and how far it is from the frame before. */
static bool parse_layout(const char *text, struct sf_layout *layout)
{
	uint64_t number = 0, place = 0;

	if (!take_hex(&text, DIGEST_DIGITS, DIGEST_DIGITS, &number))
		return false;
	layout->digest = number;
	while (*text) {
		unsigned module = (unsigned char)*text++ - 'A';

		if (module >= SF_MAX_MODULES || layout->frames == SF_MAX_FRAMES ||
		    !take_hex(&text, 0, 5, &number))
			return false;
		place += number;
		layout->slots[layout->frames++] = SF_SLOT(place, module);
	}
	return layout->frames && place < SF_PLACE_LIMIT;
}

int site_key_parse(const char *text, struct site_key *out, struct error *err)
{
	AUTO(strings_free) struct strings layouts = { 0 };
	bool good = take_hex(&text, ID_DIGITS, ID_DIGITS, &out->id) && (!*text || *text == '/');

	strings_split(&layouts, text, "/");
	good = good && layouts.count <= SF_SITE_LAYOUTS;
	for (size_t i = 0; good && i < layouts.count; i++)
		good = parse_layout(layouts.items[i], VEC_ADD(&out->layouts));
	if (good)
		return 0;
	error_fill(err, EINVAL, "this is not a site");
	return error_hint(err, "copy it whole from a profile or a campaign's report");
}

void site_key_print(const struct site_key *key, struct text *out)
{
	text_format(out, SITE_ID_FORMAT, key->id);
	VEC_EACH(layout, &key->layouts) {
		unsigned place = 0;

		text_format(out, "/%08x", layout->digest);
		for (size_t i = 0; i < layout->frames; i++) {
			unsigned slot = layout->slots[i];

			text_format(out, "%c%.0x", 'A' + SF_SLOT_MODULE(slot),
				    SF_SLOT_PLACE(slot) - place);
			place = SF_SLOT_PLACE(slot);
		}
	}
}

void site_key_learn(struct site_key *key, const struct sf_layout *layout)
{
	VEC_EACH(known, &key->layouts)
		if (memcmp(known, layout, sizeof(*layout)) == 0)
			return;
	if (layout->frames && key->layouts.count < SF_SITE_LAYOUTS)
		*VEC_ADD(&key->layouts) = *layout;
}

void site_key_free(struct site_key *key)
{
	VEC_FREE(&key->layouts);
}
