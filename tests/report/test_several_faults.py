"""A finding shows all the faults of its trial, in order. test_page.py covers the page."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import sysfault, validate
from helpers.report import TWO_FAULTS, fault, report, store


def listed_faults(directory, form):
    output = report(directory, "--format", form)
    if form == "sarif":
        message = json.loads(output)["runs"][0]["results"][0]["message"]["text"]
        return re.split(r"(?:^|; )\d\. ", message.partition(" Faults: ")[2].removesuffix("."))[1:]
    if form == "junit":
        output = ElementTree.fromstring(output).find(".//failure").text
    return re.findall(r"^   fault \d +(.*)", output, re.MULTILINE)


@pytest.mark.parametrize("form", ["text", "junit", "sarif"])
def test_each_fault_is_shown_with_its_count_and_its_lie(form):
    faults = [*TWO_FAULTS["faults"], "inject=close:error=EIO"]
    store("out", [TWO_FAULTS | {"faults": faults, "hits": [*TWO_FAULTS["hits"], {"fired": 0}]}])
    assert listed_faults("out", form) == [
        "inject=write:error=ENOSPC (fired 3 times)",
        "inject=fsync:retval=0 (fired once; a lie: it did not run)",
        "inject=close:error=EIO (did not fire)",
    ]


@pytest.mark.parametrize("form", ["text", "junit", "sarif"])
def test_a_record_without_counts_shows_its_rules_with_their_paths(form):
    rule = "inject=read:error=EIO"
    rules = [{"rule": rule, "paths": ["/a b"]}, {"rule": rule, "except": ["/c"]}]
    store("out", [fault("crash", rules=rules)])
    assert listed_faults("out", form) == [f"{rule} -P '/a b'", f"{rule} --except /c"]


def test_the_faults_and_their_counts_are_in_the_json():
    store("out", [TWO_FAULTS])
    trial = json.loads(report("out", "--format", "jsonl"))
    validate(trial, "trial")
    assert (trial["faults"], trial["hits"]) == (TWO_FAULTS["faults"], TWO_FAULTS["hits"])


def test_a_real_campaign_reports_both_rules_of_a_trial():
    rules = ["inject=rmdir:error=EIO", "inject=write:error=ENOSPC"]
    config = {"syslog_monitor_config": {"id": "write_1", "faults": rules}}
    Path("write_1.json").write_text(json.dumps(config))
    command = ["sh", "-c", "echo data >file; exit 0"]
    result = sysfault("campaign", "-o", "out", "--faults", "write_1.json", "--", *command)
    assert result.returncode == 1, result.stderr
    assert re.findall(r"^   fault \d +(\S+)", result.stdout, re.MULTILINE) == rules
