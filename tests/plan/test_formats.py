"""What `sysfault plan` reads and writes."""

import json
import subprocess
from pathlib import Path

import pytest
from harness import SYSFAULT, WORKLOAD, call, refused, sysfault, validate

TABLE = """\
% time     seconds  usecs/call     calls    errors syscall
------ ----------- ----------- --------- --------- ----------------
 60,00    0,000012           4         3         1 read
 40,00    0,000008           8         1           close
------ ----------- ----------- --------- --------- ----------------
100,00    0,000020           5         4         1 total
"""
LOG = """\
41    12:00:01.5 read(3,  <unfinished ...>
[pid    42] read(4, "close(1)", 8) = 8
41    <... read resumed>"", 1) = 0
41    --- SIGCHLD {si_signo=SIGCHLD} ---
41<sh> close(3) = 0
42    read(4,  <unfinished ...>
42    +++ killed by SIGKILL +++
"""


def test_syscallm_configs_and_ids(plan):
    plan.put(
        "success/m/run1/accept4.json", {"test_values": [3, 4, 5, 6, 7, 8, 2**32 - 1, 2**64 - 1]}
    )
    plan.profile(accept4=14)
    plan.run("-o", "out", "--format", "syscallm")
    directory = Path("out/success/m/run1")
    assert {path.stem for path in directory.iterdir()} == {f"accept4_{k}" for k in range(1, 113)}
    config = {
        "id": "accept4_98",
        "strace_output": "/export/strace.output.{id}",
        "output": [{"format": "csv", "target": "/export/output.{id}.csv"}],
        "faults": ["inject=accept4:retval=4294967295:when=14..14"],
    }
    text = (directory / "accept4_98.json").read_text()
    assert text == json.dumps({"syslog_monitor_config": config}, indent=4)
    assert f"retval={2**64 - 1}:when=1..1" in (directory / "accept4_99.json").read_text()
    assert "already holds a plan" in refused(*plan.inputs, "-o", "out", "--format", "syscallm")


def test_bad_values_are_dropped_and_named(plan):
    plan.put("a/read.json", {"test_values": [-1, 2**64, 1.5, 2**63 + 1, None]})
    plan.put("b/read.json", {"error_codes": ["ENOTSUP", "EMADEUP", "edeadlock", "EWOULDBLOCK"]})
    plan.put("b/close.json", {"error_codes": ["ENOPE"]})
    plan.put("b/fsync.json", {"error_codes": ["EIO"]})
    plan.put("b/write.json", "LengthFinishReasonError: ...")
    plan.profile(read=1, close=1, write=1)
    results = [f"retval={2**63 + 1}", "error=EOPNOTSUPP", "error=EDEADLK", "error=EAGAIN"]
    assert plan.lines() == [f"inject=read:{result}:when=1..1" for result in results]
    for words in (f"-1, {2**64}, 1.5, null", "EMADEUP", "ENOPE", ": fsync", "skipped tree/b/write"):
        assert words in plan.said


@pytest.mark.unsanitized
@pytest.mark.parametrize("directory", ["tree", "tree/b"])
def test_a_directory_that_cannot_be_listed_is_not_taken_for_empty(plan, directory):
    plan.put("a/read.json", {"error_codes": ["EIO"]})
    plan.put("b/read.json", {"error_codes": ["EAGAIN"]})
    plan.profile(read=1)
    rule = ["-e", "inject=getdents64:error=EIO:when=1", "-P", directory]
    result = sysfault("run", *rule, "--", SYSFAULT, *plan.inputs, "-o", "out.json")
    assert result.returncode == 125
    assert f"cannot list {directory}: Input/output error" in result.stderr


def test_a_repeat_costs_no_trial_and_shifts_no_id(plan):
    plan.put("run1/read.json", {"error_codes": ["EAGAIN", "EWOULDBLOCK", "EIO"]})
    plan.put("run2/read.json", {"error_codes": ["EIO"]})
    plan.profile(read=2)
    assert [entry["id"] for entry in plan.entries()] == ["read_1", "read_2", "read_5", "read_6"]


def test_rules_as_input(plan):
    config = {"id": "read_77", "faults": ["inject=read:retval=1:when=2..2"]}
    plan.put("read_77.json", {"syslog_monitor_config": config})
    rules = ["close:error=EIO", "read:error=EIO:when=9", "read:signal=KILL"]
    plan.put("lines.txt", "\ufeff" + "".join(f"inject={rule}\r\n" for rule in rules))
    plan.profile(read=2, close=1)
    assert [(entry["id"], entry["rule"]) for entry in plan.entries()] == [
        ("close_1", "inject=close:error=EIO:when=1:scope=all"),
        ("read_77", "inject=read:retval=1:when=2:scope=all"),
    ]
    assert "never comes" in plan.said and "lines.txt: line 3" in plan.said


def test_values_are_marked(plan):
    Path("man").mkdir()
    Path("man/close.2").write_text(".SH RETURN VALUE\nzero on success.\n.SH ERRORS\n.TP\nEIO\nx\n")
    plan.put("close.json", {"error_codes": ["EIO", "EDOM"], "test_values": [0, 1]})
    plan.put("read.json", {"test_values": [0]})
    plan.profile(close=1, read=1)
    plan.run("-o", "plan.json", "--man-dir", "man")
    document = json.loads(Path("plan.json").read_text())
    validate(document, "errorload")
    assert [rule.get("documented") for rule in document["rules"]] == [
        True,
        False,
        True,
        False,
        None,
    ]


@pytest.mark.parametrize("text", [TABLE, LOG, LOG + TABLE, "\ufeff" + TABLE.replace("\n", "\r\n")])
def test_profiles_of_strace(plan, text):
    plan.put("rules", "inject=read,close:error=EIO")
    Path("profile").write_text(text)
    assert [entry["id"] for entry in plan.entries()] == ["close_1", "read_1", "read_2", "read_3"]


@pytest.mark.host
@pytest.mark.parametrize("source", ["sysfault", "-fc", "-f"])
def test_each_planned_fault_fires_once_over_several_processes(plan, run, source):
    command = ["sh", "-c", f"{WORKLOAD} {call('getpgid', 0)}; " * 3 + ":"]
    if source == "sysfault":
        assert sysfault("profile", "-o", "profile", "--", *command).returncode == 0
    else:
        subprocess.run(
            ["strace", source, "-o", "profile", *command], capture_output=True, check=True
        )
    plan.put("rules", "inject=getpgid,execve:error=EIO")
    entries = plan.entries()
    assert [len(run.command(entry["rule"], *command).faults) for entry in entries] == [1] * 6


def test_strace_takes_the_last_expression(plan):
    plan.put("read.json", {"error_codes": ["ENOTSUP"]})
    plan.profile(read=70000)
    last = plan.lines()[-1]
    assert last.endswith("when=65534..65534") and "65534" in plan.said
    assert subprocess.run(["strace", "-o", "/dev/null", "-e", last, "true"]).returncode == 0


@pytest.mark.parametrize(
    ("faults", "profile", "words"),
    [
        ("I cannot help with that.", TABLE, "no usable fault"),
        ("inject=read:error=EIO\ninject=read:eror=EIO", TABLE, "tree/faults: line 2"),
        ("inject=fsync:error=EIO", TABLE, "none of its faults fits"),
        ("inject=read:error=EIO", "hello", "counts no system call"),
        ("inject=read:error=EIO", TABLE.replace(" 3 ", " x "), "line 3: calls"),
        ("inject=read:error=EIO", '{"version": 2, "calls": {}}', "newer"),
        ("inject=read:error=EIO", '{"version": 1, "calls": {"read": 100000001}}', "--sample"),
    ],
)
def test_bad_input_leaves_the_old_plan(plan, faults, profile, words):
    plan.put("faults", faults)
    Path("profile").write_text(profile)
    Path("old").write_text("kept")
    assert words in refused(*plan.inputs, "-o", "old")
    assert Path("old").read_text() == "kept"


def test_bad_output(plan):
    plan.put("read.json", {"test_values": [1]})
    plan.profile(read=1)
    assert "No space" in refused(*plan.inputs, "-o", "/dev/full")
    assert "one of the inputs" in refused(*plan.inputs, "-o", "profile")
