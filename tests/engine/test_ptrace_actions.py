"""The actions that need a stopped thread, and how the engine is chosen for them."""

import errno
import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import (
    AT_FDCWD,
    IN_GUEST,
    NUMBERS,
    WORKLOAD,
    call,
    read_lines,
    refused,
    sysfault,
    validate,
)

CHDIR = call("chdir", "s=.")
DRAIN = call("read", "$-1", "zeros", 64)
ONLY_PTRACE = [
    "inject=chdir:delay_enter=1",
    "inject=chdir:poke_exit=@arg1=00",
    "inject=write:short=1",
    "inject=close:error=EIO:after",
    "inject=chdir:error=EIO:syscall=getpid",
]


@pytest.mark.host
@pytest.mark.parametrize(
    "step",
    [
        call("write", "$", "buffer", 8),
        call("writev", "$", "iovec", 2),
        call("sendto", "$", "buffer", 8, 0, 0, 0),
        call("sendmsg", "$", "message", 0),
    ],
)
@pytest.mark.parametrize("length", [3, 4, 6])
def test_a_short_write_really_writes_that_much(run, step, length):
    rule = f"inject=write,writev,sendto,sendmsg:short={length}"
    done = run.steps(rule, "socket", step, DRAIN, "show")
    assert done.results == [length, length, "abcdefgh/4/4/2"]


@pytest.mark.host
def test_a_call_that_is_short_already_is_no_fault(run):
    done = run.steps("inject=write:short=8", "pipe", call("write", "$", "buffer", 8))
    assert (done.results, done.faults) == ([8], [])


@pytest.mark.host
def test_dd_copies_whole_under_short_reads_and_writes(run):
    Path("in").write_bytes(os.urandom(20000))
    rules = ["inject=read:short=700", "inject=write:short=33"]
    done = run.command(rules, "dd", "if=in", "of=out", "bs=4096", options=["-P", "."])
    assert done.summary["fired"] > 600
    assert Path("out").read_bytes() == Path("in").read_bytes()


@pytest.mark.host
def test_after_runs_the_call_and_then_fails_it(run):
    close = call("close", "$")
    done = run.steps("inject=close:error=EIO:after:when=1", "pipe", close, close)
    assert done.results == [-errno.EIO, -errno.EBADF]


@pytest.mark.host
def test_a_delay_holds_one_thread_and_not_the_others(run):
    mkdir = call("mkdirat", AT_FDCWD, "s=late", 0o755)
    steps = ["thread", mkdir, "end", "repeat=3", CHDIR, call("exit_group", 5)]
    done = run.steps(["inject=mkdirat:delay_enter=1h", "inject=chdir:delay_exit=20ms"], *steps)
    assert (done.status, done.results) == (5, [0, 0, 0])
    assert not Path("late").exists()
    times = [fault["time"] for fault in done.faults if fault["syscall"] == "chdir"]
    assert times[2] - times[0] >= 0.04


@pytest.mark.host
def test_a_replacement_call_is_the_call_that_runs(run):
    killing_filter = f"filter={NUMBERS['gettid']},{0x80000000}"
    assert run.steps("fault=chdir:syscall=getpid", killing_filter, CHDIR).results == [-errno.ENOSYS]
    assert run.steps("fault=chdir:syscall=gettid", killing_filter, CHDIR).status == 128 + 31


def test_ptrace_needs_no_root(unprivileged):
    (unprivileged["cwd"] / "in").write_text("text")
    result = sysfault("run", "-e", "fault=read:error=EIO", "-P", "in", "cat", "in", **unprivileged)
    assert result.returncode == 1
    assert "engine ptrace" in result.stderr
    assert "Input/output error" in result.stderr


def test_a_named_engine_never_falls_back(unprivileged):
    assert "eBPF needs" in refused(
        "run", "--engine", "ebpf", "-e", "fault=read", "true", **unprivileged
    )


@pytest.mark.parametrize("rule", ONLY_PTRACE)
def test_ebpf_refuses_what_it_cannot_do_before_anything_starts(rule):
    message = refused("run", "--engine", "ebpf", "-e", "fault=read", "-e", rule, "touch", "ran")
    assert f"-e {rule}: eBPF does not support" in message
    assert not Path("ran").exists()


@pytest.mark.guest
@pytest.mark.parametrize(
    ("rule", "chosen", "why"),
    [("fault=chdir", "ebpf", "the fastest"), (ONLY_PTRACE[2], "ptrace", "does not support short=")],
)
def test_auto_takes_the_fastest_engine_that_will_do(rule, chosen, why):
    result = sysfault("run", "-e", rule, "--events", "events", WORKLOAD)
    assert f"engine {chosen}" in result.stderr
    assert why in result.stderr
    assert read_lines("events")[-1]["engine"] == chosen


def test_doctor_reports_what_works(engine):
    report = json.loads(sysfault("doctor", "--json").stdout)
    validate(report, "doctor")
    checks = {check["name"]: check for check in report["checks"]}
    assert checks["ptrace"]["works"]
    assert all(check["works"] or check["why"] for check in checks.values())
    if IN_GUEST:
        assert report["engine"] == "ebpf"
        assert checks["tracepoints"]["works"]


def test_doctor_says_what_would_fix_a_missing_privilege(unprivileged):
    result = sysfault("doctor", **unprivileged)
    assert result.returncode == 0
    assert "fix: " in result.stdout
    assert result.stdout.endswith("Faults will be injected with ptrace.\n")


def test_ptrace_under_another_tracer_says_so():
    argv = ["strace", "-f", "-o", "/dev/null", sysfault("--version").args[0], "run", "--engine"]
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    result = subprocess.run(
        [*argv, "ptrace", "true"], capture_output=True, text=True, env=environment
    )
    assert result.returncode == 125
    assert "ptrace does not nest" in result.stderr
