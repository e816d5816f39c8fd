"""Following threads and children, behaving like the command, and leaving nothing behind."""

import errno
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    NUMBERS,
    PATIENCE,
    PROGRAMS,
    WORKLOAD,
    call,
    cgroups_of,
    results_of,
    state_of,
    wait_until,
)

CHDIR = call("chdir", "s=.")
READ = call("read", 0, "buffer", 1)
GETPID = call("getpid")
EIO = -errno.EIO
RULE = "inject=chdir:error=EIO"
SECCOMP_KILL, SECCOMP_ERRNO, SECCOMP_TRACE = 0x80000000, 0x50000, 0x7FF00000


def test_threads_forks_vforks_and_execs_are_followed(run):
    steps = ["thread", "fork", CHDIR, "end", "end", "join", "vfork", CHDIR, "end", "join"]
    assert run.steps(RULE, *steps, "exec", CHDIR).results == [EIO] * 3


def test_counts_survive_an_exec_from_any_thread(run):
    steps = ["thread", CHDIR, "exec", CHDIR, "exec", CHDIR, "end"]
    assert run.steps(f"{RULE}:when=3", *steps).results == [0, 0, EIO]


def test_faults_are_active_at_the_first_call_and_not_before(run):
    done = run.command("inject=execve,brk:error=EIO:when=1", "true", options=["--calls"])
    calls = [event["syscall"] for event in done.events if event["type"] in ("call", "fault")]
    assert calls[:2] == ["brk", "brk"]
    assert [fault["syscall"] for fault in done.faults] == ["brk"]


def test_a_go_program_sees_exactly_the_counted_faults(run):
    done = run.command("inject=pwrite64:error=EIO:when=10+10:scope=all", PROGRAMS / "goroutines")
    assert done.results == [done.summary["fired"]] == [100]


def test_a_restarted_call_counts_again(run):
    steps = [f"handle={signal.SIGUSR1.value}", GETPID, READ]
    with run.start("inject=read:error=EIO:when=2", WORKLOAD, *steps, stdin=-1) as target:
        pid = int(target.stdout.readline())
        wait_until(lambda: state_of(pid) == "S")
        os.kill(pid, signal.SIGUSR1)
        assert results_of(target.stdout.read()) == ["signal", EIO]


def test_a_programs_own_seccomp_filter_keeps_its_meaning(run):
    filters = {"sched_yield": SECCOMP_ERRNO | errno.EDOM, "fsync": SECCOMP_TRACE}
    steps = [f"filter={NUMBERS[name]},{action}" for name, action in filters.items()]
    steps += [f"filter=-1,{SECCOMP_KILL}", call("sched_yield"), call("fsync", 0), CHDIR]
    done = run.steps("inject=chdir,sched_yield:error=EIO", *steps)
    assert done.results == [-errno.EDOM, -errno.ENOSYS, EIO]


def test_a_stopped_command_stays_stopped_until_continued(run):
    with run.start(RULE, WORKLOAD, GETPID, READ, CHDIR, stdin=-1) as target:
        pid = int(target.stdout.readline())
        wait_until(lambda: state_of(pid) == "S")
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: state_of(pid) in "tT")
        target.stdin.close()
        with pytest.raises(subprocess.TimeoutExpired):
            target.wait(0.3)
        os.kill(pid, signal.SIGCONT)
        assert results_of(target.stdout.read()) == [0, EIO]


def test_ctrl_z_stops_the_whole_job(run):
    with run.start(RULE, WORKLOAD, GETPID, READ, CHDIR, stdin=-1, process_group=0) as job:
        pid = int(job.stdout.readline())
        os.killpg(job.pid, signal.SIGTSTP)
        wait_until(lambda: state_of(job.pid) == "T" and state_of(pid) in "tT")
        os.killpg(job.pid, signal.SIGCONT)
        job.stdin.close()
        assert results_of(job.stdout.read()) == [0, EIO]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill -SEGV $$"], 128 + signal.SIGSEGV),
        (["no-such-program"], 127),
        (["/dev/null"], 126),
    ],
)
def test_the_exit_status_is_the_commands(run, command, status):
    assert run.command(RULE, *command).status == status


def test_the_command_inherits_nothing_of_sysfault(run):
    script = "ls /proc/self/fd; ulimit -n; grep -E 'Sig(Blk|Ign)' /proc/self/status"
    bare = subprocess.check_output(["sh", "-c", script], text=True, stdin=subprocess.DEVNULL)
    assert run.command(RULE, "sh", "-c", script).stdout == bare


def test_it_waits_for_a_child_that_outlives_the_command(run):
    done = run.command(RULE, "sh", "-c", f"(sleep 0.2; exec {WORKLOAD} {CHDIR}) & exit 3")
    assert (done.status, done.results) == (3, [EIO])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_behind(run, ending):
    daemon = ["fork", call("setsid"), f"handle={ending.value}", READ, "end"]
    with run.start(RULE, WORKLOAD, *daemon, GETPID, READ, stdin=-1) as target:
        pids = [int(target.stdout.readline()) for _ in range(2)]
        assert run.engine == "ptrace" or cgroups_of(target.pid)
        target.send_signal(ending)
        assert target.wait(PATIENCE) == (-ending if ending == signal.SIGKILL else 128 + ending)
        if ending == signal.SIGKILL:
            wait_until(lambda: not cgroups_of(target.pid) and not any(map(state_of, pids)))
        assert not cgroups_of(target.pid)
        assert not any(map(state_of, pids))


@pytest.mark.guest
def test_a_child_cgroup_is_covered_and_one_outside_is_not(run):
    with run.start(RULE, WORKLOAD, GETPID, READ, CHDIR, READ, CHDIR, stdin=-1) as target:
        pid = target.stdout.readline()
        (own,) = cgroups_of(target.pid)
        (own / "inner").mkdir()
        for place, expected in ((own / "inner", EIO), (own.parent, 0)):
            (place / "cgroup.procs").write_text(pid)
            print(file=target.stdin, flush=True)
            assert [int(target.stdout.readline()) for _ in range(2)] == [1, expected]
    assert not own.exists()


@pytest.mark.guest
def test_the_programs_are_unloaded_when_sysfault_is_killed(run):
    def loaded():
        return subprocess.check_output(["bpftool", "prog", "show"], text=True)

    with run.start(RULE, WORKLOAD, GETPID, READ, stdin=-1) as target:
        target.stdout.readline()
        assert "process_execed" in loaded()
        target.kill()
    wait_until(lambda: "process_execed" not in loaded() and "override" not in loaded())
    assert not list(Path("/sys/fs/bpf").glob("*sysfault*"))
