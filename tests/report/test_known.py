"""--known: which findings are new, known and fixed."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import refused, sysfault, validate
from helpers.campaign import only
from helpers.report import FAULTS, MUTANTS, fault, report, stack, store, summary

PROGRAM = r"""
#include <fcntl.h>
#include <unistd.h>
#define SAVE(name, checked) \
	__attribute__((noinline)) static int name(void) \
	{ return write(open(#name, O_WRONLY | O_CREAT, 0666), "x", 1) < 0 && (checked); }
SAVE(first, FIXED & 1)
SAVE(second, FIXED & 2)
SAVE(third, FIXED & 4)
int main(void) { return first() || second() || third(); }
"""


def build_and_try(directory, flags, *options):
    compiler = ["cc", "-x", "c", "-", "-o", "app", *flags.split()]
    subprocess.run(compiler, input=PROGRAM, text=True, check=True)
    return sysfault("campaign", "-o", directory, *only("write", "ENOSPC"), *options, "--", "./app")


def standings(document):
    return [(f["signature"].get("path"), f["standing"]) for f in document["findings"]]


def test_findings_are_known_again_in_a_rebuilt_program():
    old = build_and_try("old", "-DFIXED=4 -O0 -g")
    assert old.returncode == 1 and "the full report is in old/report.html" in old.stderr
    report("old", "--format", "known", "-o", "known.json")
    validate(json.loads(Path("known.json").read_text()), "known")
    same = build_and_try("same", "-DFIXED=4 -O2 -s", "--known", "known.json")
    assert same.returncode == 0 and same.stdout.endswith("0 new, 2 known, 0 fixed\n")
    ids = [{f["id"] for f in summary(directory)["findings"]} for directory in ("old", "same")]
    assert not ids[0] & ids[1]

    changed = build_and_try("changed", "-DFIXED=1 -O2 -g", "--known", "old")
    assert changed.returncode == 1 and changed.stdout.endswith("1 new, 1 known, 1 fixed\n")
    assert "<b>1 new</b>, 1 known, 1 fixed" in Path("changed/report.html").read_text()
    again = summary("changed", "--known", "known.json", status=1)
    assert sorted(standings(again)) == [("second", "known"), ("third", "new")]
    assert [entry["signature"]["called_from"] for entry in again["fixed"]] == [["first", "main"]]


def lost(path, *functions, **more):
    return fault("silent_corruption", "write", path=path, stack=stack(*functions), **more)


def crash(syscall, caller, place):
    return fault("crash", syscall, stack=stack(caller), crash_stack=stack(place))


@pytest.mark.parametrize(
    ("old", "new", "standing"),
    [
        (lost("a", "save"), lost("a", "renamed"), "known"),
        (lost("/ci/1/db.Ab3dEf", "save"), lost("/ci/2/db.zQxRtw", "save.isra.0"), "known"),
        (lost("temp-12.rdb", "save"), lost("temp-345.rdb", "save", step="later"), "known"),
        (lost("log", "main"), lost("data", "main"), "new"),
        (lost("", "save"), lost("", "load"), "new"),
        (lost("a", "save"), lost("a", "save") | {"verdict": "hang"}, "new"),
        (crash("read", "load", "parse"), crash("mmap", "grow", "parse"), "known"),
        (crash("read", "load", "parse"), crash("read", "load", "print"), "new"),
    ],
)
def test_what_counts_as_the_same_finding(old, new, standing):
    store("old", [old])
    store("new", [new])
    result = summary("new", "--known", "old", status=int(standing == "new"))
    assert [finding["standing"] for finding in result["findings"]] == [standing]


def test_one_known_finding_excuses_only_one():
    store("old", [lost("b", "save")])
    store("new", [lost("b", "other", finding="f1"), lost("b", "save", finding="f2")])
    assert standings(summary("new", "--known", "old", status=1)) == [("b", "new"), ("b", "known")]


@pytest.mark.parametrize(
    ("records", "state", "listed"),
    [
        ([fault("error_exit", "write")], {}, "fixed"),
        ([fault("error_exit", "read")], {}, "fixed"),
        ([fault("error_exit", "write")], {"unfinished": 1}, "unseen"),
        ([fault("not_triggered", "write"), fault("error_exit", "read")], {}, "unseen"),
        ([fault("error_exit", "write")], {"settings": {"campaign": {"--sample": 1}}}, "unseen"),
    ],
)
def test_only_what_was_looked_for_is_fixed(records, state, listed):
    store("old", [lost("a", "save")])
    store("new", records, **state)
    result = summary("new", "--known", "old")
    assert len(result[listed]) == len(result["fixed"] + result["unseen"]) == 1
    kept = json.loads(report("new", "--known", "old", "--format", "known"))["findings"]
    assert len(kept) == (listed == "unseen")


def test_one_file_serves_both_kinds_and_keeps_its_notes():
    store("calls", FAULTS)
    store("options", MUTANTS)
    known = json.loads(report("calls", "options", "--format", "known"))
    known["findings"][0]["note"] = "by design"
    known["findings"][0]["signature"]["verdict"] = " Silent_Corruption "
    del known["findings"][-1]
    Path("known.json").write_text("\ufeff" + json.dumps(known, indent=1), newline="\r\n")
    assert summary("calls", "--known", "known.json")["fixed"] == []
    assert "by design" in report("calls", "--known", "known.json", "--format", "known")
    options = ["options", "--known", "known.json", "--format"]
    suite = ElementTree.fromstring(report(*options, "junit", status=1))
    assert [failure.get("type") for failure in suite.iter("failure")] == ["silently_overridden"]
    results = json.loads(report(*options, "sarif", status=1))["runs"][0]["results"]
    assert [result["baselineState"] for result in results] == ["unchanged", "unchanged", "new"]
    report("calls", "-o", "report.json")
    assert summary("calls", "--known", "report.json")["new"] == 0


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (None, "No such file"),
        ("{", "line 1"),
        ('{"version": 2, "findings": []}', "newer than this sysfault"),
        ('{"version": 1, "findings": [{}]}', "findings[0].signature"),
        ('{"version": 1, "findings": [{"signature": {"verdict": "x"}}]}', "not the verdict"),
        ('{"version": 1, "findings": [{"signature": {"verdict": "hang"}}]}', 'either "syscall"'),
    ],
)
def test_a_bad_file_is_refused_before_any_trial(text, complaint):
    if text:
        Path("known.json").write_text(text)
    assert complaint in refused("campaign", "-o", "out", "--known", "known.json", "--", "true")
    assert not Path("out").exists()
