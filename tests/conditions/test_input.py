"""Conditions on the command line and in errorloads, good and bad."""

import errno
import json
from pathlib import Path

import jsonschema
import pytest
from harness import AT_FDCWD, WORKLOAD, call, refused, results_of, sysfault, validate

MKDIRS = [call("mkdirat", AT_FDCWD, f"s={name}", 0o700) for name in "abc"]


@pytest.mark.parametrize(
    ("option", "text", "says"),
    [
        ("--condition", "disk-ful", "did you mean disk-full?"),
        ("--condition", ":for=1", "unknown condition"),
        ("--condition", "disk-full:error=EIO", 'unknown option "error"'),
        ("--condition", "disk-full:after", "after needs a value"),
        ("--condition", "disk-full:after=-1", "after: "),
        ("--condition", "disk-full:after=1:after=2", "after appears twice"),
        ("--condition", "read-only:after=1K", "read-only takes no after="),
        ("--condition", "disk-full:delay=1s", "takes no delay="),
        ("--condition", "peer-slow", "needs a delay"),
        ("--condition", "disk-slow:delay=5ms..1ms", "ends before it starts"),
        ("--condition", "disk-slow:delay=1ms..", "delay: "),
        ("--condition", "disk-full:peer=:80", "has no peer"),
        ("--condition", "peer-down:peer=database", "peer: "),
        ("--condition", "no-memory:when=2..3", "use for= or count="),
        ("--condition", "no-memory:for=0", "more than 0"),
        ("--inject", "read:error=EIO:for=1s", 'unknown option "for"'),
        ("--inject", "read:delay_exit=2..1", "ends before it starts"),
        ("--inject", "read:reset:retval=0", "reset goes with error="),
        ("--inject", "chdir:reset", "takes a socket"),
    ],
)
def test_a_bad_one_is_refused_with_its_cause(option, text, says):
    assert says in refused("run", option, text, "true")


@pytest.mark.parametrize("text", ["peer-closed", "disk-slow:delay=1ms", "disk-full:after=1"])
def test_ebpf_refuses_what_only_ptrace_can_do(text):
    assert "eBPF does not support" in refused("run", "--engine=ebpf", "--condition", text, "true")


def errorload(*entries):
    document = {"version": 1, "rules": entries}
    Path("load.json").write_text(json.dumps(document))
    return json.loads(json.dumps(document))


@pytest.mark.parametrize(
    "entry",
    [
        {"condition": "read-only", "paths": ["b"]},
        {"id": "x", "condition": [" Read_Only : Count = 1 ", "peer-down"], "except": "a"},
        {"rule": ["condition=read-only", "inject=chdir:error=EIO"], "paths": "b"},
        "condition=read-only:when=2:count=1",
    ],
)
def test_an_errorload_takes_conditions(entry):
    validate(errorload(entry), "errorload")
    result = sysfault("run", "--errorload", "load.json", WORKLOAD, *MKDIRS)
    assert results_of(result.stdout) == [0, -errno.EROFS, 0]


@pytest.mark.parametrize(
    ("entry", "says"),
    [
        ({"condition": "read-only", "rule": "fault=read"}, 'both "rule" and "condition"'),
        ({"condition": 5}, "rules[0].condition"),
        ({"conditions": "read-only"}, "did you mean condition?"),
    ],
)
def test_sysfault_and_the_schema_refuse_a_bad_entry(entry, says):
    with pytest.raises(jsonschema.ValidationError):
        validate(errorload(entry), "errorload")
    assert says in refused("run", "--errorload", "load.json", "true")
