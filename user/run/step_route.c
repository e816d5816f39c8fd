#include "run/step_route.h"

#include "base/clock.h"
#include "base/hash.h"
#include "run/server_ports.h"
#include "run/step_http.h"
#include "run/wait.h"

#include <sys/param.h>

#define SETTLING (250 * MILLISECOND) /* without a new port, before the search tries any */
#define SEARCH_PAUSE (50 * MILLISECOND)
#define MIN_PROBE_TIMEOUT SECOND
#define MAX_PROBE_TIMEOUT (8 * SECOND)
#define FOR_EVER (UINT64_MAX / 2)

static uint64_t route_key(const struct step *step)
{
	return hash_string(hash_string(HASH_START, step->http.method), step->http.path);
}

static uint64_t routed_port(const struct port_map *map, const struct step *step)
{
	VEC_EACH(route, &map->routes)
		if (route->request == route_key(step))
			return route->port;
	return 0;
}

static int refuse(struct exchange *exchange)
{
	*exchange->answer = (struct answer){ .reply = REPLY_REFUSED };
	exchange_describe(exchange, NULL, &(struct text){ 0 });
	return 0;
}

/* A server on "localhost" may listen on ::1 alone. */
static int attempt_named_port(struct exchange *exchange, struct error *err)
{
	struct run *run = exchange->client->run;
	const union socket_address usual = address_of_port(run->port);
	AUTO(server_ports_free) struct server_ports ports = { 0 };

	if (http_attempt_at(exchange, &usual, err) < 0)
		return -1;
	if (exchange->answer->reply != REPLY_REFUSED)
		return 0;
	server_ports_scan(run, &ports);

	const union socket_address *own = server_ports_find(&ports, run->port);

	return own ? http_attempt_at(exchange, own, err) : 0;
}

static bool is_used(const struct port_map *map, uint64_t port)
{
	VEC_EACH(route, &map->routes)
		if (route->port == port)
			return true;
	return port == map->usual;
}

static void note_unused_ports(struct run *run, const struct port_map *map)
{
	static const char note[] = "the server listens on a port to which no request went; --port, "
				   "or \"port\" in a target, chooses one";
	struct strings *notes = &run->recorder.details.not_covered;

	VEC_EACH(port, &map->listening)
		if (!is_used(map, *port) && strings_find(notes, note) < 0)
			strings_add(notes, note);
}

/* A server is not ready until it has all the ports that the requests need. */
static int attempt_mapped_port(struct exchange *exchange, const struct port_map *map,
			       struct error *err)
{
	struct run *run = exchange->client->run;
	uint64_t port = routed_port(map, exchange->step);
	AUTO(server_ports_free) struct server_ports ports = { 0 };

	note_unused_ports(run, map);
	server_ports_scan(run, &ports);
	VEC_EACH(route, &map->routes)
		if (exchange->client->awaits_start && !server_ports_match(&ports, map, route->port))
			return refuse(exchange);
	const union socket_address *address =
		server_ports_match(&ports, map, port ? port : map->usual);

	if (!address)
		return refuse(exchange);
	exchange->client->found_port = address_port(address);
	return http_attempt_at(exchange, address, err);
}

static bool has_changed(const struct port_map *map, const struct server_ports *ports)
{
	VEC_EACH(port, &map->listening)
		if (!server_ports_find(ports, *port))
			return true;
	return map->listening.count != ports->list.count;
}

static bool may_wait(const struct exchange *exchange, uint64_t after_change)
{
	const struct client *client = exchange->client;

	return client->run->main.running && !client->run->aborted &&
	       clock_now() <
		       MIN(client->search.changed + after_change, exchange->deadlines.timeout);
}

static void await_steady_ports(struct exchange *exchange, struct server_ports *ports)
{
	struct port_search *search = &exchange->client->search;
	struct run *run = exchange->client->run;
	struct port_map *map = &run->recorder.details.ports;

	for (;;) {
		server_ports_scan(run, ports);
		if (has_changed(map, ports)) {
			search->changed = clock_now();
			map->listening.count = 0;
			VEC_EACH(address, &ports->list)
				*VEC_ADD(&map->listening) = address_port(address);
		}
		if (!ports->list.count || !may_wait(exchange, SETTLING))
			return;
		run_sleep(run, SEARCH_PAUSE);
	}
}

/* It grows while no port answers, since a server may be slow with a page that it does not have. */
static uint64_t probe_timeout(const struct client *client)
{
	uint64_t waited = client->run->recorder.details.ports.usual
				  ? 0
				  : clock_now() - client->search.changed;

	return MIN(MAX(waited, MIN_PROBE_TIMEOUT), MAX_PROBE_TIMEOUT);
}

/* Asks each port that is new, or with `again` has not answered, for a page that cannot exist. */
static int classify_ports(struct exchange *exchange, const struct server_ports *ports, bool again,
			  struct error *err)
{
	struct map *kinds = &exchange->client->search.kinds;
	const struct step probe = { .kind = STEP_HTTP,
				    .http = { .method = "GET", .path = "/sysfault-no-such-page" },
				    .fresh = true };

	VEC_EACH(address, &ports->list) {
		enum port_kind kind = (uintptr_t)map_get(kinds, address_port(address));
		uint64_t limit = clock_now() + probe_timeout(exchange->client);
		struct answer answer;
		struct exchange asking = {
			exchange->client, &probe, { UINT64_MAX, limit }, &answer, .label = ""
		};

		if (kind && !(again && kind == PORT_WITHOUT_HTTP))
			continue;
		if (http_attempt_at(&asking, address, err) < 0)
			return -1;
		kind = !answer.status			  ? PORT_WITHOUT_HTTP
		       : answer.status < HTTP_FIRST_ERROR ? PORT_WITH_ANY_PAGE
							  : PORT_WITH_OWN_PAGES;
		map_put(kinds, address_port(address), (void *)(uintptr_t)kind);
	}
	return 0;
}

static int compare_ports(const void *one, const void *other)
{
	return address_port(one) - address_port(other);
}

/* Returns 1 once a port has served the request. `fallback` gets the one that came nearest. */
static int try_ports(struct exchange *exchange, const struct server_ports *ports,
		     union socket_address *fallback, struct error *err)
{
	const struct answer *answer = exchange->answer;
	struct client *client = exchange->client;

	for (enum port_kind kind = PORT_WITH_OWN_PAGES; kind < PORT_WITHOUT_HTTP; kind++) {
		VEC_EACH(address, &ports->list) {
			if ((uintptr_t)map_get(&client->search.kinds, address_port(address)) !=
			    kind)
				continue;
			if (http_attempt_at(exchange, address, err) < 0)
				return -1;
			bool lacks_page = answer->status == HTTP_STATUS_NOT_FOUND;

			if (!lacks_page || !address_port(fallback))
				*fallback = *address;
			/* Any port passes a step that allows a 404. */
			if (answer->reply == REPLY_OK && !lacks_page)
				return 1;
			/* Another port would hide the failure of the one that has the page. */
			if (!lacks_page && kind == PORT_WITH_OWN_PAGES &&
			    answer->status >= HTTP_STATUS_INTERNAL_SERVER_ERROR)
				return 0;
		}
	}
	return 0;
}

static int search_ports(struct exchange *exchange, struct error *err)
{
	struct run *run = exchange->client->run;
	struct port_map *map = &run->recorder.details.ports;
	AUTO(server_ports_free) struct server_ports ports = { 0 };
	union socket_address nearest = { .v6 = { 0 } };
	int served = 0;

	/* The right port may open later than the others. */
	for (bool again = false;
	     !served && (!again || may_wait(exchange, address_port(&nearest) ? run->target->grace_ns
									     : FOR_EVER));
	     again = true) {
		run_sleep(run, again ? SEARCH_PAUSE : 0);
		await_steady_ports(exchange, &ports);
		VEC_SORT(&ports.list, compare_ports);
		if (classify_ports(exchange, &ports, again || !map->usual, err) < 0 ||
		    (served = try_ports(exchange, &ports, &nearest, err)) < 0)
			return -1;
	}
	uint64_t port = address_port(&nearest);

	if (!port) {
		map->gave_up = run->main.running;
		return refuse(exchange);
	}
	if (!map->usual || (served && !map->routes.count))
		map->usual = port;
	exchange->client->found_port = port;
	if (!served)
		return http_attempt_at(exchange, &nearest, err);
	if (!routed_port(map, exchange->step))
		*VEC_ADD(&map->routes) = (struct port_route){ route_key(exchange->step), port };
	return 0;
}

int attempt_http(struct exchange *exchange, struct error *err)
{
	const struct run *run = exchange->client->run;

	if (run->port)
		return attempt_named_port(exchange, err);
	if (run->resources->ports)
		return attempt_mapped_port(exchange, run->resources->ports, err);
	return search_ports(exchange, err);
}
