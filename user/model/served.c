#include "model/served.h"

static const struct codec_field route_fields[] = {
	ALWAYS(struct port_route, request, "request"),
	ALWAYS(struct port_route, port, "port"),
	{ 0 },
};
static const struct codec route_codec = STRUCT_CODEC(struct port_route, route_fields);
static const struct codec routes_codec = LIST_CODEC(&route_codec);
static const struct codec ports_codec = LIST_CODEC(&u64_codec);

static const struct codec_field map_fields[] = {
	OPTIONAL_AS(struct port_map, listening, "listening", &ports_codec),
	OPTIONAL_AS(struct port_map, routes, "routes", &routes_codec),
	OPTIONAL(struct port_map, usual, "usual"),
	OPTIONAL(struct port_map, gave_up, "gave_up"),
	{ 0 },
};
const struct codec port_map_codec = STRUCT_CODEC(struct port_map, map_fields);

static const struct codec_field reply_fields[] = {
	ALWAYS(struct kept_reply, occasion, "occasion"),
	ALWAYS(struct kept_reply, request, "request"),
	ALWAYS(struct kept_reply, label, "label"),
	ALWAYS(struct kept_reply, status, "status"),
	OPTIONAL(struct kept_reply, is_write, "write"),
	OPTIONAL(struct kept_reply, after_faults, "after_faults"),
	OPTIONAL(struct kept_reply, after_restart, "after_restart"),
	OPTIONAL(struct kept_reply, after_failure, "after_failure"),
	OPTIONAL(struct kept_reply, after_failed_write, "after_failed_write"),
	{ 0 },
};
static const struct codec reply_codec = STRUCT_CODEC(struct kept_reply, reply_fields);
const struct codec kept_replies_codec = LIST_CODEC(&reply_codec);
