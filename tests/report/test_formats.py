"""Every format but the page."""

import contextlib
import csv
import io
import json
import re
import sqlite3
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from harness import ROOT, refused, sysfault
from helpers.report import FAULTS, HEADER, MUTANTS, fault, nasty_store, report, store, summary

FORMATS = "text html json jsonl csv junit sarif markdown known".split()


@pytest.fixture(autouse=True)
def stores(in_scratch_directory):
    untried = [({"syscall": "rename"}, None), ({"syscall": "getpid"}, "no_fault")]
    store("calls", FAULTS, untried=untried)
    store("options", MUTANTS, untried=[({"option": "user"}, None)])


def test_coverage_tells_tried_from_not_triggered_and_not_reached():
    calls = summary("calls")
    assert calls["sites"] == {"faulted": 4, "not_triggered": 1, "not_reached": 1, "no_fault": 1}
    assert calls["coverage"]["fsync"] == {
        "verdicts": {"not_triggered": 1},
        "sites": {"not_triggered": 1},
    }
    assert "options: 3 faulted, 1 not triggered, 1 not reached\n" in report("options")


def test_a_configuration_finding_tells_the_edit_and_the_cause():
    findings = summary("options")["findings"]
    assert [(f["verdict"], f["option"]) for f in findings] == [
        ("crash", "threads"),
        ("undiagnosed", "dir"),
        ("silently_overridden", "port"),
    ]
    text = report("options")
    assert (
        'app fails to start without naming the culprit when its configuration says "dir 65536"'
        in text
    )
    for line in (
        "in +app.conf:3",
        "was +80",
        "read back +0",
        "it said +cannot start",
        "cause +open",
    ):
        assert re.search(f"^   {line}", text, re.MULTILINE)


def test_csv_has_a_row_for_each_trial_of_each_campaign():
    rows = list(csv.DictReader(io.StringIO(report("calls", "options", "--format", "csv"))))
    assert [row["campaign"] for row in rows] == ["calls"] * 8 + ["options"] * 6
    assert [rows[1][key] for key in ("verdict", "fault", "when")] == ["hang", "error=EMFILE", "3+"]
    assert rows[5]["fault"] == "retval=18446744073709547520"
    assert [rows[9][key] for key in ("option", "stage", "passed")] == ["dir", "start", "false"]


def test_junit_fails_findings_and_skips_what_was_not_tested():
    suite = ElementTree.fromstring(report("calls", "--format", "junit")).find("testsuite")
    cases = {case.get("name"): [child.tag for child in case] for case in suite}
    assert (cases["close"], cases["fsync"], cases["rename"]) == ([], ["skipped"], ["skipped"])
    assert "write" not in cases and "getpid" not in cases
    counts = [suite.get(key) for key in ("tests", "failures", "skipped")]
    assert counts == [str(len(cases)), "3", "2"]
    assert "save (app.c:7)" in suite.find("testcase/failure").text


def test_sarif_points_at_the_programs_own_line():
    calls, options = json.loads(report("calls", "options", "--format", "sarif"))["runs"]
    assert [(r["ruleId"], r["level"]) for r in calls["results"]] == [
        ("silent_corruption", "error"),
        ("crash", "note"),
        ("hang", "error"),
    ]
    places = [run["results"][0]["locations"][0]["physicalLocation"] for run in (calls, options)]
    assert places == [
        {"artifactLocation": {"uri": "app.c"}, "region": {"startLine": 7}},
        {"artifactLocation": {"uri": "app.conf"}, "region": {"startLine": 3}},
    ]


@pytest.mark.full
def test_sarif_is_valid_against_its_schema():
    path = subprocess.check_output(ROOT / "tools/sarif-schema", text=True).strip()
    nasty_store("faults")
    nasty_store("mutants")
    store("part", [fault("no_change")], unfinished=1)
    inputs = ["calls", "options", "faults", "mutants", "part"]
    log = json.loads(report(*inputs, "--format", "sarif", "--known", "calls", status=1))
    assert len(log["runs"]) == 5
    jsonschema.validate(log, json.loads(Path(path).read_text()))


def test_syscallm_rows_leave_out_what_never_fired_and_read_back():
    result = sysfault("report", "calls", "--format", "syscallm", "-o", "result.csv")
    assert "left out 1 trial whose fault never reached the program" in result.stderr
    lines = Path("result.csv").read_bytes().decode().split("\r\n")
    assert lines[:2] == [HEADER, "read_1,False,False,False,False,True,"]
    counts = {"no_change": 1, "hang": 1, "silent_corruption": 2, "error_exit": 2, "crash": 1}
    assert summary("result.csv")["verdicts"] == counts
    report("result.csv", "--format", "syscallm", "-o", "again.csv")
    assert Path("again.csv").read_bytes() == Path("result.csv").read_bytes()


def test_ceit_has_its_seven_columns():
    assert report("options", "--format", "ceit").splitlines() == [
        "Option Name, Mutation Name, Testcase Results, Analyzer Results, Observer4Crash, "
        "Observer4Hang, Observer4Termination",
        "app:port, num_max, Fail, Good, False, False, False",
        "app:dir, num_max, Fail, Bad, False, False, True",
        "app:port, num_max, Pass, Bad, False, False, False",
        "app:threads, num_max, Fail, Bad, True, False, False",
        "app:dir, num_max, Pass, Bad, False, False, False",
    ]


def test_a_peers_format_refuses_what_it_cannot_hold():
    assert "for configuration trials" in refused("report", "calls", "--format", "ceit")
    assert "for system call trials" in refused("report", "options", "--format", "syscallm")
    assert "one campaign" in refused("report", "calls", "calls", "--format", "syscallm")


def test_several_campaigns_are_compared():
    store("runs/a", FAULTS)
    store("runs/b/", FAULTS[:2])
    text = report("runs/a", "runs/b/")
    assert re.search(r"^compared +a +b\nsilent_corruption +2 +25.0% +0 +0.0%$", text, re.MULTILINE)
    campaigns = summary("runs/a", "runs/b")["campaigns"]
    assert [(c["campaign"], c["trials"]) for c in campaigns] == [("a", 8), ("b", 2)]


@pytest.mark.parametrize("key", ["kind", "source"])
def test_a_kind_of_trial_from_a_newer_version_is_rejected(key):
    if key == "kind":
        store("newer", FAULTS, settings={"campaign": {"kind": "cosmic_ray"}})
    else:
        store("newer", [fault("crash", source="cosmic_ray")])
    for form in FORMATS:
        message = refused("report", "newer", "--format", form)
        assert f'unknown {key} "cosmic_ray"' in message and "a newer sysfault wrote it" in message


def test_an_unknown_source_is_rejected_also_in_a_trial_that_is_no_finding():
    store("newer", [fault("no_change"), fault("no_change", source="cosmic_ray")])
    for name in ("out.jsonl", "out.csv", "out.html"):
        assert "trial 2 has the unknown source" in refused("report", "newer", "-o", name)
        assert not Path(name).exists()


def test_each_trial_of_a_mixed_campaign_is_described_by_its_own_source():
    store("mixed", [FAULTS[2], MUTANTS[1]])
    text = report("mixed")
    assert 'when write on "out.txt" fails with ENOSPC' in text
    assert 'when its configuration says "dir 65536"' in text


@pytest.mark.parametrize("directory", ["faults", "mutants"])
def test_a_targets_bytes_stay_harmless_text(directory):
    nasty_store(directory)
    outputs = {}
    for form in [*FORMATS, "syscallm" if directory == "faults" else "ceit"]:
        report(directory, "--format", form, "-o", "report")
        outputs[form] = Path("report").read_bytes().decode()
        assert not re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)", outputs[form]), form
    assert (
        "\x1b[2J\x9b\x7f\u202e\uffff\r\n\\xff"
        in json.loads(outputs["json"])["findings"][0]["summary"]
    )
    failure = ElementTree.fromstring(outputs["junit"]).find(".//failure")
    assert "</script><!--<img" in failure.get("message") and not len(failure)
    _, row = csv.reader(io.StringIO(outputs["csv"]))
    assert any(cell.startswith("'=1+1,\"';</script>") for cell in row)
    assert not any(cell.startswith("=") for cell in row)
    message = json.loads(outputs["sarif"])["runs"][0]["results"][0]["message"]["text"]
    assert r"\[a\](b){{0}}" in message
    if directory == "mutants":
        _, row = csv.reader(io.StringIO(outputs["ceit"]))
        assert len(row) == 7 and not any(cell.strip().startswith("=") for cell in row)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"unfinished": 2}, "it has not finished"),
        ({"unfinished": 2, "settings": {"budget": 60}}, "its budget ran out"),
        ({"settings": {"shard": {"index": 2, "count": 4}}}, "it is shard 2 of 4"),
    ],
)
def test_every_format_says_that_it_is_partial(state, reason):
    store("part", FAULTS, **state)
    assert not summary("part")["complete"]
    for form in FORMATS:
        result = sysfault("report", "part", "--format", form)
        assert reason in (result.stderr if form in ("jsonl", "csv", "known") else result.stdout)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("UPDATE trials SET record = '{' WHERE id = 8", "damaged: the record of trial 8"),
        ("UPDATE trials SET record = '[]' WHERE id = 2", "damaged: the record of trial 2"),
        ("UPDATE trials SET verdict = 'melted'", 'unknown verdict "melted"'),
        ("DROP TABLE sites", "no such table"),
        (None, "damaged"),
    ],
)
def test_a_damaged_store_gives_no_report_and_is_left_alone(change, complaint):
    path = Path("calls/campaign.db")
    if change:
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            database.execute(change)
    else:
        path.write_bytes(path.read_bytes()[:8192].ljust(path.stat().st_size, b"\xaa"))
    before = path.read_bytes()
    Path("old.html").write_text("old")
    assert complaint in refused("report", "calls", "--format", "csv")
    assert complaint in refused("report", "calls", "-o", "old.html")
    assert (path.read_bytes(), Path("old.html").read_text()) == (before, "old")


def test_a_files_name_chooses_the_format_and_no_input_is_overwritten():
    report("calls", "-o", "page.HTML")
    assert Path("page.HTML").read_text().startswith("<!DOCTYPE html>")
    assert "would overwrite" in refused("report", "calls", "-o", "calls/campaign.db")
    assert "give the directory" in refused("report", "calls/campaign.db")
    assert "No space left" in refused("report", "calls", "-o", "/dev/full")
