"""JUnit as GitLab reads it, and SARIF as GitHub does."""

import json
from xml.etree import ElementTree

import pytest
from harness import sysfault
from helpers.report import FAULTS, MUTANTS, fault, report, stack, store

pytestmark = pytest.mark.usefixtures("in_scratch_directory")


def crash(function, offset, error="ENOMEM"):
    frames = stack(function, "main", offset=offset)
    return fault(
        "crash", "mmap", f"error={error}", stack=frames, crash_stack=frames, finding=f"{offset:x}"
    )


def lost(path, offset, error):
    frames = stack("save", "main", offset=offset)
    return fault("silent_corruption", "write", f"error={error}", path=path, stack=frames)


def cases(*args, status=0):
    root = ElementTree.fromstring(report(*args, "--format", "junit", status=status))
    return [
        (c.get("classname"), c.get("name"), [child.tag for child in c])
        for c in root.iter("testcase")
    ]


def finding_cases(*args, status=0):
    return {
        name: tags
        for group, name, tags in cases(*args, status=status)
        if group.endswith(".findings")
    }


def sarif_run(directory):
    (run,) = json.loads(report(directory, "--format", "sarif"))["runs"]
    return run


def test_no_two_cases_share_a_class_and_a_name():
    for directory in ("one", "two"):
        store(directory, [crash("a", 0x10), crash("b", 0x20), crash("b", 0x30)])
    assert set(finding_cases("one")) == {
        "crash in a from main",
        "crash in b from main",
        "crash in b from main (2)",
    }
    both = [case[:2] for case in cases("one", "two")]
    assert len(both) == len(set(both)) == 8


def test_a_case_keeps_its_name_in_another_build_and_once_it_is_fixed():
    store("old", [lost("/ci/1/db.Ab3dEf", 0x10, "EIO")])
    store("new", [lost("/ci/2/db.zQxRtw", 0x90, "ENOSPC")])
    store("fixed", [fault("error_exit", "write")])
    name = "silent_corruption: write on db.* in save from main"
    assert finding_cases("old") == finding_cases("new") == {name: ["failure"]}
    assert finding_cases("fixed", "--known", "old") == {name: []}


@pytest.mark.parametrize("records", [[], [fault("not_triggered")]])
def test_a_campaign_that_tested_nothing_is_not_green(records):
    store("out", records)
    suite = ElementTree.fromstring(report("out", "--format", "junit")).find("testsuite")
    assert suite.get("errors") == "1" and "nothing was tested" in suite.find(".//error").get(
        "message"
    )
    assert not sarif_run("out")["invocations"][0]["executionSuccessful"]


def test_an_empty_shard_is_only_skipped():
    store("out", [], settings={"shard": {"index": 2, "count": 4}})
    assert [tags for _, _, tags in cases("out")] == [["skipped"]]


@pytest.mark.parametrize("records", [FAULTS, MUTANTS])
def test_sarif_has_what_github_requires(records):
    store("out", records)
    run = sarif_run("out")
    for rule in run["tool"]["driver"]["rules"]:
        for key in ("shortDescription", "fullDescription", "help"):
            assert 0 < len(rule[key]["text"]) <= 1024 and "(null)" not in rule[key]["text"]
    assert len(run["results"]) == 3
    for result in run["results"]:
        flows = [flow["threadFlows"][0]["locations"] for flow in result.get("codeFlows", [])]
        assert [len(flow) for flow in flows] == [len(s["frames"]) for s in result.get("stacks", [])]
        for location in result["locations"] + [step["location"] for flow in flows for step in flow]:
            physical = location["physicalLocation"]
            assert physical["artifactLocation"]["uri"] and physical["region"]["startLine"] >= 1


def test_a_code_flow_leads_from_main_to_the_call_within_githubs_limit():
    deep = stack(*(f"f{i}" for i in range(1200)))
    store("out", [lost("db", 0x10, "EIO"), fault("hang", hang_stack=deep)])
    short, long = (
        r["codeFlows"][0]["threadFlows"][0]["locations"] for r in sarif_run("out")["results"]
    )
    assert [step["location"]["message"]["text"] for step in short] == [
        "main (app.c:7)",
        "save (app.c:7)",
        "syscall (libc.so.6+0x1): the call that was faulted",
    ]
    assert len(long) == 300 and long[-1]["location"]["message"]["text"].endswith("stuck")


def test_githubs_fingerprints_differ_on_one_line_and_outlast_a_build():
    def fingerprints(directory, shift):
        store(directory, [crash("a", shift), crash("b", shift + 16), crash("b", shift + 32)])
        return {
            r["partialFingerprints"]["primaryLocationLineHash"]
            for r in sarif_run(directory)["results"]
        }

    old = fingerprints("old", 0x100)
    assert len(old) == 3 and fingerprints("new", 0x900) == old


def test_more_runs_than_github_takes_get_a_warning():
    store("out", [])
    assert not sysfault("report", *["out"] * 20, "--format", "sarif").stderr
    assert "more than 20" in sysfault("report", *["out"] * 21, "--format", "sarif").stderr
