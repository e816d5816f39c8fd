"""The user's frame in each format, folded stacks, and --known for frames of other languages."""

import json
from pathlib import Path

import pytest
from harness import validate
from helpers.report import NASTY, fault, report, stack, store, summary

LIBC = {"module": "/lib/libc.so.6", "offset": 1, "function": "write"}


def python(function, line=1, file="/project/app.py", origin="own"):
    place = {"module": file, "offset": line, "file": file, "line": line}
    return place | {"function": function, "language": "python", "origin": origin}


def library(package, count):
    file = f"/venv/site-packages/{package}/core.py"
    return [python(f"{package}_{i}", i + 1, file, "library") for i in range(count)]


def lost(frames, syscall="write", **more):
    return fault("silent_corruption", syscall, stack=[LIBC, *frames], **more)


def rows(text, label):
    lines = text[text.index(f"   {label}") :].splitlines()
    end = next(i for i, line in enumerate(lines) if i and line[3] != " ")
    return [line[14:] for line in lines[:end]]


BLAMED = {"text": "truncate", "syscall": "openat", "blamed": True, "stack": [python("empty", 3)]}
HEADER = {"module": "/bin/app", "offset": 2, "function": "read", "file": "/usr/include/unistd.h"}


@pytest.mark.parametrize(
    ("record", "origin", "function"),
    [
        (lost([*library("flask", 2), python("save")]), "own", "save"),
        (lost(library("flask", 2)), "library", None),
        (lost([python("dump", origin="runtime")]), "runtime", None),
        (lost([HEADER, *stack("load")[1:]]), "own", "load"),
        (fault("crash", stack=[python("load")], crash_stack=[python("parse")]), "own", "parse"),
        (fault("crash", stack=[python("load")], crash_stack=library("yaml", 1)), "own", "load"),
        (fault("data_loss", stack=[python("save")], data={"timeline": [BLAMED]}), "own", "empty"),
    ],
)
def test_the_place_of_a_result(record, origin, function):
    store("out", [record])
    trial = json.loads(report("out", "--format", "jsonl"))
    validate(trial, "trial")
    for result in (trial, *summary("out")["findings"]):
        assert (result["origin"], result.get("location", {}).get("function")) == (origin, function)
        assert all("origin" in frame for frame in result["stack"])
    if function:
        assert rows(report("out"), "at ")[0].startswith(f"{function} (")
        (result,) = json.loads(report("out", "--format", "sarif"))["runs"][0]["results"]
        assert result["locations"][0]["logicalLocations"] == [{"name": function}]


def test_a_long_stack_folds_all_but_the_users_frames():
    outer = [*library("flask", 30), *library("werkzeug", 20), python("<module>", 40)]
    store("out", [lost([*library("yaml", 5), *[python("walk", 7)] * 9, *outer])])
    assert rows(report("out"), "call stack") == [
        "write (libc.so.6+0x1)",
        "... 4 frames in yaml",
        "yaml_4 (core.py:5)",
        "walk (app.py:7)",
        "... the same frame 8 more times",
        "... 50 frames in flask and werkzeug",
        "<module> (app.py:40)",
    ]
    page = report("out", "--format", "html")
    assert "<summary>50 frames in flask and werkzeug</summary>" in page and "werkzeug_19" in page


def test_a_stack_of_c_keeps_its_first_frames_and_names_a_package_once():
    unnamed = {"module": "/usr/lib/libz.so.1", "debug_package": "zlib1g-dbgsym"}
    store("out", [lost([*(unnamed | {"offset": i} for i in range(20)), *stack("main")[1:]])])
    shown = rows(report("out"), "call stack")
    assert shown[13:] == [
        "libz.so.1+0xc",
        "... 6 frames in libz",
        "libz.so.1+0x13",
        "main (app.c:7)",
        "(install zlib1g-dbgsym for the missing names)",
    ]


def test_a_package_is_named_with_its_first_file():
    store("out", [lost([python("dump", 9, "/lib/site-packages/json/__init__.py", "library")])])
    assert rows(report("out"), "at ") == ["dump (json/__init__.py:9), in json"]


def test_source_lines_stay_text():
    excerpt = {"path": NASTY, "first_line": 1, "lines": ["a < b", NASTY]}
    store("out", [lost([python("save", 2)], excerpt=excerpt)])
    page = report("out", "--format", "html")
    assert "<li value=1>a &lt; b</li>" in page and "<li value=2 class=culprit>" in page
    assert "<img" not in page and "\033" not in page


def test_sarif_has_paths_of_the_project_from_any_directory():
    campaign = {"name": "app", "target": {"directory": "/project"}}
    store("out", [lost([python("save")])], settings={"campaign": campaign})
    (run,) = json.loads(report("out", "--format", "sarif"))["runs"]
    artifact = run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
    assert artifact == {"uri": "app.py", "uriBaseId": "PROJECT"}
    assert run["originalUriBaseIds"] == {"PROJECT": {"uri": "file:///project/"}}


def test_signatures_name_the_users_functions_or_the_symbols():
    demangled = stack("db::save()")[1] | {"symbol": "_ZN2db4saveEv"}
    script = python("main", file="/run.sh") | {"language": "shell"}
    frames = [[*library("yaml", 2), python("save"), python("<module>")], [demangled, script]]
    store("out", [lost(one, path=str(i)) for i, one in enumerate(frames)])
    known = json.loads(report("out", "--format", "known"))
    validate(known, "known")
    names = sorted(entry["signature"]["called_from"] for entry in known["findings"])
    assert names == [["_ZN2db4saveEv"], ["save", "app.py:<module>"]]


def at(function, path, syscall="write", finding=None):
    return lost([python(function)], syscall, path=path, finding=finding or function)


def native(path, syscall="write"):
    return fault("silent_corruption", syscall, path=path, stack=stack("_Py_write"))


def site(function, omitted=None):
    return {"syscall": "write", "stack": [python(function)]}, omitted


LOAD = [at("load", "a", "openat"), at("load", "a", "read")]


@pytest.mark.parametrize(
    ("old", "new", "sites", "counts"),
    [
        ([at("cache", "part1")], [at("ledger", "part2")], [], (1, 1, 0)),
        ([at("cache", "a")], [at("renamed", "a")], [site("renamed")], (0, 0, 0)),
        ([at("cache", "a")], [at("ledger", "a")], [site("cache"), site("ledger")], (1, 1, 0)),
        ([at("save", "a")], [at("save", "a"), at("save", "a", finding="more")], [], (1, 0, 0)),
        ([at("load", "a", "fstat")], LOAD, [], (0, 0, 0)),
        ([native("a", "read"), native("a", "openat")], LOAD, [], (0, 0, 0)),
        ([native("a")], [at("one", "a"), at("two", "a"), at("three", "b")], [], (1, 0, 0)),
        ([native("temp-1")], [at("save", "temp-2")], [], (0, 0, 0)),
        ([native("part1")], [at("b", "part2"), fault("handled", path="part1")], [], (1, 1, 0)),
        ([native("os.pyc")], [at("save", "a")], [site("find", "runtime")], (1, 0, 1)),
    ],
)
def test_known_findings_in_the_source_language(old, new, sites, counts):
    store("old", old)
    store("new", new, untried=sites)
    Path("known.json").write_text(report("old", "--format", "known"))
    result = summary("new", "--known", "known.json", status=int(counts[0] > 0))
    assert (result["new"], len(result["fixed"]), len(result["unseen"])) == counts
