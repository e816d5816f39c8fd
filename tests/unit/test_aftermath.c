#include "base/clock.h"
#include "check.h"
#include "observe/aftermath.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

struct fixture {
	struct aftermath *aftermath;
	struct rule rule;
	struct text reports;
	uint64_t now, interval;
};

static void record_report(void *context, UNUSED pid_t tid, UNUSED void *id,
			  struct aftermath_summary *summary)
{
	text_format(&((struct fixture *)context)->reports, "[%s]", summary->text);
}

static void begin(struct fixture *fixture)
{
	*fixture = (struct fixture){ .rule = { .result_kind = RESULT_ERROR, .result = -EIO },
				     .interval = MICROSECOND };
	fixture->aftermath = aftermath_new(
		(struct aftermath_sink){ .report = record_report, .context = fixture }, NEVER);
}

static struct event event_on(struct fixture *fixture, const char *name, int fd)
{
	return (struct event){ .type = EVENT_CALL,
			       .time_ns = fixture->now += fixture->interval,
			       .pid = 7,
			       .tid = 7,
			       .call = syscall_named(name),
			       .args = { fd },
			       .returned = true };
}

static void call(struct fixture *fixture, const char *name, int fd, const char *text)
{
	struct event event = event_on(fixture, name, fd);

	event.text = text;
	event.text_length = strlen(text);
	aftermath_take(fixture->aftermath, &event);
}

static void fault(struct fixture *fixture, int times)
{
	while (times--) {
		struct event as_call = event_on(fixture, "read", 3), as_fault = as_call;

		as_fault.type = EVENT_FAULT;
		as_fault.rule = &fixture->rule;
		as_fault.action = rule_action(&fixture->rule, 0);
		aftermath_take(fixture->aftermath, &as_fault);
		aftermath_take(fixture->aftermath, &as_call);
	}
}

static void end(struct fixture *fixture, int wait_status, const char *expected)
{
	struct event event = { .type = EVENT_EXIT, .pid = 7, .tid = 7, .wait_status = wait_status };

	aftermath_take(fixture->aftermath, &event);
	CHECK_TEXT(text_string(&fixture->reports), expected);
	aftermath_free(fixture->aftermath);
	text_free(&fixture->reports);
}

static void a_retry_that_works(void)
{
	struct fixture fixture;

	begin(&fixture);
	fault(&fixture, 2);
	call(&fixture, "read", 3, "");
	call(&fixture, "close", 3, "");
	end(&fixture, SIGTERM, "[retried 2 times and succeeded]");
}

static void a_log_line_in_pieces(void)
{
	struct fixture fixture;

	begin(&fixture);
	fault(&fixture, 1);
	call(&fixture, "write", 2, "cat: ");
	call(&fixture, "write", 2, "\033bad\n");
	call(&fixture, "close", 3, "");
	end(&fixture, W_EXITCODE(1, 0),
	    "[logged \"cat: \\x1bbad\", closed descriptor 3, exited with status 1]");
}

static void output_is_no_log(void)
{
	struct fixture fixture;

	begin(&fixture);
	fault(&fixture, 1);
	call(&fixture, "write", 1, "1234 5 in\n");
	end(&fixture, 0, "[went on regardless, exited with status 0]");
}

static void a_fault_after_a_close_is_no_retry(void)
{
	struct fixture fixture;

	begin(&fixture);
	fault(&fixture, 1);
	call(&fixture, "close", 3, "");
	fault(&fixture, 1);
	end(&fixture, SIGSEGV, "[closed descriptor 3][crashed with SIGSEGV]");
}

static void check_read_after_close_by(pid_t pid, const char *expected)
{
	struct fixture fixture;

	begin(&fixture);
	fault(&fixture, 1);
	struct event close = event_on(&fixture, "close", 3);

	close.pid = pid;
	close.tid = 8;
	aftermath_take(fixture.aftermath, &close);
	call(&fixture, "read", 3, "");
	end(&fixture, SIGTERM, expected);
}

static void any_thread_may_close_the_descriptor(void)
{
	check_read_after_close_by(7, "[went on regardless]");
	check_read_after_close_by(8, "[retried 1 time and succeeded]");
}

static void only_quick_retries_are_spinning(void)
{
	struct fixture fixture;

	begin(&fixture);
	fault(&fixture, 201);
	end(&fixture, SIGKILL, "[began to spin (200 retries)]");
	begin(&fixture);
	fixture.interval = SECOND;
	fault(&fixture, 201);
	end(&fixture, SIGKILL, "[retried 200 times]");
}

static void open_file(struct fixture *fixture, enum event_type type, int flags, uint64_t site)
{
	struct event event = event_on(fixture, "openat", AT_FDCWD);

	event.type = type;
	event.path = "/state";
	event.args[2] = flags;
	event.stack = &(struct stack){ .id = site };
	event.rule = &fixture->rule;
	event.action = rule_action(&fixture->rule, 0);
	aftermath_take(fixture->aftermath, &event);
}

static void opening_for_another_purpose_is_no_retry(void)
{
	struct fixture fixture;

	begin(&fixture);
	open_file(&fixture, EVENT_FAULT, O_RDONLY, 1);
	open_file(&fixture, EVENT_CALL, O_WRONLY | O_TRUNC, 1);
	end(&fixture, SIGTERM, "[went on regardless]");
	begin(&fixture);
	open_file(&fixture, EVENT_FAULT, O_RDONLY, 1);
	call(&fixture, "fsync", 4, "");
	open_file(&fixture, EVENT_CALL, O_RDONLY, 2);
	end(&fixture, SIGTERM, "[went on regardless]");
	begin(&fixture);
	open_file(&fixture, EVENT_FAULT, O_RDONLY | O_NOATIME, 1);
	open_file(&fixture, EVENT_CALL, O_RDONLY, 2);
	end(&fixture, SIGTERM, "[retried 1 time and succeeded]");
}

RUN_TESTS(TEST(opening_for_another_purpose_is_no_retry), TEST(a_retry_that_works),
	  TEST(a_log_line_in_pieces), TEST(output_is_no_log),
	  TEST(any_thread_may_close_the_descriptor), TEST(a_fault_after_a_close_is_no_retry),
	  TEST(only_quick_retries_are_spinning))
