"""The manual's experiment, on five containers."""

import json
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, sysfault
from helpers.attach import needs_root
from helpers.experiment import Running
from helpers.shop import shop

GAME_DAY = ROOT / "docs/game-day.yaml"
APP = (ROOT / "tests/experiment/shop/app.py").read_text().splitlines()
EXPECTED = {
    "before": set(),
    "database down": {"orders"},
    "database slow": {"orders"},
    "DNS down": {"shipping"},
    "disk full": {"orders"},
    "app killed": {"orders", "health", "catalogue", "shipping"},
}

pytestmark = [needs_root, pytest.mark.unsanitized]


@pytest.fixture(scope="module")
def containers():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, shop(Path(name)) as all:
        yield all


def play(containers, path):
    with Running(path, prefix=containers.prefix(), env=containers.environment()) as running:
        got = running.finish()
    print(got.said)
    return got, json.loads(sysfault("report", "out", "--format", "json").stdout)


def test_only_the_expected_probes_fail_in_each_phase(containers):
    with containers.app("--env=DB_TIMEOUT=0.5"):
        got, report = play(containers, GAME_DAY)
    assert got.status == 0 and report["passed"] and not report["aborted"]
    phases = {phase["name"]: phase for phase in report["phases"]}
    for name, expected in EXPECTED.items():
        failed = {probe for probe, tally in phases[name]["probes"].items() if tally["failed"]}
        assert failed == expected or (name == "app killed" and {"orders"} <= failed <= expected)
        assert bool(phases[name]["fired"]) == bool(expected)
    assert [each["name"] for each in got.saved["instances"]].count("shop-app") == 2


def test_an_app_without_a_timeout_fails_and_its_line_is_named(containers):
    head, phases = GAME_DAY.read_text().split("phases:\n")
    slow = phases[
        phases.index("  - name: database slow") : phases.index("  - {name: database fast")
    ]
    Path("slow.yaml").write_text(f"{head}phases:\n{slow}")
    with containers.app():
        got, report = play(containers, "slow.yaml")
    assert got.status == 1 and not report["passed"] and not report["aborted"]
    assert "probe health" in got.reasons("database slow")
    line = 1 + next(number for number, text in enumerate(APP) if "connection.recv" in text)
    assert f"app.py:{line}" in got.said and f"app.py:{line}" in Path("out/report.html").read_text()
