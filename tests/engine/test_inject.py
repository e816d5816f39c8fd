"""What a rule does to a call, and to which calls. The same on every engine."""

import errno
import os
import signal
from pathlib import Path

import pytest
from harness import AT_FDCWD, WORKLOAD, call, results_of, validate

CHDIR = call("chdir", "s=.")
MKDIR = call("mkdirat", AT_FDCWD, "s=made", 0o755)
EIO = -errno.EIO


def test_an_error_skips_the_call_and_is_recorded(run):
    done = run.steps("inject=mkdirat:error=ENOSPC", MKDIR, call("getpid"))
    pid = done.results[1]
    assert done.results[0] == -errno.ENOSPC
    assert not Path("made").exists()
    (fault,) = done.faults
    assert (fault["syscall"], fault["errno"]) == ("mkdirat", "ENOSPC")
    assert (fault["pid"], fault["tid"], fault["comm"]) == (pid, pid, "workload")
    assert fault["path"] == os.path.abspath("made")
    assert (done.summary["fired"], done.summary["lost"]) == (1, 0)
    assert done.summary["engine"] == ("ptrace" if run.engine == "ptrace" else "ebpf")
    for event in done.events:
        validate(event, "event")


def test_any_64_bit_value_arrives_whole(run):
    values = [0, 2**32 - 1, 2**63 - 1, 2**64 - 4096]
    rules = [f"inject=mkdirat:retval={value}:when={i + 1}" for i, value in enumerate(values)]
    done = run.steps(rules, "repeat=4", MKDIR)
    assert [result % 2**64 for result in done.results] == values
    assert [fault["retval"] for fault in done.faults] == values
    assert not Path("made").exists()


def test_each_rule_counts_for_itself_and_the_later_one_wins(run):
    rules = ["inject=chdir:error=EIO:when=1+2", "inject=chdir:error=EDOM:when=3..4"]
    done = run.steps(rules, "repeat=6", CHDIR)
    assert done.results == [EIO, 0, -errno.EDOM, -errno.EDOM, EIO, 0]
    assert [rule["fired"] for rule in done.summary["rules"]] == [2, 2]


def test_many_rules_each_keep_their_count(run):
    rules = [f"inject=chdir:error={i}:when={i}" for i in range(1, 101)]
    assert run.steps(rules, "repeat=101", CHDIR).results == [*range(-1, -101, -1), 0]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ("thread", [0, EIO, 0, EIO, 0, EIO]),
        ("process", [0, EIO, 0, 0, 0, EIO]),
        ("all", [0, EIO, 0, 0, 0, 0]),
    ],
)
def test_scope_says_what_when_counts_over(run, scope, expected):
    twice = ["repeat=2", CHDIR]
    steps = [*twice, "thread", *twice, "end", "join", "fork", *twice, "end"]
    assert run.steps(f"inject=chdir:error=EIO:when=2:scope={scope}", *steps).results == expected


def test_a_count_is_exact_among_racing_threads(run):
    steps = ["thread", "tally=500", CHDIR, "end"] * 8
    done = run.steps("inject=chdir:error=EIO:count=777", *steps)
    assert sum(done.results) == len(done.faults) == done.summary["fired"] == 777


def test_a_probability_is_the_same_for_a_seed_on_every_engine(run):
    def hits(seed):
        done = run.steps("fault=chdir:prob=0.1", "repeat=60", CHDIR, options=["--seed", seed])
        return [i for i, result in enumerate(done.results) if result]

    assert hits(1) == [2, 3, 5, 19, 28, 38, 45]
    assert hits(2) == [0, 1, 3, 35, 44, 49, 59]


def test_comm_picks_a_thread(run):
    rename = call("prctl", 15, "s=a-very-long-thread-name")
    steps = [CHDIR, "thread", rename, CHDIR, "end", "join", CHDIR]
    done = run.steps("inject=chdir:error=EIO:comm=a-very-long-thread-name", *steps)
    assert done.results == [0, 0, EIO, 0]


def test_an_argument_picks_calls_and_only_those_count(run):
    def opening(flags):
        return call("openat", AT_FDCWD, "s=/dev/null", flags)

    append, plain = opening(os.O_WRONLY | os.O_APPEND), opening(os.O_WRONLY)
    rule = f"inject=openat:error=EIO:arg1=-100:arg3={os.O_APPEND}/{os.O_APPEND}:when=2"
    results = run.steps(rule, plain, append, plain, append, append).results
    assert [result == EIO for result in results] == [False, False, False, True, False]


def test_fd_picks_a_kind_of_descriptor(run):
    write = call("write", "$", "buffer", 1)
    create = call("openat", AT_FDCWD, "s=file", os.O_WRONLY | os.O_CREAT, 0o644)
    kinds = {"file": 1, "socket": 2, "pipe": 3}
    rules = [f"inject=write:error={number}:fd={kind}" for kind, number in kinds.items()]
    done = run.steps(rules, create, "keep", write, "socket", write, "pipe", write)
    assert done.results[1:] == [-1, -2, -3]
    assert [fault["fd"] for fault in done.faults] == list(kinds)


def test_a_signal_alone_lets_the_call_run(run):
    done = run.steps("inject=mkdirat:signal=USR1", f"handle={signal.SIGUSR1.value}", MKDIR)
    assert done.results == ["signal", 0]
    assert Path("made").exists()


def test_sigkill_comes_before_the_call(run):
    assert run.steps("inject=mkdirat:signal=KILL", MKDIR).status == 128 + signal.SIGKILL
    assert not Path("made").exists()


def test_a_class_covers_its_calls_only(run):
    steps = [call("socket", 1, 1, 0), call("listen", 0, 0), CHDIR]
    assert run.steps("inject=%net:error=EIO", *steps).results == [EIO, EIO, 0]


def test_all_but_a_few_calls_each_count_once(run):
    spared = "brk,?arch_prctl,set_tid_address,mprotect,pwritev2,exit_group,wait4"
    steps = ["repeat=3", call("sched_yield"), "repeat=3", CHDIR]
    done = run.steps(f"inject=!{spared}:error=EIO:when=2", *steps)
    assert done.results == [0, EIO, 0] * 2


@pytest.mark.x86
def test_a_32_bit_call_is_not_the_64_bit_call_of_its_number(run):
    write_32, getpid_32 = "32:4,-1,0,0", "32:20"  # in the 64-bit ABI, stat and writev
    done = run.steps("inject=stat,writev,getpid@64:error=EIO", write_32, getpid_32)
    assert done.results[0] == -errno.EBADF
    assert done.results[1] > 0
    assert done.summary["fired"] == 0


@pytest.mark.x86
def test_a_name_covers_the_32_bit_call_too(run):
    steps = ["repeat=2", "32:4,-1,0,0", "repeat=3", "32:158"]
    done = run.steps("inject=write,sched_yield:error=EIO:when=2", *steps)
    assert done.results == [-errno.EBADF, EIO, 0, EIO, 0]
    assert [(fault["syscall"], fault["abi"]) for fault in done.faults] == [
        ("write", "32"),
        ("sched_yield", "32"),
    ]


def test_an_unrelated_process_is_untouched(run):
    waits = [CHDIR, call("read", 0, "buffer", 1)]
    with run.start("inject=chdir:error=EIO", WORKLOAD, *waits, stdin=-1) as target:
        assert int(target.stdout.readline()) == EIO
        assert results_of(os.popen(f"{WORKLOAD} repeat=3 {CHDIR}").read()) == [0, 0, 0]


def test_every_call_is_recorded_on_request(run):
    steps = [MKDIR, MKDIR, CHDIR, "fork", call("exit_group", 3), "end"]
    done = run.steps("inject=chdir:error=EIO", *steps, options=["--calls"])
    calls = [event for event in done.events if event["type"] == "call"]
    seen = [(event["syscall"], event.get("errno", event.get("retval"))) for event in calls]
    assert [pair for pair in seen if pair[0] in ("mkdirat", "chdir")] == [
        ("mkdirat", 0),
        ("mkdirat", "EEXIST"),
        ("chdir", "EIO"),
    ]
    lives = [event for event in done.events if event["type"] in ("exec", "start", "exit")]
    assert [(event["type"], event.get("status")) for event in lives] == [
        ("exec", None),
        ("start", None),
        ("exit", 3),
        ("exit", 0),
    ]
    assert lives[1]["parent"] == lives[0]["pid"]
    for event in done.events[-12:]:
        validate(event, "event")


def test_in_a_flood_each_fault_is_recorded_or_counted_as_lost(run):
    done = run.steps("fault=sched_yield", "tally=30000", call("sched_yield"))
    assert done.results == [done.summary["fired"]] == [30000]
    assert len(done.faults) + done.summary["lost"] == 30000


def test_a_rule_that_never_fired_says_why(run):
    reasons = {
        "fault=swapoff": "swapoff was never called",
        "fault=clock_gettime": "vDSO",
        "fault=chdir:when=9": "2 calls matched, but when= starts at call 9",
        "fault=chdir:when=2": "scope=all",
        "fault=chdir:comm=other": "of 2 calls, none passed its filters",
    }
    done = run.steps(list(reasons), CHDIR, "fork", CHDIR, "end")
    for rule, (text, reason) in zip(done.summary["rules"], reasons.items(), strict=True):
        assert rule["fired"] == 0
        assert reason in rule["reason"]
        assert f"{text} never fired: {rule['reason']}" in done.stderr


def test_io_uring_is_named_as_a_reason(run):
    done = run.steps("fault=fsync", call("io_uring_setup", 4, "zeros"))
    if done.results[0] < 0:
        pytest.skip("io_uring is switched off here")
    assert "io_uring" in done.summary["rules"][0]["reason"]
