#include "model/probe.h"

#include "base/quote.h"

static const char *const kind_names[] = {
	[PROBE_HTTP] = "http",
	[PROBE_TCP] = "tcp",
	[PROBE_RUN] = "run",
};
static const struct codec kind_codec = ENUM_CODEC(kind_names);
static const struct codec statuses_codec = LIST_CODEC(&int_codec);

static const struct codec_field probe_fields[] = {
	ALWAYS_AS(struct probe, kind, "kind", &kind_codec),
	OPTIONAL(struct probe, address, "address"),
	OPTIONAL(struct probe, method, "method"),
	OPTIONAL(struct probe, headers, "headers"),
	OPTIONAL_AS(struct probe, statuses, "statuses", &statuses_codec),
	OPTIONAL(struct probe, send, "send"),
	OPTIONAL(struct probe, ca_file, "ca_file"),
	OPTIONAL(struct probe, insecure, "insecure"),
	OPTIONAL(struct probe, argv, "argv"),
	OPTIONAL(struct probe, expect, "expect"),
	ALWAYS(struct probe, within_ns, "within_ns"),
	{ 0 },
};
const struct codec probe_codec = STRUCT_CODEC(struct probe, probe_fields);
const struct codec probe_list_codec = LIST_CODEC(&probe_codec);

char *probe_describe(const struct probe *probe)
{
	if (probe->kind == PROBE_RUN)
		return quote_command_label(&probe->argv);
	if (probe->kind == PROBE_TCP)
		return xformat("TCP %s", probe->address);

	const char *host = strchr(probe->address, '/') + 2;
	const char *at = memrchr(host, '@', strcspn(host, "/?#"));

	return xformat("%s %.*s%s", probe->method, (int)(host - probe->address), probe->address,
		       at ? at + 1 : host);
}
