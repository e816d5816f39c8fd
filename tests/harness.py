"""Running sysfault and the test programs."""

import json
import os
import platform
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("SYSFAULT_BUILD", "build")
SYSFAULT = BUILD / "sysfault"
PROGRAMS = ROOT / "build/tests/programs"  # never sanitized: LeakSanitizer fails under ptrace
WORKLOAD = PROGRAMS / "workload"
IN_GUEST = "SYSFAULT_GUEST" in os.environ
# Seconds after which a test counts as hung.
PATIENCE = int(os.environ.get("SYSFAULT_PATIENCE", 240 if IN_GUEST else 120))
AT_FDCWD = -100
CLONE_NEWNS = 0x20000
NOBODY = 65534


def read_numbers():
    column = 1 if platform.machine() == "x86_64" else 4
    lines = (ROOT / "user/syscall/syscalls.tbl").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {row[0]: int(row[column]) for row in rows if row[column] != "-"}


NUMBERS = read_numbers()


def call(name, *args):
    """A step of the workload program."""
    return ",".join(str(word) for word in (NUMBERS[name], *args))


def sysfault(*args, binary=SYSFAULT, **options):
    options.setdefault("timeout", PATIENCE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        [binary, *map(str, args)], capture_output=True, text=True, errors="replace", **options
    )
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    return result


def refused(*args, **options):
    """The message of a command that must end as sysfault's own failure."""
    result = sysfault(*args, **options)
    assert result.returncode == 125, result.stderr
    assert result.stdout == ""
    return result.stderr


def validate(document, schema):
    jsonschema.validate(document, json.loads((ROOT / f"schemas/{schema}.schema.json").read_text()))


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def results_of(output):
    """What the workload printed, with its numbers as numbers."""
    return [int(line) if line.lstrip("-").isdigit() else line for line in output.splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


def state_of(pid):
    """The state letter of a process, or None if it is gone or only waits to be reaped."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state


def cgroups_of(pid):
    """The cgroups that the sysfault with this pid made, in any hierarchy."""
    directories = (Path(directory) for directory, _, _ in os.walk("/sys/fs/cgroup"))
    return [directory for directory in directories if directory.name.startswith(f"sysfault-{pid}-")]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    events: list

    @property
    def results(self):
        return results_of(self.stdout)

    @property
    def faults(self):
        return [event for event in self.events if event["type"] == "fault"]

    @property
    def summary(self):
        assert self.events[-1]["type"] == "summary"
        return self.events[-1]


@dataclass
class Runner:
    """`sysfault run` on one engine."""

    engine: str
    events: Path

    def argv(self, rules, command, options=()):
        rules = [rules] if isinstance(rules, str) else rules
        words = [word for rule in rules for word in ("-e", rule)]
        head = ["run", "--engine", self.engine, "--events", self.events]
        return [str(word) for word in (*head, *words, *options, "--", *command)]

    def command(self, rules, *command, options=(), **more):
        result = sysfault(*self.argv(rules, command, options), **more)
        assert result.returncode != 125, result.stderr
        return Run(result.returncode, result.stdout, result.stderr, read_lines(self.events))

    def steps(self, rules, *steps, **more):
        return self.command(rules, WORKLOAD, *steps, **more)

    def start(self, rules, *command, options=(), **more):
        argv = [SYSFAULT, *self.argv(rules, command, options)]
        return subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, **more)
