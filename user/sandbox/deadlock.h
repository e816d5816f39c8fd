/*
 * Detects a deadlock in a sandbox. No event comes from outside, so nothing can happen once every
 * thread is blocked in a call with no timeout and no timer is pending.
 */
#pragma once

#include "sandbox/proc_scan.h"

/*
 * The calls that start timers which /proc does not show. The caller must know that none was made.
 */
#define DEADLOCK_TIMER_CALLS                                                                       \
	"?alarm,setitimer,timer_settime,timerfd_settime,?timer_settime64,?timerfd_settime64,"      \
	"io_uring_setup"

/* Whether the thread is in a call with no timeout. */
bool blocks_indefinitely(const struct scanned_thread *thread);

/*
 * 0 unless all threads are blocked with no timeout. Otherwise a hash that changes whenever a thread
 * runs: the sandbox is deadlocked if two consecutive polls give the same hash.
 */
uint64_t blocked_state_hash(const struct proc_scan *scan);
