#include "profile/handlers.h"

#include "base/process.h"
#include "base/process_memory.h"
#include "profile/profile.h"
#include "syscall/structs.h"

#include <signal.h>

#define FIRST_FREE_SIGNAL 34 /* the C library keeps the two before it for itself */

/* A bit for each signal, as in /proc. */
struct handlers {
	uint64_t handled, interrupting;
};

/* Handlers of the others end the program, or are the C library's own. */
static bool may_interrupt(uint64_t signal)
{
	if (signal >= SIGSYS)
		return signal >= FIRST_FREE_SIGNAL && signal <= 64;
	return signal && signal != SIGSEGV && signal != SIGBUS && signal != SIGILL &&
	       signal != SIGFPE && signal != SIGABRT && signal != SIGTRAP;
}

static struct handlers *handlers_of(struct map *processes, pid_t pid)
{
	if (!map_get(processes, pid))
		map_put(processes, pid, NEW(struct handlers));
	return map_get(processes, pid);
}

static void set_handler(struct handlers *handlers, const struct event *call)
{
	/* i386's old sigaction has the mask before the flags. */
	size_t flags_word = syscall_is_among(call->call, "sigaction") ? 2 : 1;
	uint64_t handler = 0, flags = 0;

	if (call->result || !may_interrupt(call->args[0]) ||
	    !read_abi_word(call->tid, call->abi, call->args[1], 0, &handler) ||
	    !read_abi_word(call->tid, call->abi, call->args[1], flags_word, &flags))
		return;
	uint64_t bit = UINT64_C(1) << (call->args[0] - 1);

	handlers->handled &= ~bit;
	handlers->interrupting &= ~bit;
	if (handler <= (uint64_t)SIG_IGN)
		return;
	handlers->handled |= bit;
	handlers->interrupting |= flags & SA_RESTART ? 0 : bit;
}

void handlers_take(struct map *processes, const struct event *event)
{
	if (event->type == EVENT_START) {
		struct handlers inherited = *handlers_of(processes, event->other_pid);

		*handlers_of(processes, event->pid) = inherited;
	} else if (event->type == EVENT_EXEC) {
		*handlers_of(processes, event->pid) = (struct handlers){ 0 };
	} else if (event->type == EVENT_CALL &&
		   syscall_is_among(event->call, "rt_sigaction sigaction")) {
		set_handler(handlers_of(processes, event->pid), event);
	}
}

static uint64_t blocked_signals(const struct event *call)
{
	AUTO(text_free) struct text status = { 0 };
	uint64_t mask = 0;

	/* These wait with a mask of their own. pselect6 has a pointer to the pointer to it. */
	if (syscall_is_among(call->call, "ppoll") &&
	    memory_read_all(call->tid, call->args[3], &mask, sizeof(mask)))
		return mask;
	if (syscall_is_among(call->call, "pselect6") &&
	    read_abi_word(call->tid, call->abi, call->args[5], 0, &mask) &&
	    memory_read_all(call->tid, mask, &mask, sizeof(mask)))
		return mask;
	process_read(call->tid, "status", &status);

	const char *line = strstr(text_string(&status), "\nSigBlk:");

	return line ? strtoull(line + strlen("\nSigBlk:"), NULL, 16) : 0;
}

unsigned handlers_traits(const struct map *processes, const struct event *call)
{
	const struct handlers *handlers = map_get(processes, call->pid);
	uint64_t open = handlers && handlers->handled ? ~blocked_signals(call) : 0;

	if (!open)
		return 0;
	return (handlers->handled & open ? TRAIT_HANDLES_SIGNALS : 0) |
	       (handlers->interrupting & open ? TRAIT_INTERRUPTIBLE : 0);
}
