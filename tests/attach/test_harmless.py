"""However sysfault attaches and detaches, the target sees the faults and nothing else."""

import os
import signal
import subprocess

import pytest
from harness import IN_GUEST, PROGRAMS, SYSFAULT, free_port, wait_until
from helpers.attach import HOOKS, Attached, Child, Storm, is_traced, needs_root, within

STORM = ["-e", "inject=pwrite64:error=EINTR"]

pytestmark = needs_root


def attach_and_detach(storm, where, times):
    endings = [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM]
    for turn in range(times):
        failed = storm.score()[1]
        with Attached(*where, *STORM, process_group=0) as attached:
            wait_until(lambda failed=failed: storm.score()[1] > failed)
            os.killpg(attached.pid, endings[turn % len(endings)])
            attached.stderr.read()
    assert storm.goes_on() and not is_traced(storm.pid)
    failed = storm.score()[1]
    assert storm.goes_on() and storm.score()[1:] == [failed, 0]


@pytest.mark.parametrize("mode", [[], ["filtered"]], ids=["plain", "filtered"])
def test_a_storm_of_faults_can_be_stopped_or_killed(mode):
    with Storm(*mode) as storm:
        attach_and_detach(storm, ["--pid", storm.pid, "--engine", "ptrace"], 9)


@pytest.mark.full
def test_attaching_200_times_does_no_harm(engine, cgroup):
    with Storm("filtered", prefix=within(cgroup)) as storm:
        attach_and_detach(storm, ["--cgroup", cgroup, "--engine", engine], 9 if IN_GUEST else 200)


@pytest.mark.guest
def test_the_lsm_hook_fails_no_other_call_as_sysfault_dies():
    with Storm() as storm:
        attach_and_detach(storm, ["--pid", storm.pid, "--engine", "lsm"], 2)


def test_the_count_is_what_the_target_saw(engine, cgroup):
    with Storm("filtered", prefix=within(cgroup)) as storm:
        with Attached("--cgroup", cgroup, "--engine", engine, "-e", f"{STORM[1]}:prob=0.5") as it:
            wait_until(lambda: storm.score()[1] > 200)
            records = it.stop()
        assert storm.goes_on()
        fired = records[-1]["fired"]
        assert storm.score()[1:] == [fired, 0]
        assert len(records) - 1 + records[-1]["lost"] == fired


@pytest.mark.guest
@pytest.mark.parametrize("hook", HOOKS)
def test_a_fault_in_flight_at_the_end_is_counted(hook):
    """In a flood, the other processor is most likely deciding on a fault when the faults end."""
    with Storm("flood", prefix=["taskset", "-c", "1"]) as storm:
        argv = ["taskset", "-c", "0", SYSFAULT, "attach", "--pid", str(storm.pid), *STORM]
        for _ in range(4):
            before = storm.score()[1]
            said = subprocess.check_output(
                [*argv, "--engine", hook, "--duration", "300ms"],
                stderr=subprocess.STDOUT,
                text=True,
            )
            assert storm.goes_on()
            assert f"detached after {storm.score()[1] - before} faults" in said


def test_without_the_privilege_to_suspend_a_filter_the_target_still_lives():
    less = ["setpriv", "--bounding-set=-sys_admin"]
    with Storm("filtered") as storm:
        with Attached("--pid", storm.pid, "--engine", "ptrace", *STORM, prefix=less) as attached:
            wait_until(lambda: storm.score()[1] > 20)
            fired = attached.stop()[-1]["fired"]
        assert storm.goes_on() and storm.score()[1:] == [fired, 0]


def test_redis_outlives_a_sysfault_that_is_killed_in_a_storm_of_eintr():
    port = free_port()
    client = ["redis-cli", "-p", str(port), "ping"]
    load = ["redis-benchmark", "-p", port, "-t", "set", "-l", "-q", "-c", 4]
    rule = ["-e", "inject=epoll_wait,read,write:error=EINTR"]
    with Child(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]) as redis:
        wait_until(lambda: subprocess.run(client, capture_output=True).stdout == b"PONG\n")
        with Child(load, stdout=subprocess.DEVNULL):
            for _ in range(5):
                with Attached("--pid", redis.pid, *rule) as attached:
                    wait_until(lambda: attached.path.stat().st_size > 10000)
        assert subprocess.check_output(client) == b"PONG\n"


def test_one_call_of_a_running_go_program_is_delayed():
    wait_then_go = ["sh", "-c", 'read -r line && exec "$0"', PROGRAMS / "goroutines"]
    rule = ["-e", "inject=pwrite64:delay_enter=50ms:when=500:scope=all"]
    with Child(wait_then_go) as target, Attached("--pid", target.pid, *rule) as attached:
        target.prompt()
        assert target.stdout.read() == "0\n"
        fault, summary = attached.finish()
    assert (fault["delay"], summary["rules"][0]["matched"]) == (0.05, 1000)


@pytest.mark.parametrize("command", ["trace --json", "attach --events /dev/stdout"])
def test_a_reader_that_stalls_does_not_stall_the_target(command):
    with Storm() as storm:
        argv = [SYSFAULT, *command.split(), "--pid", storm.pid, *STORM]
        with Child(argv, stderr=subprocess.DEVNULL):
            # Far more than a pipe holds.
            wait_until(lambda: storm.score()[1] > 1000)
        assert storm.goes_on() and storm.score()[2] == 0
