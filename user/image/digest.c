#include "image/digest.h"

#include "base/text.h"

char *digest_finish(struct sha256_ctx *state)
{
	uint8_t sum[SHA256_DIGEST_SIZE];
	struct text text = { 0 };

	sha256_digest(state, sizeof(sum), sum);
	text_add(&text, DIGEST_PREFIX);
	for (size_t i = 0; i < sizeof(sum); i++)
		text_format(&text, "%02x", sum[i]);
	return text_take(&text);
}

char *digest_of(const void *bytes, size_t length)
{
	struct sha256_ctx state;

	sha256_init(&state);
	sha256_update(&state, length, bytes);
	return digest_finish(&state);
}

const char *digest_digits(const char *text)
{
	const char *digits = text + (after_prefix(text, DIGEST_PREFIX) ? strlen(DIGEST_PREFIX) : 0);
	size_t count = strspn(digits, "0123456789abcdef");

	return count == (size_t)2 * SHA256_DIGEST_SIZE && !digits[count] ? digits : NULL;
}
