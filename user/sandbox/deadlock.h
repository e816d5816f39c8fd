/*
 * Can anything in a sandbox still happen by itself? Nothing reaches in from outside, so not once
 * every thread sleeps in a call that has no time limit, and no timer is pending.
 */
#pragma once

#include "sandbox/proc_scan.h"

/* The calls that start timers which /proc does not show. The caller must know that none was made.
 */
#define DEADLOCK_TIMER_CALLS "?alarm,setitimer,timer_settime,timerfd_settime,io_uring_setup"

/*
 * 0 unless all threads sleep so. Otherwise a number that changes whenever one of them runs: the
 * sandbox is dormant if two looks in a row give the same.
 */
uint64_t blocked_state_hash(const struct proc_scan *scan);
