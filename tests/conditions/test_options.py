"""When a condition begins and ends, what narrows it, and what run, attach and trace say of it."""

import errno
import json
import os
import time
from pathlib import Path

import pytest
from harness import AT_FDCWD, WORKLOAD, call, read_lines, sysfault, validate, wait_until
from helpers.attach import Attached, Puppet, needs_root, of_type
from helpers.conditions import PAGE, PROBE, Probe, Server, prepare_files, seen_in

ENOSPC, EROFS, EMFILE = -errno.ENOSPC, -errno.EROFS, -errno.EMFILE
WRITE = call("write", "$", "buffer", 4)
OPEN_MISSING = call("openat", AT_FDCWD, "s=missing", 0)
host = pytest.mark.host


def create(name):
    return [call("openat", AT_FDCWD, f"s={name}", os.O_WRONLY | os.O_CREAT, 0o600), "keep"]


def mkdir(name):
    return call("mkdirat", AT_FDCWD, f"s={name}", 0o700)


def sleep(milliseconds):
    """Two steps, which print the next descriptor and 0."""
    return call("epoll_create1", 0), call("epoll_pwait", "$+1", "zeros", 1, milliseconds, 0)


def test_when_count_for_and_paths_choose_its_calls(run):
    """One run, since loading eBPF takes seconds in the guest."""
    options = {"when": ":when=3", "count": ":when=2:count=2", "for": ":for=1ms", "except": ""}
    entries = [{"condition": f"disk-full{text}", "paths": name} for name, text in options.items()]
    entries[-1]["except"] = "except/*.log"
    Path("load.json").write_text(json.dumps({"version": 1, "rules": entries}))
    for name in options:
        Path(name).mkdir()
    steps = [*create("when/a"), WRITE, WRITE, "thread", WRITE, "end", "join", mkdir("when/b")]
    steps += [*create("count/a"), "repeat=4", WRITE]
    steps += [*create("for/a"), WRITE, *sleep(10), WRITE]
    steps += [*create("except/a.log"), WRITE, *create("except/a"), WRITE, *create("other"), WRITE]
    done = run.steps([], *steps, options=["--errorload", "load.json"])
    assert done.results[:10] == [3, 4, 4, ENOSPC, ENOSPC, 4, 4, ENOSPC, ENOSPC, 4]
    assert done.results[10:] == [5, ENOSPC, 6, 0, 4, 7, 4, 8, ENOSPC, 9, 4]
    assert [rule["fired"] for rule in done.summary["rules"]] == [2, 2, 1, 1]


@host
def test_a_site_is_where_it_begins_and_it_then_holds_at_every_site(run):
    prepare_files()
    assert sysfault("profile", "-o", "profile.json", "--", PROBE, "space").returncode == 0
    profile = json.loads(Path("profile.json").read_text())
    (site,) = [site for site in profile["sites"] if site["syscall"] == "writev"]
    done = run.command(f"condition=disk-full:site={site['site']}", PROBE, "space")
    seen = seen_in(done.stdout)
    assert [seen["next write"], seen["writev"], seen["append"]] == ["1", "ENOSPC", "ENOSPC"]


@host
def test_after_counts_the_bytes_of_all_files_and_processes(run):
    steps = [*create("a"), WRITE, "fork", *create("b"), WRITE, WRITE, "end", "join", WRITE]
    done = run.steps("condition=disk-full:after=10", *steps)
    assert done.results == [3, 4, 4, 4, 2, ENOSPC]
    assert [(fault.get("short"), fault.get("errno")) for fault in done.faults] == [
        (2, None),
        (None, "ENOSPC"),
    ]
    for event in done.events:
        validate(event, "event")


@host
def test_read_only_refuses_a_file_that_was_open_before(run):
    steps = [*create("a"), WRITE, WRITE, call("ftruncate", "$", 0)]
    assert run.steps("condition=read-only:when=3", *steps).results == [3, 4, EROFS, EROFS]


@host
def test_a_range_of_delays_follows_the_seed(run):
    def delays(seed):
        rule, steps = "inject=getppid:delay_enter=1ms..3ms", ["repeat=8", call("getppid")]
        return [
            fault["delay"] for fault in run.steps(rule, *steps, options=["--seed", seed]).faults
        ]

    started = time.monotonic()
    first = delays(1)
    assert time.monotonic() - started >= sum(first)
    assert len(set(first)) == 8
    assert all(0.001 <= delay <= 0.003 for delay in first)
    assert delays(1) == first != delays(2)


@host
def test_for_ends_a_silence_and_what_was_dropped_then_arrives(run):
    with Server() as server:
        script = f"exec 3<>/dev/tcp/127.0.0.1/{server.port}; echo hello >&3; head -n1 <&3"
        started = time.monotonic()
        done = run.command("condition=peer-silent:when=2:for=100ms", "bash", "-c", script)
    assert (done.stdout, done.summary["fired"] > 0) == ("hello\n", True)
    assert time.monotonic() - started >= 0.1


@host
def test_when_begins_peer_down_for_a_connection_that_makes_no_call(run):
    with Server() as server, Server() as other:
        # Four connections take three calls each. The next is a read on the last of them.
        condition = f"condition=peer-down:peer=:{server.port}:when=13"
        process = run.start(condition, PROBE, "ended", server.port, other.port, stdin=-1)
        with process:
            process.stdin.write("\n")
            process.stdin.flush()
            output = "".join(iter(process.stdout.readline, "done\n"))
            process.kill()
    seen = seen_in(output)
    assert [seen["SO_ERROR"], seen["other connection"]] == ["ECONNRESET", "1"]


@host
@needs_root
def test_local_chooses_one_of_the_connections_to_a_server(engine):
    with Server() as server, Probe("late", server.port, server.port) as probe:
        port = server.connections[0].getpeername()[1]
        with Attached("--pid", probe.pid, "--condition", f"peer-down:local=:{port}"):
            seen = probe.go_on()
    assert [seen["write"], seen["other connection"]] == ["ECONNRESET", "1"]


@host
@pytest.mark.parametrize(
    "command",
    [
        ["cp", "in", "out"],
        ["dd", "if=in", "of=out", "bs=3000"],
        ["python3", "-c", "with open('out', 'w') as file: file.write('x' * 10000)"],
    ],
    ids=lambda command: command[0],
)
def test_real_tools_stop_where_the_disk_is_full(run, command):
    Path("in").write_text("x" * 10000)
    done = run.command("condition=disk-full:after=4K", *command, options=["-P", "out"])
    assert (done.status, Path("out").stat().st_size) == (1, PAGE)
    assert "No space left on device" in done.stderr


@host
@pytest.mark.parametrize(
    ("condition", "why"),
    [
        ("disk-full:after=1M", "1 call matched, but no more than the 1048576 bytes of after="),
        ("disk-full:when=9", "1 call matched, but when= starts at call 9"),
        ("peer-down", "none was on a TCP or UDP connection"),
        ("peer-down:peer=:1", "none concerned it"),
        ("no-processes", "its system calls were never called"),
    ],
)
def test_a_condition_that_never_fired_says_why(run, condition, why):
    assert why in run.steps(f"condition={condition}", *create("a"), WRITE).stderr


def test_dry_run_shows_what_a_condition_means_and_where():
    with Puppet() as target:
        arguments = ["--condition", "disk-full", "--condition", "peer-down", "-P", "/data"]
        shown = sysfault("attach", "--pid", target.pid, *arguments, "--dry-run").stdout
    assert "rule     condition=disk-full\n  means  the disk fills\n  on     /data\n" in shown
    assert "rule     condition=peer-down\n  means  the peer goes down\n  by     ptrace\n" in shown


def test_a_call_that_succeeds_under_the_condition_is_no_recovery():
    Path("a").write_text("abcd")
    steps = [*create("a"), mkdir("b"), WRITE]
    shown = sysfault("trace", "--condition", "disk-full", "--", WORKLOAD, *steps).stdout
    assert "/b) = ENOSPC under disk-full\n" in shown
    assert "unknown: the target ended with exit status 0 while condition=disk-full held" in shown


@needs_root
@pytest.mark.parametrize(
    ("condition", "step", "state"),
    [
        pytest.param("disk-full", mkdir("new"), "recovered", id="success"),
        pytest.param("no-descriptors", OPEN_MISSING, "unknown", id="ENOENT", marks=host),
    ],
)
def test_trace_sees_recovery_once_the_condition_has_ended(engine, condition, step, state):
    arguments = ["--engine", engine, "--condition", f"{condition}:count=1", "--recovery", "1m"]
    with (
        Puppet(step) as target,
        Attached("--pid", target.pid, *arguments, command="trace") as trace,
    ):
        assert target.ask() in (ENOSPC, EMFILE)
        wait_until(lambda: trace.has_recorded("faults_ended"))
        assert target.ask() in (0, -errno.ENOENT)
        records = trace.stop()
    for record in records:
        validate(record, "trace")
    assert of_type(records, "fault")[0]["condition"] == condition
    assert of_type(records, "recovery")[0]["state"] == state


def test_doctor_names_the_engine_that_auto_then_takes():
    report = json.loads(sysfault("doctor", "--json").stdout)
    validate(report, "doctor")
    told = {condition["name"]: condition for condition in report["conditions"]}
    assert len(told) == 12
    assert told["no-processes"]["hooks"] == ["override", "fmodret", "lsm"]
    assert (told["peer-closed"]["hooks"], told["peer-closed"]["engine"]) == ([], "ptrace")
    assert told["peer-down"]["hooks"] == ["cgroup_skb"]
    for name in "disk-full", "no-processes", "peer-down":
        sysfault("run", "--events", "events", "--condition", name, "true")
        taken = read_lines("events")[-1]
        assert (taken["engine"], taken.get("hook")) == (
            told[name]["engine"],
            told[name].get("hook"),
        )
