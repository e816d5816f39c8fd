#include "base/clock.h"
#include "check.h"
#include "observe/aftermath.h"

#include <signal.h>
#include <sys/wait.h>

struct misconf_run {
	struct aftermath *aftermath;
	struct rule rule;
	struct text told;
	uint64_t now, pace;
};

static void note(void *context, UNUSED struct json_object *fault, struct json_object *story)
{
	text_format(&((struct misconf_run *)context)->told, "[%s]", json_text(story, "summary"));
}

static void begin(struct misconf_run *scene)
{
	*scene = (struct misconf_run){ .rule = { .result_kind = RESULT_ERROR, .result = -EIO },
				       .pace = MICROSECOND };
	scene->aftermath =
		aftermath_new((struct aftermath_sink){ .tell = note, .context = scene }, NEVER);
}

static struct event event_on(struct misconf_run *scene, const char *name, int fd)
{
	return (struct event){ .type = EVENT_CALL,
			       .time_ns = scene->now += scene->pace,
			       .pid = 7,
			       .tid = 7,
			       .call = syscall_named(name),
			       .args = { fd },
			       .returned = true };
}

static void call(struct misconf_run *scene, const char *name, int fd, const char *text)
{
	struct event event = event_on(scene, name, fd);

	event.text = text;
	event.text_length = strlen(text);
	aftermath_take(scene->aftermath, &event);
}

static void fault(struct misconf_run *scene, int times)
{
	while (times--) {
		struct event as_call = event_on(scene, "read", 3), as_fault = as_call;

		as_fault.type = EVENT_FAULT;
		as_fault.rule = &scene->rule;
		aftermath_take(scene->aftermath, &as_fault);
		aftermath_take(scene->aftermath, &as_call);
	}
}

static void end(struct misconf_run *scene, int wait_status, const char *expected)
{
	struct event event = { .type = EVENT_EXIT, .pid = 7, .tid = 7, .wait_status = wait_status };

	aftermath_take(scene->aftermath, &event);
	CHECK_TEXT(text_string(&scene->told), expected);
	aftermath_free(scene->aftermath);
	text_free(&scene->told);
}

static void a_retry_that_works(void)
{
	struct misconf_run scene;

	begin(&scene);
	fault(&scene, 2);
	call(&scene, "read", 3, "");
	call(&scene, "close", 3, "");
	end(&scene, SIGTERM, "[retried 2 times and succeeded]");
}

static void a_log_line_in_pieces(void)
{
	struct misconf_run scene;

	begin(&scene);
	fault(&scene, 1);
	call(&scene, "write", 2, "cat: ");
	call(&scene, "write", 2, "\033bad\n");
	call(&scene, "close", 3, "");
	end(&scene, W_EXITCODE(1, 0),
	    "[logged \"cat: \\x1bbad\", closed descriptor 3, exited with status 1]");
}

static void output_is_no_log(void)
{
	struct misconf_run scene;

	begin(&scene);
	fault(&scene, 1);
	call(&scene, "write", 1, "1234 5 in\n");
	end(&scene, 0, "[went on regardless, exited with status 0]");
}

static void a_closed_descriptor_starts_a_new_story(void)
{
	struct misconf_run scene;

	begin(&scene);
	fault(&scene, 1);
	call(&scene, "close", 3, "");
	fault(&scene, 1);
	end(&scene, SIGSEGV, "[closed descriptor 3][crashed with SIGSEGV]");
}

static void only_quick_retries_are_spinning(void)
{
	struct misconf_run scene;

	begin(&scene);
	fault(&scene, 201);
	end(&scene, SIGKILL, "[began to spin (200 retries)]");
	begin(&scene);
	scene.pace = SECOND;
	fault(&scene, 201);
	end(&scene, SIGKILL, "[retried 200 times]");
}

RUN_TESTS(TEST(a_retry_that_works), TEST(a_log_line_in_pieces), TEST(output_is_no_log),
	  TEST(a_closed_descriptor_starts_a_new_story), TEST(only_quick_retries_are_spinning))
