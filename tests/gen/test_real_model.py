"""From manual pages through a real small model to a campaign."""

import json
import runpy
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import ROOT, read_lines, sysfault

SERVER = runpy.run_path(str(ROOT / "tools/model_server.py"))
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
COMMAND = ("--", "cksum", "/etc/passwd")


@pytest.fixture
def endpoint(tmp_path):
    with ExitStack() as stack:
        try:
            environment = stack.enter_context(SERVER["serve"](MODEL, tmp_path / "server.log"))
        except SERVER["NoModelError"] as reason:
            pytest.skip(str(reason))
        yield environment


def campaign(faults, directory):
    result = sysfault("campaign", "-o", directory, "--faults", faults, *COMMAND)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(sysfault("report", directory, "--format", "json").stdout)


@pytest.mark.full
def test_generated_values_run_as_a_campaign(endpoint):
    options = ["--model", MODEL, "--syscalls", "read,close", *SERVER["GEN_OPTIONS"]]
    result = sysfault("gen", "-o", "values", *options, env=endpoint, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    record = read_lines("values/requests.jsonl")
    assert {entry["mode"] for entry in record if entry["values"]} == {"success", "error_code"}
    assert all(entry["input_tokens"] and entry["output_tokens"] for entry in record)

    assert campaign("values", "at-sites")["trials"] > 0
    assert sysfault("profile", "-o", "profile.json", *COMMAND).returncode == 0
    inputs = ("--faults", "values", "--profile", "profile.json")
    assert sysfault("plan", *inputs, "--sample", 20, "-o", "plan.json").returncode == 0
    planned = len(json.loads(Path("plan.json").read_text())["rules"])
    report = campaign("plan.json", "planned")
    assert report["trials"] == planned and not report["verdicts"].get("not_triggered")
