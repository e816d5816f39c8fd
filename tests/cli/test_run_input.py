"""Errorload files, and bad input to `sysfault run`."""

import errno
import json
from pathlib import Path

import pytest
from harness import AT_FDCWD, WORKLOAD, call, refused, results_of, sysfault, validate

CHDIR = call("chdir", "s=.")
EIO = -errno.EIO


def own(**keys):
    return json.dumps({"format": "sysfault-errorload", "version": 1, **keys}, indent=1)


def run_file(content, *steps, options=()):
    Path("load.json").write_bytes(content.encode())
    result = sysfault("run", "--errorload", "load.json", *options, WORKLOAD, *steps)
    assert result.returncode == 0, result.stderr
    return results_of(result.stdout)


def test_straces_option_to_follow_children_is_taken():
    result = sysfault("run", "-f", "-e", "inject=chdir:error=EIO", WORKLOAD, CHDIR)
    assert results_of(result.stdout) == [EIO]


@pytest.mark.parametrize("command", ["cat in", "./program in"])
def test_a_command_in_one_word_gets_a_hint(command):
    result = sysfault("run", command)
    assert result.returncode == 127
    assert "words apart" in result.stderr


def test_without_root_the_choice_of_ptrace_does_not_look_like_a_failure(unprivileged):
    for command in (["run"], ["campaign", "-o", "out"]):
        said = sysfault(*command, "true", **unprivileged).stderr
        assert said.startswith("sysfault: engine ptrace")
        assert "Permission denied" not in said


def test_our_own_format_has_rules_with_paths():
    limited = {"id": "b", "rule": "inject=faccessat:error=EDOM", "paths": ["b"]}
    content = own(rules=["inject=faccessat:error=EIO", limited], **{"except": ["c"]})
    validate(json.loads(content), "errorload")
    steps = [call("faccessat", AT_FDCWD, f"s={name}", 0) for name in "abc"]
    assert run_file(content, *steps) == [EIO, -errno.EDOM, -errno.ENOENT]


def test_the_files_seed_is_overridden_by_the_command_line():
    def hits(seed, *options):
        return run_file(
            own(rules=["fault=chdir:prob=0.5"], seed=seed), "repeat=64", CHDIR, options=options
        )

    assert hits(1) != hits(2) == hits(1, "--seed", "2")


def test_a_syscallm_config_runs_as_it_is_and_its_outputs_are_not_written():
    config = {
        "id": "chdir_2",
        "strace_output": str(Path("strace.{id}").absolute()),
        "output": [{"format": "csv", "target": str(Path("output.{id}.csv").absolute())}],
        "faults": ["inject=chdir:error=ENOTSUP:when=2..2"],
    }
    content = json.dumps({"syslog_monitor_config": config})
    validate(json.loads(content), "syscallm-config")
    assert run_file(content, "repeat=3", CHDIR) == [0, -errno.EOPNOTSUPP, 0]
    assert [path.name for path in Path().iterdir()] == ["load.json"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n\r\n"),
        str.upper,
        lambda text: text.replace(":error=", " : error = ").replace('"inject', '" inject'),
    ],
)
def test_a_file_as_people_save_it_gives_the_same(change):
    content = change(own(rules=["inject=chdir:error=EIO:when=2"]))
    assert run_file(content, "repeat=3", CHDIR) == [0, EIO, 0]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"version": 1,\n "rules": [,]}', "line 2, column 12: not valid JSON"),
        (own(rules=["fault=read"]) + "x", "not valid JSON"),
        ("[" * 100, "the limit is 32 levels"),
        ("", "it is empty"),
        ("[]", "expected an object, found a list"),
        ("null", "a value is missing"),
        ('{"rules": []}', 'add "format": "sysfault-errorload", "version": 1'),
        (own(version=2), "version 2 is newer"),
        (own(format="sysfault-target"), '"sysfault-errorload" is needed'),
        (own(rule=[]), "did you mean rules?"),
        (own(rules=[]), "it holds no rules"),
        (own(rules=["fault=read", 5]), "rules[1]: expected a string"),
        (own(rules=[{"rule": "fault=raed"}]), 'rules[0].rule: unknown system call "raed"'),
        (own(rules=["fault=read\0"]), "NUL"),
        (own(seed=-1), "seed: -1 is out of range"),
        (own(seed=2**64), "must fit in 64 bits"),
        (own(values=[{"syscall": "read", "errors": ["EIEIO"]}]), "values[0].errors[0]: unknown"),
        (own(values=[{"syscall": "read", "errors": ["EIO"]}]), "campaign --faults"),
        ('{"syslog_monitor_config": {}}', "syslog_monitor_config.faults: a value is missing"),
        (own(rules=["fault=read"]).encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(content, complaint):
    Path("load.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    Path("events").write_text("earlier")
    message = refused("run", "--events", "events", "--errorload", "load.json", "touch", "ran")
    assert "load.json: " in message
    assert complaint in message
    assert not Path("ran").exists()
    assert Path("events").read_text() == "earlier"


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ("-e inject=wirte:error=EIO", "did you mean write?"),
        ("-e inject=write:error=ENOSPACE", "did you mean ENOSPC?"),
        ("-e inject=write:eror=EIO", "did you mean error?"),
        ("-e inject=%flie:error=EIO", "did you mean %file?"),
        ("-e inject=vfs_mkdir:error=EIO", "not library or kernel functions"),
        ("-e inject=write:error=5000", "5000 is out of range (1 to 4095)"),
        ("-e fault=write:prob=2", "prob: 2 is out of range (0 to 1)"),
        ("-e fault=write:count=0", "count: 0 is out of range"),
        ("-e fault=write:arg0=1", "arg1 to arg6"),
        ("-e fault=write:arg1=3/1", "can never match"),
        ("-e fault=write:fd=3", "use arg1="),
        ("-e fault=getpid:fd=file", "takes a descriptor"),
        ("-e fault=write:scope=cpu", "none of thread, process and all"),
        ("-e fault=write:site=12", "this is not a site"),
        ("-e inject=write:short=1:error=EIO", "short= runs the call"),
        ("-e inject=fsync:short=1", "reads or writes"),
        ("-e inject=close:after:signal=1", "after needs error="),
        ("-e write:error=EIO", "starts with inject= or fault="),
        ("-e tracer=write", "a rule starts with inject="),
        ("--engine ptrce", "did you mean ptrace?"),
        ("--event x", "did you mean --events?"),
        ("--seed -1", "out of range"),
        ("--calls", "--calls needs --events"),
        ("--errorload missing.json", "missing.json: No such file"),
        ("--errorload /dev/zero", "larger than the limit"),
        ("--events no/such/directory", "cannot write the events to no/such/directory"),
        ("-e fault=read " * 1025, "the limit is 1024"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_command_line_is_refused_before_anything_starts(args, complaint):
    assert complaint in refused("run", *args.split(), "--", "touch", "ran")
    assert not Path("ran").exists()


def test_events_that_cannot_be_written_are_an_error():
    assert "No space left" in refused("run", "--events", "/dev/full", "true")


def test_control_characters_in_messages_are_escaped():
    assert "\\x1b[2J" in refused("run", "-e", "fault=\033[2J", "true")


def test_every_command_has_a_manual_page():
    overview = sysfault("--help").stdout
    commands = [
        line.split()[0] for line in overview.split("COMMANDS\n")[1].split("\n\n")[0].splitlines()
    ]
    assert {"run", "doctor"} <= set(commands)
    for command in commands:
        page = sysfault(command, "--help").stdout
        assert page.startswith(f"NAME\n    sysfault {command} - ")
        assert "\nSYNOPSIS\n" in page
    assert "did you mean run?" in refused("rnu")
