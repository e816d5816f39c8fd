/* A server under faults may send anything, in any pieces. */
#include "fuzz.h"
#include "run/http_reply.h"

#include <sys/param.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(http_reply_free) struct http_reply reply;
	enum http_progress progress = HTTP_REPLY_PARTIAL;
	size_t piece = size % 7 + 1;

	http_reply_start(&reply, size % 5 == 0);
	for (size_t at = 0; at < size && progress == HTTP_REPLY_PARTIAL; at += piece)
		progress = http_reply_feed(&reply, (const char *)data + at, MIN(piece, size - at));
	if (progress == HTTP_REPLY_PARTIAL)
		http_reply_end(&reply);
	http_reply_header(&reply, "Location");
	return 0;
}
