#include "cli/target_options.h"

#include "base/number.h"
#include "cli/message.h"

#include <sched.h>
#include <sys/param.h>

static int set_include(void *field, const char *value, struct error *err)
{
	struct campaign_settings *settings = field;
	AUTO(strings_free) struct strings parts = { 0 };

	strings_split(&parts, value, ",");
	VEC_EACH(part, &parts) {
		if (strcasecmp(*part, "loader") == 0)
			settings->plan.with_loader = true;
		else if (strcasecmp(*part, "runtime") == 0)
			settings->plan.with_runtime = true;
		else if (strcasecmp(*part, "clients") == 0)
			settings->with_clients = true;
		else
			return error_set(err, "\"%s\" is none of loader, runtime and clients",
					 *part);
	}
	return 0;
}

static int set_status(void *field, const char *value, struct error *err)
{
	return parse_decimal(value, 0, UINT8_MAX, field, err);
}

static int set_port(void *field, const char *value, struct error *err)
{
	return parse_decimal(value, 1, UINT16_MAX, field, err);
}

static int set_jobs(void *field, const char *value, struct error *err)
{
	struct campaign_settings *settings = field;

	settings->workers_given = true;
	return parse_decimal(value, 1, CAMPAIGN_MAX_WORKERS, &settings->workers, err);
}

#define AT(member) offsetof(struct target_options, member)

const struct option_row target_option_rows[] = {
	{ 0, "target", "NAME|FILE", option_text, AT(source.name),
	  "In place of COMMAND: a target file, or one of the built-in targets alluxio, hdfs, "
	  "httpd, mariadb, memcached, nginx, postgresql, python, redis, squid and vsftpd." },
	{ 0, "image", "IMAGE", option_text, AT(source.image),
	  "Run in this container image, with its entry point, environment, user and working "
	  "directory: a local image of Docker or Podman, an OCI archive or a file from docker "
	  "save. "
	  "COMMAND replaces the image's command, and paths in options are the image's." },
	{ 0, "image-id", "ID", option_text, AT(source.image_id),
	  "Use only the image with this id, whichever has IMAGE's name now." },
	{ 0, "http", "REQUEST", option_list, AT(source.http.requests),
	  "COMMAND is an HTTP server. Send it this request, a path such as /orders or 'POST "
	  "/orders BODY', and expect the reply that it gives without faults. May be repeated." },
	{ 0, "http-header", "HEADER", option_list, AT(source.http.headers),
	  "A header for all requests of --http, as 'NAME: VALUE'. May be repeated." },
	{ 0, "port", "N", set_port, AT(source.http.port),
	  "The port for --http (default: the one on which the server answers)." },
	{ 'j', "jobs", "N", set_jobs, AT(campaign),
	  "How many runs at a time (default: one for each core)." },
	{ 0, "stdin", "FILE", option_text, AT(source.input),
	  "Give FILE as standard input (default: nothing)." },
	{ 0, "status", "N", set_status, AT(source.status),
	  "The exit status that means success (default: 0)." },
	{ 0, "ignore", "PATH", option_list, AT(source.ignore),
	  "A file or directory that it writes, and that is no part of its result. May be "
	  "repeated." },
	{ 0, "writable", "DIR", option_list, AT(source.writable),
	  "Without root, only the current directory, /tmp and these can be written to. The writes "
	  "are "
	  "thrown away all the same. May be repeated." },
	{ 0, "include", "loader,runtime,clients", set_include, AT(campaign),
	  "Also fault the dynamic loader and the C library's reading of locales, time zones and "
	  "users; the start-up, imports, memory and launchers of a runtime such as Python; or the "
	  "programs that a "
	  "target's workload runs. May be repeated." },
	{ 0, "timeout", "TIME", option_duration, AT(campaign.limits.time_ns),
	  "The most that one run may take (default: 60s for a golden run; a trial's limit follows "
	  "from the golden runs' time)." },
	{ 0, "max-memory", "SIZE", option_size, AT(campaign.limits.memory),
	  "For one run (default: 2G)." },
	{ 0, "max-processes", "N", option_count, AT(campaign.limits.processes),
	  "For one run, threads included (default: 1000)." },
	{ 0, "max-output", "SIZE", option_size, AT(campaign.limits.output),
	  "For one run's output and logs (default: 64M)." },
	{ 0, "max-disk", "SIZE", option_size, AT(campaign.limits.disk),
	  "For all that one run writes, which is held in memory (default: 1G)." },
	{ 0 },
};

struct target_options target_options_default(void)
{
	cpu_set_t cores;
	int count = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;

	return (struct target_options){
		.source.log = message,
		.campaign = {
			.limits = { .memory = UINT64_C(2) << 30, .output = 64 << 20, .disk = 1 << 30, .processes = 1000 },
			.workers = MIN(count, CAMPAIGN_MAX_WORKERS),
			.kind = CAMPAIGN_SYSCALLS,
			.log = message,
		},
	};
}

int target_options_finish(const struct command *command, struct target_options *options,
			  struct error *err)
{
	const struct target_source *source = &options->source;

	if (source->name ? source->argv.count : !source->argv.count && !source->image)
		return command_misuse(command, "give either --target or a command", err);
	if (source->name && source->http.requests.count)
		return command_misuse(
			command, "--http needs a command; a target has http steps instead", err);
	if (!source->http.requests.count && (source->http.headers.count || source->http.port))
		return command_misuse(command, "--http-header and --port need --http", err);
	target_extend_path();
	options->campaign.target = &options->target;
	return target_load(&options->source, &options->target, err);
}

void target_options_free(struct target_options *options)
{
	target_source_free(&options->source);
	target_free(&options->target);
	strings_free(&options->campaign.plan.paths);
	strings_free(&options->campaign.plan.except);
}

int status_of_failure(const struct error *err, const char *advice)
{
	if (err->code >= 0)
		return -1;
	message("interrupted%s", advice);
	return 128 - err->code;
}
