#include "run/port_search.h"

#include "base/clock.h"
#include "base/quote.h"
#include "run/phases.h"
#include "run/setup.h"

#include <inttypes.h>

#define SHOWN_OUTPUT 500

struct run_spec port_search_spec(const struct run_spec *spec, struct fault_set *none)
{
	static const struct phase *const phases[] = { &phase_set_up, &phase_start, &phase_workload,
						      &phase_check, NULL };

	return (struct run_spec){ .env = spec->env,
				  .workload = spec->workload,
				  .phases = phases,
				  .faults = none,
				  .timeouts = spec->timeouts,
				  .engine = RUN_UNTRACED,
				  .golden = spec->golden };
}

const struct port_map *known_ports_of(const struct known_ports *known, size_t workload)
{
	return map_get(&known->by_workload, workload + 1);
}

void known_ports_add(struct known_ports *known, size_t workload, struct run_result *run)
{
	if (!run->details.ports.usual)
		return;
	map_put(&known->by_workload, workload + 1,
		xmemdup(&run->details.ports, sizeof(struct port_map)));
	run->details.ports = (struct port_map){ 0 };
}

static void add_end(struct text *out, const char *label, const struct artifact *output)
{
	size_t length = SHOWN_OUTPUT;
	const char *end = artifact_end(output, &length);

	if (!length)
		return;
	text_format(out, "\nits %s ends:\n", label);
	quote_utf8(out, end, length);
}

int known_ports_check(struct known_ports *known, const struct target *target,
		      const struct run_result *run, struct error *err)
{
	const struct port_map *map = &run->details.ports;
	AUTO(text_free) struct text why = { 0 };

	if (!map->gave_up || map->usual)
		return 0;
	text_add(&why, map->listening.count ? "answers HTTP on none of its ports:"
					    : "listens on no TCP port");
	VEC_EACH(port, &map->listening)
		text_format(&why, " %" PRIu64, *port);
	add_end(&why, "standard error", &run->err);
	add_end(&why, "standard output", &run->out);
	error_fill(&known->failure, ETIMEDOUT, "after %.0f s, %s %s",
		   clock_seconds(run->stats.duration_ns), target->name, why.bytes);
	error_advise(&known->failure,
		     "requests go to a TCP port, without TLS; if the server is only slow to "
		     "start, raise --timeout");
	*err = known->failure;
	return -1;
}

static void free_map(void *map)
{
	codec_free(&port_map_codec, map);
	free(map);
}

void known_ports_free(struct known_ports *known)
{
	map_free(&known->by_workload, free_map);
}
