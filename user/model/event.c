#include "model/event.h"

#include "base/clock.h"
#include "syscall/names.h"

#include <netdb.h>
#include <sys/param.h>
#include <sys/un.h>
#include <sys/wait.h>

static void put_call(struct json_object *object, const struct event *event)
{
	struct json_object *args = json_put(object, "args", json_new_array());

	for (size_t i = 0; event->call->args[i]; i++) {
		bool is_int = strchr("ifd", event->call->args[i]);

		json_append(args, is_int ? json_object_new_int((int32_t)event->args[i])
					 : json_object_new_uint64(event->args[i]));
	}
	if (event->abi != ABI_64)
		json_put_string(object, "abi", abi_name(event->abi));
	json_put_string(object, "fd", fd_kind_name(event->fd_kind));
}

static void put_action(struct json_object *object, const struct rule *rule,
		       const struct rule_action *action)
{
	json_put_string(object, "condition", condition_info(rule->condition)->name);
	if (action->result_kind == RESULT_ERROR)
		json_put_string(object, "errno", errno_label((int)-action->result).text);
	if (action->result_kind == RESULT_VALUE)
		json_put_u64(object, "retval", (uint64_t)action->result);
	if (rule->signal)
		json_put_string(object, "signal", signal_label(rule->signal).text);
	if (action->short_length)
		json_put_u64(object, "short", action->short_length);
	if (rule->delayed)
		json_put_real(object, "delay",
			      clock_seconds(action->delay_ns[AT_ENTRY] + action->delay_ns[AT_EXIT]),
			      9);
}

static void put_outcome(struct json_object *object, const struct event *event)
{
	if (!event->returned)
		return;
	if (errno_of_result(event->result))
		json_put_string(object, "errno", errno_label(errno_of_result(event->result)).text);
	else
		json_put_u64(object, "retval", (uint64_t)event->result);
	if (event->type == EVENT_CALL)
		json_put_real(object, "duration", clock_seconds(event->duration_ns), 6);
}

static void put_details(struct json_object *object, const struct event *event)
{
	switch (event->type) {
	case EVENT_FAULT:
		put_action(object, event->rule, &event->action);
		if (event->sample_id)
			json_put_bool(object, "sampled", true);
		break;
	case EVENT_CALL:
	case EVENT_ERROR:
		put_outcome(object, event);
		break;
	case EVENT_START:
		json_put_int(object, "parent", event->other_pid);
		break;
	case EVENT_SIGNAL:
		json_put_string(object, "signal", signal_label(event->signal).text);
		break;
	case EVENT_EXIT:
		json_put_int(object, "status", wait_status_code(event->wait_status));
		if (WIFSIGNALED(event->wait_status))
			json_put_string(object, "signal",
					signal_label(WTERMSIG(event->wait_status)).text);
		break;
	case EVENT_EXEC:
	case EVENT_SAMPLE:
	case EVENT_AFTERMATH:
		break;
	}
}

struct json_object *event_to_json(const struct event *event, uint64_t start_ns)
{
	static const char *const types[] = {
		[EVENT_FAULT] = "fault", [EVENT_CALL] = "call",	    [EVENT_START] = "start",
		[EVENT_EXEC] = "exec",	 [EVENT_SIGNAL] = "signal", [EVENT_EXIT] = "exit",
		[EVENT_ERROR] = "error", [EVENT_SAMPLE] = "sample", [EVENT_AFTERMATH] = "aftermath",
	};
	struct json_object *object = json_new_object();

	json_put_string(object, "type", types[event->type]);
	if (event->call)
		json_put_string(object, "syscall", event->call->name);
	put_details(object, event);
	json_put_int(object, "pid", event->pid);
	json_put_int(object, "tid", event->tid);
	if (event->inner_tid != event->tid) {
		json_put_int(object, "ns_pid", event->inner_pid);
		json_put_int(object, "ns_tid", event->inner_tid);
	}
	json_put_string(object, "comm", event->comm);
	json_put_real(object, "time", clock_seconds(event->time_ns - start_ns), 6);
	if (event->call)
		put_call(object, event);
	json_put_string(object, "path", event->path);
	json_put_string(object, "address", event->address);
	if (event->rule)
		json_put_string(object, "rule", event->rule->text);
	return object;
}

char *socket_address_text(const void *bytes, size_t length)
{
	struct sockaddr_storage address = { 0 };
	const char *name = ((const struct sockaddr_un *)&address)->sun_path;
	char host[NI_MAXHOST], port[NI_MAXSERV];

	memcpy(&address, bytes, MIN(length, sizeof(address) - 1));
	if (address.ss_family == AF_UNIX)
		return name[0] ? xstrdup(name) : xformat("@%s", name + 1);
	if (getnameinfo((const struct sockaddr *)&address, sizeof(address), host, sizeof(host),
			port, sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		return NULL;
	return xformat(address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

int wait_status_code(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

char *wait_status_text(int wait_status)
{
	if (WIFSIGNALED(wait_status))
		return xformat("killed by %s", signal_label(WTERMSIG(wait_status)).text);
	return xformat("exit status %d", WEXITSTATUS(wait_status));
}
