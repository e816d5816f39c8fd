#include "target/service.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/optional.h"
#include "base/path.h"
#include "target/environment.h"

#include <inttypes.h>

#define DEFAULT_TIMEOUT (60 * SECOND)
#define MAX_TIMEOUT (3600 * SECOND)
#define MAX_SERVICES 32

static int read_timeout(struct json_cursor cursor, uint64_t *out, struct error *err)
{
	*out = DEFAULT_TIMEOUT;
	if (cursor.value &&
	    parse_duration(json_object_get_string(cursor.value), SECOND, out, err) < 0)
		return json_error_at(cursor, err);
	if (*out && *out <= MAX_TIMEOUT)
		return 0;
	error_fill(err, EINVAL, "it must be more than 0, and at most an hour");
	return json_error_at(cursor, err);
}

static int read_steps(struct json_cursor cursor, const struct service *service, struct steps *out,
		      struct error *err)
{
	if (steps_read(cursor, out, err) < 0)
		return -1;
	VEC_EACH(step, &out->list) {
		bool connects = step->kind != STEP_RUN && step->kind != STEP_SIGNAL &&
				step->kind != STEP_SLEEP;

		if (step->of)
			error_fill(err, EINVAL, "a service's step cannot have \"of\"");
		else if (connects && out == &service->setup)
			error_fill(err, EINVAL,
				   "the service is not running yet; send requests to it from the "
				   "target's \"prepare\" or \"setup\", with a client program");
		else if (connects && !service->port)
			error_fill(err, EINVAL, "a request needs the service's \"port\"");
		else
			continue;
		return json_error_at(cursor, err);
	}
	return 0;
}

static int read_address(struct json_cursor cursor, struct service *service, struct error *err)
{
	if (json_get_u64(json_member(cursor, "port"), 1, UINT16_MAX, &service->port, err) < 0 ||
	    json_get_string(json_member(cursor, "socket"), &service->socket, err) < 0)
		return -1;
	if (service->socket ? *service->socket != 0 : service->port != 0)
		return 0;
	error_fill(err, EINVAL, "a service needs an address%s",
		   service->image.name ? ", and its image does not expose exactly one TCP port"
				       : "");
	error_advise(err, "add its \"port\", or the path of its Unix \"socket\"");
	return json_error_at(cursor, err);
}

static int read_command(struct json_cursor cursor, struct service *service, struct error *err)
{
	const struct target_image *image = &service->image;

	if (target_image_read(cursor, &service->image, &service->argv, err) < 0)
		return -1;
	if (!image->name)
		return command_read(json_member(cursor, "start"), &service->argv, err);
	service->directory = image->directory;
	service->user = image->user;
	service->port = image->port;
	return 0;
}

static int read_service(struct json_cursor cursor, struct service *service, struct error *err)
{
	static const char *const keys[] = { "name",	      "note",	    "start", "port",
					    "socket",	      "setup",	    "env",   "user",
					    "ready",	      "folder",	    "share", "stop",
					    "timeout",	      "files",	    "image", "image_id",
					    "image_settings", "entrypoint", NULL };

	if (json_require(cursor, err) < 0 || json_expect_keys(cursor, keys, err) < 0 ||
	    json_require(json_member(cursor, "name"), err) < 0 ||
	    json_get_string(json_member(cursor, "name"), &service->name, err) < 0 ||
	    read_command(cursor, service, err) < 0 || read_address(cursor, service, err) < 0 ||
	    json_get_string(json_member(cursor, "user"), &service->user, err) < 0 ||
	    json_get_string(json_member(cursor, "folder"), &service->directory, err) < 0 ||
	    environment_read(json_member(cursor, "env"), &service->environment, err) < 0 ||
	    target_files_read(json_member(cursor, "files"), &service->files, err) < 0 ||
	    read_timeout(json_member(cursor, "timeout"), &service->timeout_ns, err) < 0 ||
	    read_steps(json_member(cursor, "setup"), service, &service->setup, err) < 0 ||
	    read_steps(json_member(cursor, "ready"), service, &service->ready, err) < 0 ||
	    read_steps(json_member(cursor, "stop"), service, &service->stop, err) < 0)
		return -1;
	service->is_shared = service->directory && !service->image.name;
	return json_get_bool(json_member(cursor, "share"), &service->is_shared, err);
}

static int check_distinct(const struct services *services, const struct service *service,
			  uint64_t target_port, struct error *err)
{
	static const char one_network[] = "all programs share one network, so start one of them on "
					  "another port, and give that as its \"port\"";

	if (!*service->name)
		return error_set(err, "its name is empty");
	if (target_port && service->port == target_port) {
		error_fill(err, EINVAL, "the target itself has the port %" PRIu64, target_port);
		return error_hint(err, "%s", one_network);
	}
	for (const struct service *other = services->list.items; other < service; other++) {
		if (strcmp(other->name, service->name) == 0)
			return error_set(err, "another service has the name \"%s\"", other->name);
		if (!service->port || other->port != service->port)
			continue;
		error_fill(err, EINVAL, "the service \"%s\" has the port %" PRIu64 " already",
			   other->name, other->port);
		return error_hint(err, "%s", one_network);
	}
	return 0;
}

int services_load_images(struct json_object *document, const char *directory, bool renew,
			 image_log *log, struct error *err)
{
	struct json_cursor list = json_member(json_root(document), "services");

	for (size_t i = 0; i < json_length(list) && i < MAX_SERVICES; i++) {
		struct json_cursor item = json_item(list, i);

		if (!json_object_is_type(item.value, json_type_object))
			continue;
		if (renew)
			target_image_replace(item.value, NULL);
		if (target_image_load(item, directory, log, err) < 0)
			return -1;
	}
	return 0;
}

int services_read(struct json_cursor cursor, uint64_t target_port, struct services *out,
		  struct error *err)
{
	if (json_expect(cursor, json_type_array, err) < 0)
		return error_hint(err, "list the services in the order in which they start, each "
				       "with a \"name\"");
	if (json_length(cursor) > MAX_SERVICES) {
		error_fill(err, EINVAL, "a target can have at most %d services", MAX_SERVICES);
		return json_error_at(cursor, err);
	}
	for (size_t i = 0; i < json_length(cursor); i++) {
		struct json_cursor item = json_item(cursor, i);
		struct service *service = VEC_ADD(&out->list);

		if (read_service(item, service, err) < 0)
			return -1;
		if (check_distinct(out, service, target_port, err) < 0)
			return json_error_at(item, err);
	}
	return 0;
}

const struct service *service_at(const struct services *services, uint64_t port, const char *socket)
{
	VEC_EACH(service, &services->list) {
		AUTO_FREE char *path = socket ? path_join(service->directory, socket) : NULL;

		if (path ? strcmp(or_empty(service->socket), path) == 0
			 : port && service->port == port)
			return service;
	}
	return NULL;
}

void services_free(struct services *services)
{
	VEC_EACH(service, &services->list) {
		target_image_free(&service->image);
		target_files_free(&service->files);
		strings_free(&service->argv);
		strings_free(&service->environment);
		steps_free(&service->setup);
		steps_free(&service->ready);
		steps_free(&service->stop);
	}
	VEC_FREE(&services->list);
}
