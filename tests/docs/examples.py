"""Parses the manual's examples, runs them, and compares their results with the page.

docs/testing.md describes the notation, under "Examples in the manual".
"""

import os
import platform
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from harness import BUILD

FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
STATUS = re.compile(r"\[exit status (\d+)\]")
# Progress messages depend on the machine, so a page may omit them. It must show diagnostics.
MESSAGE = "sysfault: "
DIAGNOSTICS = ("sysfault: warning: ", "sysfault: error: ")
ELLIPSIS = "..."
SHELLS = {"sh", "bash", "shell", "zsh", "console", "shell-session"}
RELEASE = platform.freedesktop_os_release()
IS_DEBIAN_12 = (RELEASE["ID"], RELEASE.get("VERSION_ID")) == ("debian", "12")
TIMEOUT = 600  # seconds, for one command


class ExampleError(Exception):
    """An example has no expected result, or does not produce it."""


@dataclass
class Command:
    line_number: int
    text: str
    debian_12_only: bool
    output: list[str] = field(default_factory=list)
    status: int = 0


@dataclass
class Examples:
    files: dict[str, str] = field(default_factory=dict)
    commands: list[Command] = field(default_factory=list)


def parse_console(body, first_line_number, debian_12_only):
    commands = []
    for number, line in enumerate(body.splitlines(), first_line_number):
        if line.startswith("$ "):
            commands.append(Command(number, line[2:], debian_12_only))
        elif not commands:
            raise ExampleError(f"line {number}: a console block must start with '$ '")
        elif status := STATUS.fullmatch(line):
            commands[-1].status = int(status[1])
        else:
            commands[-1].output.append(line.rstrip())
    for command in commands:
        if command.output and not "".join(command.output).replace(ELLIPSIS, "").strip():
            raise ExampleError(f"line {command.line_number}: no expectation, only '...'")
    return commands


def parse(markdown):
    examples = Examples()
    for fence in FENCE.finditer(markdown):
        number = markdown.count("\n", 0, fence.start()) + 1
        body = fence[2]
        match fence[1].split():
            case ["console", *marks] if marks in ([], ["debian-12"]):
                examples.commands += parse_console(body, number + 1, bool(marks))
            case [_, mark] if mark.startswith("file="):
                examples.files[mark.removeprefix("file=")] = body
            case ["sh", "not-run"]:
                pass
            case words if len(words) > 1 or SHELLS & set(words) or re.search(r"(?m)^ *\$ ", body):
                raise ExampleError(
                    f"line {number}: no expectation; write a 'console' block that shows the "
                    "output, or mark the block 'sh not-run'"
                )
    return examples


def output_matches(expected, actual):
    positions = {0}  # the possible numbers of lines of `actual` that are consumed so far

    def allow_skipping(prefix):
        for i, line in enumerate(actual):
            if i in positions and line.startswith(prefix) and not line.startswith(DIAGNOSTICS):
                positions.add(i + 1)

    for line in expected:
        if line.strip() == ELLIPSIS:
            allow_skipping("")
            continue
        allow_skipping(MESSAGE)
        pattern = re.compile(".*".join(map(re.escape, line.split(ELLIPSIS))))
        positions = {i + 1 for i in positions if i < len(actual) and pattern.fullmatch(actual[i])}
    allow_skipping(MESSAGE)
    return len(actual) in positions


def transcript(lines, status):
    if len(lines) > 80:
        lines = [*lines[:60], f"[{len(lines) - 80} more lines]", *lines[-20:]]
    return "\n".join([*lines, f"[exit status {status}]"])


def check(command):
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command.text],
        env=os.environ | {"PATH": f"{BUILD}:/usr/bin:{os.environ['PATH']}", "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=TIMEOUT,
    )
    actual = [line.rstrip() for line in result.stdout.splitlines()]
    # A '...' line would otherwise hide a sanitizer's report.
    has_sanitizer_report = re.search("Sanitizer|runtime error", result.stdout)
    if (
        result.returncode != command.status
        or has_sanitizer_report
        or not output_matches(command.output, actual)
    ):
        raise ExampleError(
            f"line {command.line_number}: $ {command.text}\n"
            f"--- the page shows:\n{transcript(command.output, command.status)}\n"
            f"--- the command gave:\n{transcript(actual, result.returncode)}"
        )


def run(markdown):
    """Checks a page's examples in the current directory. Returns how many commands ran."""
    examples = parse(markdown)
    for name, content in examples.files.items():
        Path(name).write_text(content)
    commands = [each for each in examples.commands if IS_DEBIAN_12 or not each.debian_12_only]
    for command in commands:
        check(command)
    return len(commands)
