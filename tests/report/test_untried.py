"""What was not tried is listed with its reason, and the counts add up in every format."""

import contextlib
import json
import re
import sqlite3
from collections import Counter
from pathlib import Path

import pytest
from harness import sysfault
from helpers.misconf import write_app, write_options
from helpers.report import report, summary

COMMAND = ["--", "cp", "in", "copy"]


def run(*options):
    Path("in").write_text("text\n" * 100)
    result = sysfault("campaign", "-o", "out", *options, *COMMAND)
    assert Path("out/campaign.db").exists(), result.stderr


def counts(groups):
    total = Counter()
    for group in groups:
        total[group["reason"]] += group["count"]
    return dict(total)


def checked():
    """The JSON report, once its counts are seen to add up and to be those of the text and page."""
    document = summary("out")
    faults, sites = document["not_tried"]["faults"], document["not_tried"]["sites"]
    tried, untried = document["not_tried"]["tried"], sum(counts(faults).values())
    undrawn, left_out = (counts(faults).get(reason, 0) for reason in ("sample", "engine"))
    assert tried + untried == document["not_tried"]["of"] == document["faults_planned"] + undrawn
    assert tried + left_out == document["faults_tried"]
    unfaulted = dict(document["sites"])
    faulted = unfaulted.pop("faulted", 0)
    assert counts(sites) == unfaulted

    text, page = report("out"), report("out", "--format", "html")
    assert (f"s: {tried} of {tried + untried} tried, {untried} not:" in text) == bool(untried)
    for group in faults + sites:
        assert sum(entry["count"] for entry in group["subjects"]) == group["count"]
        assert len(group["items"]) == (0 if group["reason"] == "sample" else group["count"])
        if group in faults or group["reason"] in ("no_fault", "not_reached"):
            assert f" {group['count']}  {group['why']}" in text
    shown = re.findall(r'data-reason="(\w+)"><summary><b>(\d+)<', page)
    assert shown == [(group["reason"], str(group["count"])) for group in faults + sites]
    sums = [re.findall(r"<b>(\d+)", line) for line in re.findall('class="sum">.*', page)]
    rest = sum(unfaulted.values())
    wanted = [[tried + untried, tried, untried], [faulted + rest, faulted, rest]]
    assert [list(map(int, line)) for line in sums] == [line for line in wanted if line[0]]
    further = re.search(r'"further">The (\d+) trials are (\d+) of these faults, and (\d+)', page)
    ran = tried + counts(faults).get("in_part", 0)
    if document["trials"] > ran:
        assert list(map(int, further.groups())) == [
            document["trials"],
            ran,
            document["trials"] - ran,
        ]
    last_column = re.findall(r"(\d+)</td></tr>", page[page.index('id="coverage"') :])
    assert sum(map(int, last_column[:-1])) == int(last_column[-1]) == untried
    return document


def reasons(document, part, subject=None, state=None):
    return " ".join(
        group["why"]
        for group in document["not_tried"][part]
        if state in (None, group["reason"])
        and subject in (None, *(entry.get("subject") for entry in group["subjects"]))
    )


def test_a_budget_cuts_faults_until_the_campaign_is_resumed():
    run("--kinds=call", "--depth=1", "--budget=1ms", "-j1")
    cut = checked()
    assert counts(cut["not_tried"]["faults"]) == {"budget": cut["faults_planned"] - 1}
    assert "The budget ran out" in reasons(cut, "sites", state="not_reached")
    assert all("inject=" in item["fault"] for item in cut["not_tried"]["faults"][0]["items"])
    run("--kinds=call", "--depth=1")
    assert checked()["not_tried"]["faults"] == []


def test_a_shard_tells_its_own_faults_from_those_of_others():
    run("--kinds=call", "--depth=1", "--shard=2/3", "--budget=1ms", "-j1")
    document = checked()
    groups = {group["reason"]: group["items"] for group in document["not_tried"]["faults"]}
    assert len(groups["budget"]) + 1 == (document["faults_planned"] + 1) // 3
    run("--kinds=call", "--depth=1", "--shard=2/3")
    assert [group["items"] for group in checked()["not_tried"]["faults"]] == [groups["shard"]]


def test_a_sample_counts_what_it_did_not_draw():
    run("--kinds=call", "--sample=2")
    document = checked()
    assert document["faults_tried"] == 2
    assert "--sample" in reasons(document, "sites", state="not_reached")
    sysfault("campaign", "-o", "all", "--kinds=call", "--sample=9999", "--plan-only", *COMMAND)
    whole = summary("all")["faults_planned"]
    assert counts(document["not_tried"]["faults"]) == {"sample": whole - 2}


def test_each_way_in_which_a_trial_stays_unrun_has_its_reason():
    run("--kinds=call", "--plan-only")
    with contextlib.closing(sqlite3.connect("out/campaign.db")) as db, db:
        query = "SELECT parent FROM plan WHERE parent = root ORDER BY id LIMIT 3"
        failed, left_out, begun = (row[0] for row in db.execute(query).fetchall())
        db.executemany(
            "UPDATE plan SET state = ?, reason = ? WHERE id = ?",
            [
                (2, "no room", failed),
                (3, "no hook", left_out),
                (4, None, begun),
                (1, None, begun + 1),
            ],
        )
    document = checked()
    groups = {group["reason"]: group["items"] for group in document["not_tried"]["faults"]}
    assert len(groups.pop("unfinished")) == document["faults_planned"] - 3
    assert {name: (item["id"], item.get("detail")) for name, (item,) in groups.items()} == {
        "error": (failed, "no room"),
        "engine": (left_out, "no hook"),
        "in_part": (begun, None),
    }


def test_a_site_without_a_fault_says_why():
    program = (
        "import os; os.getpid(); os.close(os.open('in', 0)); os.chdir('.');"
        "os.read(os.open('/proc/self/stat', 0), 99); os.lseek(os.open('in', 0), 1, 0)"
    )
    Path("in").write_text("text")
    python = ["--", "/usr/bin/python3", "-S", "-c", program]
    sysfault("campaign", "-o", "out", "--kinds=call", "--plan-only", *python)
    document = checked()
    for call, words in [
        ("getpid", "cannot fail"),
        ("close", "only for a file that was written to"),
        ("read", "under /proc"),
        ("lseek", "only if its arguments are wrong"),
        ("chdir", "can fail, but"),
    ]:
        assert words in reasons(document, "sites", call, "no_fault")


def test_sites_that_the_kinds_leave_out_say_so():
    run("--kinds=kill")
    document = checked()
    assert document["complete"] and "--kinds" in reasons(document, "sites", state="not_reached")


def test_sites_that_an_errorload_leaves_out_say_so():
    faults = {
        "rules": ["inject=read:error=EIO"],
        "values": [{"syscall": "close", "errors": ["EIO"]}],
    }
    head = {"format": "sysfault-errorload", "version": 1}
    Path("faults.json").write_text(json.dumps(head | faults))
    run("--faults=faults.json", "--plan-only")
    document = checked()
    assert "errorload has no value" in reasons(document, "sites", "openat", "no_fault")
    assert {"count": 1} in document["not_tried"]["faults"][0]["subjects"]


def test_mutants_add_up_too():
    options = write_options({"key": "level", "type": "NUM[INT,0,9,]"}, {"key": "absent"})
    sysfault("misconf", "-o", "out", *write_app(), *options, "--sample=2")
    document = checked()
    assert document["faults_tried"] == 2 and counts(document["not_tried"]["faults"])["sample"]
    assert "No mutant can be made" in reasons(document, "sites", "absent")


@pytest.mark.full
def test_redis_with_a_budget():
    sysfault("campaign", "-o", "out", "--target=redis", "--budget=20s", timeout=300)
    document = checked()
    assert counts(document["not_tried"]["faults"])["budget"] > 50
    assert len([g for g in document["not_tried"]["sites"] if g["reason"] == "no_fault"]) > 5
