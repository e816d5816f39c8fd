"""Made-up campaigns, and reading what `sysfault report` makes of them."""

import json
import sys
from functools import partial
from pathlib import Path

from harness import ROOT, SYSFAULT, sysfault, validate

sys.path.append(str(ROOT / "tools"))

from synthetic_store import fault, make_store, mutant, random_faults, stack

__all__ = ["fault", "mutant", "random_faults", "stack"]

store = partial(make_store, SYSFAULT)

HEADER = "id,app_crash,error_exit,app_hang,silent_data_corruption,no_changes,timeout"
# Markup, a formula, terminal escapes, a change of direction, a noncharacter and a stray byte.
NASTY = (
    "=1+1,\"';</script><!--<img src=http://127.0.0.1:1/x onerror=console.error(1)>]]>&amp;"
    "[a](b){0}%s\033[2J\x9b\x7f\u202e\uffff\r\n\udcff"
)

FAULTS = [
    fault("no_change", "read", "retval=4096", when=2),
    fault("hang", "accept4", "error=EMFILE", when="3+", hang_stack=stack("wait_for", "main")),
    fault(
        "silent_corruption",
        "write",
        "error=ENOSPC",
        path="out.txt",
        stack=stack("save", "main"),
        evidence="out.txt is empty",
        said="saved",
        aftermath={"summary": "went on regardless"},
        strace="strace -e inject=write:error=ENOSPC app",
    ),
    fault("silent_corruption", "write", "error=EIO", path="out.txt"),
    fault("error_exit", "write", "error=EIO", said="cannot write the journal"),
    fault("crash", "read", "retval=18446744073709547520", lie="it did not run", realism="lie"),
    fault("not_triggered", "fsync"),
    fault("handled", "close"),
]
TWO_FAULTS = fault(
    "crash",
    "write",
    "error=ENOSPC",
    source="call",
    fault_kind="call",
    faults=["inject=write:error=ENOSPC", "inject=fsync:retval=0"],
    hits=[{"fired": 3, "syscall": "write"}, {"fired": 1, "lie": "it did not run"}],
    realism="lie",
    lie="it did not run",
)
MUTANTS = [
    mutant("diagnosed", "port", new_output=["bad port"]),
    mutant(
        "undiagnosed",
        "dir",
        "ConfTest",
        stage="start",
        effect="fails to start without naming the culprit",
        new_output=["cannot start"],
        failed_call='openat("/no/such") = ENOENT',
        ended_early=True,
    ),
    mutant("silently_overridden", "port", "ConfTest", read_back="0"),
    mutant("crash", "threads", stage="workload", crash_stack=stack("spawn")),
    mutant("silently_accepted", "dir"),
    mutant("not_applied", "unused"),
]


def nasty_store(directory):
    """NASTY is in every text that a target can influence."""
    frames = [dict.fromkeys(["module", "function", "file"], NASTY) | {"offset": 1, "line": 1}]
    keys = "said evidence effect path step process strace stdout stderr".split()
    texts = dict.fromkeys(keys, NASTY) | {"stack": frames, "crash_stack": frames}
    if directory == "faults":
        record = fault("crash", name=NASTY, aftermath={"summary": NASTY}, **texts)
    else:
        keys = "mutant text original file read_back failed_call".split()
        record = mutant("crash", NASTY, NASTY, new_output=[NASTY], **dict.fromkeys(keys, NASTY))
    store(directory, [record], name=NASTY.removesuffix("\udcff"))


def report(*args, status=0):
    result = sysfault("report", *args)
    assert result.returncode == status, result.stderr
    return result.stdout


def summary(*args, status=0):
    document = json.loads(report(*args, "--format", "json", status=status))
    validate(document, document["format"].removeprefix("sysfault-"))
    return document


def write_results(path, *rows):
    """Each row is an id, and the index of its outcome."""
    lines = [",".join([id, *(str(i == true) for i in range(5)), ""]) for id, true in rows]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join([HEADER, *lines, ""]), newline="\r\n")


def write_requests(directory, *statuses):
    head = {"format": "sysfault-gen-request", "version": 1, "syscall": "read", "run": 1}
    cost = {"model": "m", "mode": "success", "input_tokens": 1000, "output_tokens": 100}
    values = {"values": [{"value": 1, "documented": True}, {"value": 2, "documented": False}]}
    requests = [head | cost | values | {"status": status, "dropped": []} for status in statuses]
    for request in requests:
        validate(request, "gen-request")
    Path(directory).mkdir()
    Path(directory, "requests.jsonl").write_text("".join(json.dumps(r) + "\n" for r in requests))
