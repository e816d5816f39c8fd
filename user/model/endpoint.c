#include "model/endpoint.h"

#include "base/number.h"

#include <arpa/inet.h>
#include <sys/param.h>

#define IPV4_BITS 32
#define IPV6_BITS 128

static void keep_prefix(struct sf_endpoint *endpoint, uint64_t bits)
{
	for (size_t i = 0; i < COUNT_OF(endpoint->mask); i++) {
		uint64_t here = MIN(bits, 32);

		endpoint->mask[i] = htonl((uint32_t)(UINT64_C(0xffffffff) << (32 - here)));
		endpoint->address[i] &= endpoint->mask[i];
		bits -= here;
	}
}

/* Returns how many bits the address has. */
static int parse_address(const char *text, struct sf_endpoint *out, struct error *err)
{
	size_t length = strlen(text);

	if (text[0] == '[' && text[length - 1] == ']') {
		AUTO_FREE char *inside = xstrndup(text + 1, length - 2);

		if (inet_pton(AF_INET6, inside, out->address) == 1)
			return IPV6_BITS;
		return error_set(err, "\"%s\" is not an IPv6 address", inside);
	}
	out->address[2] = SF_IPV4_MAPPED;
	if (inet_pton(AF_INET, text, &out->address[3]) == 1)
		return IPV4_BITS;
	error_fill(err, EINVAL, "\"%s\" is not an IP address", text);
	return error_hint(err, "host names are not looked up; write an address such as 127.0.0.1, "
			       "or [::1] in brackets for IPv6");
}

static int parse_network(char *text, struct sf_endpoint *out, struct error *err)
{
	const char *address = strsep(&text, "/");

	if (!*address)
		return text ? error_set(err, "/%s needs an address before it", text) : 0;
	int width = parse_address(address, out, err);
	uint64_t bits = width;

	if (width < 0)
		return -1;
	if (text && parse_decimal(text, 0, width, &bits, err) < 0)
		return error_wrap(err, "the number of bits");
	keep_prefix(out, IPV6_BITS - width + bits);
	return 0;
}

int endpoint_parse(const char *text, struct sf_endpoint *out, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *after_brackets = copy[0] == '[' ? strchr(copy, ']') : copy;
	uint64_t number = 0;

	*out = (struct sf_endpoint){ .given = true };
	if (!after_brackets)
		return error_set(err, "\"%s\" lacks its closing bracket", text);
	if (!*text) {
		error_fill(err, EINVAL, "expected [ADDRESS][/BITS][:PORT]");
		return error_hint(err, "for example :5432, 10.0.0.0/8, or [::1]:80 in brackets for "
				       "IPv6");
	}
	char *port = strchr(after_brackets, ':');

	if (port)
		*port++ = '\0';
	if (parse_network(copy, out, err) < 0)
		return -1;
	if (port && parse_decimal(port, 1, UINT16_MAX, &number, err) < 0)
		return error_wrap(err, "the port");
	out->port = htons(number);
	return 0;
}
