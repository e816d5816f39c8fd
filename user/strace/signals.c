#include "strace/signals.h"

#include "strace/strings.h"
#include "syscall/names.h"

#include <sys/wait.h>

#define CODE(signal, name)                                                                         \
	{                                                                                          \
		signal, name, #name                                                                \
	}

static void log_code(struct text *out, const siginfo_t *info)
{
	static const struct {
		int signal; /* 0 for any */
		int code;
		const char *name;
	} codes[] = {
		CODE(0, SI_USER),	    CODE(0, SI_KERNEL),
		CODE(0, SI_QUEUE),	    CODE(0, SI_TIMER),
		CODE(0, SI_TKILL),	    CODE(SIGCHLD, CLD_EXITED),
		CODE(SIGCHLD, CLD_KILLED),  CODE(SIGCHLD, CLD_DUMPED),
		CODE(SIGCHLD, CLD_STOPPED), CODE(SIGCHLD, CLD_CONTINUED),
		CODE(SIGSEGV, SEGV_MAPERR), CODE(SIGSEGV, SEGV_ACCERR),
		CODE(SIGBUS, BUS_ADRERR),   CODE(SIGFPE, FPE_INTDIV),
	};

	for (size_t i = 0; i < COUNT_OF(codes); i++) {
		if (codes[i].code == info->si_code &&
		    (!codes[i].signal || codes[i].signal == info->si_signo)) {
			text_add(out, codes[i].name);
			return;
		}
	}
	text_format(out, "%d", info->si_code);
}

static void log_origin(struct text *out, const siginfo_t *info)
{
	int signal = info->si_signo, code = info->si_code;
	bool was_sent = code == SI_USER || code == SI_TKILL || code == SI_QUEUE;

	if (was_sent || signal == SIGCHLD)
		text_format(out, ", si_pid=%d, si_uid=%u", info->si_pid, info->si_uid);
	if (was_sent)
		return;
	if (signal == SIGCHLD && code == CLD_EXITED) {
		text_format(out, ", si_status=%d", info->si_status);
	} else if (signal == SIGCHLD) {
		text_format(out, ", si_status=%s", signal_label(info->si_status).text);
	} else if (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE) {
		text_add(out, ", si_addr=");
		log_pointer(out, (uintptr_t)info->si_addr);
	}
}

void log_signal(struct text *out, int signal, const siginfo_t *info)
{
	const struct label name = signal_label(signal);

	if (!info) {
		text_format(out, "--- stopped by %s ---", name.text);
		return;
	}
	text_format(out, "--- %s {si_signo=%s, si_code=", name.text, name.text);
	log_code(out, info);
	log_origin(out, info);
	text_add(out, "} ---");
}

void log_end(struct text *out, int wait_status)
{
	if (WIFSIGNALED(wait_status))
		text_format(out, "+++ killed by %s%s +++", signal_label(WTERMSIG(wait_status)).text,
			    WCOREDUMP(wait_status) ? " (core dumped)" : "");
	else
		text_format(out, "+++ exited with %d +++", WEXITSTATUS(wait_status));
}
