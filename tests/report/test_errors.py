"""Trials that sysfault itself failed to run."""

import contextlib
import json
import sqlite3
from xml.etree import ElementTree

from helpers.report import FAULTS, report, store, summary


def store_with_errors(directory, records, count):
    store(directory, records, unfinished=count)
    spec = json.dumps({"faults": [{"kind": "call", "rule": "inject=read:error=EIO"}]})
    with contextlib.closing(sqlite3.connect(f"{directory}/campaign.db")) as db, db:
        db.execute(
            "UPDATE plan SET state = 2, reason = 'no <room>', spec = ? WHERE state = 1", [spec]
        )


def test_every_format_lists_the_trials_that_could_not_be_run():
    store_with_errors("out", FAULTS, 7)
    result = summary("out")
    assert (result["complete"], result["partial"]) == (False, "7 trials could not be run")
    assert result["left_out"] == [] and len(result["errors"]) == 7
    assert result["errors"][0] == {"id": 9, "fault": "inject=read:error=EIO", "why": "no <room>"}
    text, page = report("out"), report("out", "--format", "html")
    assert "\n7 trials could not be run" in text and text.count("no <room>") == 5
    assert "<b>7 trials could not be run" in page and page.count("no &lt;room&gt;") == 5
    suite = ElementTree.fromstring(report("out", "--format", "junit")).find("testsuite")
    assert suite.get("errors") == "7"
    assert [error.get("message") for error in suite.iter("error")] == ["no <room>"] * 7
    (invocation,) = json.loads(report("out", "--format", "sarif"))["runs"][0]["invocations"]
    assert not invocation["executionSuccessful"]
    assert len(invocation["toolExecutionNotifications"]) == 8
