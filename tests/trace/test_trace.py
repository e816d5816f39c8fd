"""What trace reports."""

import errno
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    PROGRAMS,
    SYSFAULT,
    WORKLOAD,
    call,
    refused,
    sysfault,
    validate,
    wait_until,
)
from helpers.attach import (
    CHDIR,
    RULE,
    Attached,
    Child,
    Puppet,
    Storm,
    is_traced,
    needs_root,
    of_type,
)

REACTIONS = PROGRAMS / "reactions"
FAIL_SAVE = ["-e", "inject=write:error=ENOSPC:when=1", "-P", "saved"]
OUTCOMES = {
    "ignore": ["went_on", "exited"],
    "retry": ["retried", "exited"],
    "log": ["logged", "exited"],
    "close": ["closed", "exited"],
    "exit": ["exited"],
    "crash": ["crashed"],
}


def trace(*args, **options):
    result = sysfault("trace", "--json", *args, **options)
    assert result.returncode != 125, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def check_reactions(records):
    faults, stories = of_type(records, "fault"), of_type(records, "aftermath")
    assert [story["steps"] for story in stories] == list(OUTCOMES.values())
    assert [story["fault"] for story in stories] == [fault["id"] for fault in faults]
    assert stories[2]["log"] == "cannot save: No space left on device"
    assert (stories[4]["status"], stories[5]["signal"]) == (3, "SIGABRT")
    for fault in faults:
        assert fault["path"].endswith("/saved")
        own = [frame for frame in fault["stack"] if "libc.so" not in frame["module"]]
        assert [frame.get("function") for frame in own[:2]] == ["save", "main"]
    missing = [error for error in of_type(records, "error") if "/missing" in error.get("path", "")]
    assert [error["errno"] for error in missing] == ["ENOENT"] * 4
    (writes,) = [rate for rate in records[-1]["calls"] if rate["syscall"] == "write"]
    assert writes["faults"] == records[-1]["fired"] == len(OUTCOMES)
    assert writes["errors"] == 0


def each_reaction(program):
    return ["sh", "-c", f"for way in {' '.join(OUTCOMES)}; do {program} $way; done"]


def test_each_reaction_is_reported_with_its_stack(engine):
    records = trace("--engine", engine, *FAIL_SAVE, "--", *each_reaction(REACTIONS))
    check_reactions(records)
    assert os.geteuid() != 0 or records[-1]["recorder"] == "ebpf"
    for record in {record["type"]: record for record in records}.values():
        validate(record, "trace")


def test_without_root_ptrace_records_too(unprivileged):
    program = unprivileged["cwd"] / "reactions"
    program.write_bytes(REACTIONS.read_bytes())
    program.chmod(0o755)
    records = trace(*FAIL_SAVE, "--", *each_reaction(program), **unprivileged)
    check_reactions(records)
    assert records[-1]["recorder"] == "ptrace"


def test_endless_retries_are_a_spin_and_the_end_of_the_faults_a_recovery():
    records = trace("-e", "fault=write:count=1000", "-P", "saved", "--", REACTIONS, "retry")
    stories = of_type(records, "aftermath")
    assert any("spun" in story["steps"] for story in stories)
    assert sum(story["faults"] for story in stories) == 1000
    assert of_type(records, "recovery")[0]["state"] == "recovered"


def test_a_short_write_is_not_its_own_retry():
    steps = ["pipe", call("write", "$", "buffer", 8), CHDIR]
    records = trace("-e", "inject=write:short=1", "--", WORKLOAD, *steps)
    assert of_type(records, "aftermath")[0]["steps"] == ["went_on", "exited"]


def test_an_address_is_decoded(engine):
    script = "exec 3<>/dev/tcp/127.0.0.1/9"
    rule = "inject=connect:error=ENETDOWN"
    records = trace("--engine", engine, "-e", rule, "--", "bash", "-c", script)
    assert of_type(records, "fault")[-1]["address"] == "127.0.0.1:9"
    assert of_type(records, "recovery")[0]["state"] == "not_recovered"


@needs_root
@pytest.mark.parametrize(("again", "state"), [(None, "unknown"), (False, "not_recovered")])
def test_recovery_takes_a_success_of_the_call_that_was_failed(again, state):
    rule = ["-e", f"{RULE[1]}:count=1", "--recovery", "0.1" if again is None else "100"]
    with (
        Puppet(call("chdir", "s=nowhere")) as puppet,
        Attached("--pid", puppet.pid, *rule, command="trace") as attached,
    ):
        assert puppet.ask() == -errno.EIO
        wait_until(lambda: attached.has_recorded("faults_ended"))
        if again is not None:
            assert (puppet.ask(), is_traced(puppet.pid)) == (-errno.ENOENT, False)
            attached.send_signal(signal.SIGINT)
        assert of_type(attached.finish(), "recovery")[0]["state"] == state


@needs_root
def test_the_tracers_own_interruptions_are_no_errors():
    with Storm() as storm, Attached("--pid", storm.pid, *RULE, command="trace") as attached:
        assert storm.goes_on()
        records = attached.stop()
    assert [error for error in of_type(records, "error") if error["errno"] == "EINTR"] == []
    assert any(rate["syscall"] == "epoll_wait" for rate in records[-1]["calls"])


@needs_root
def test_a_thread_that_computes_forever_has_not_recovered():
    with (
        Child(["sh", "-c", f"read -r line; exec {REACTIONS} compute"]) as target,
        Attached("--pid", target.pid, *FAIL_SAVE, "--recovery", "1ms", command="trace") as attached,
    ):
        target.prompt()
        wait_until(lambda: attached.has_recorded("aftermath"))
        records = attached.stop()
    assert of_type(records, "aftermath")[0]["outcome"] == "spun"
    assert "still spinning" in of_type(records, "recovery")[0]["why"]


@needs_root
def test_with_no_rules_it_only_observes_and_counts_exactly():
    readers = ["thread", call("read", "$-1", "buffer", 1), "end"] * 200
    flood = ["tally=50000", call("chdir", "s=nowhere"), call("write", "$", "zeros", 200)]
    with Child([WORKLOAD, "pipe", *readers, call("read", 0, "buffer", 1), *flood]) as target:
        wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) == 201)
        with Attached("--pid", target.pid, command="trace") as attached:
            assert not is_traced(target.pid)
            target.prompt()
            records = attached.finish()
    counts = {rate["syscall"]: (rate["calls"], rate["errors"]) for rate in records[-1]["calls"]}
    assert counts["chdir"] == (50000, 50000)
    assert (counts["read"], counts["pwritev2"]) == ((201, 0), (203, 0))
    assert 0 < len(of_type(records, "error")) < 5000
    assert not of_type(records, "recovery")


def test_piped_it_is_plain_lines_and_others_text_is_harmless():
    Path("a\033[2J").mkdir()
    steps = ["repeat=50", call("chdir", "s=a\033[2J"), call("exit_group", 7)]
    result = sysfault("trace", *RULE, "--", WORKLOAD, *steps)
    assert result.returncode == 7
    assert "\033" not in result.stdout and "-5" not in result.stdout.split()
    for words in ("fault    #1 workload", "= EIO", "same stack as #1", "more faults", "50 faults"):
        assert words in result.stdout


@needs_root
def test_a_terminal_gets_colour_and_a_table_that_is_redrawn():
    ours, theirs = pty.openpty()
    env = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {"TERM": "xterm"}
    with Puppet() as puppet:
        argv = [SYSFAULT, "trace", "--pid", puppet.pid, *RULE, "--recovery", "1ms"]
        with Child(argv, stdout=theirs, stderr=subprocess.DEVNULL, env=env):
            os.close(theirs)
            shown = b""
            while b"a second" not in shown:
                shown += os.read(ours, 4096)
            puppet.ask()
            while b"= EIO" not in shown:
                shown += os.read(ours, 4096)
    os.close(ours)
    assert b"A\033[J" in shown and b"\033[1;31mfault" in shown


def test_bad_input_is_refused():
    assert "or a command" in refused("trace", *RULE)
    assert "cannot write the trace" in refused("trace", "-o", "no/such/file", "--", "true")
    assert "No space left" in refused("trace", "-o", "/dev/full", "--", "true")
    assert sysfault("trace", "--", "no-such-program").returncode == 127
