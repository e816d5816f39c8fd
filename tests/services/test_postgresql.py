"""A plain campaign on the manual's order service, with a real PostgreSQL."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT
from helpers.campaign import campaign
from helpers.fixing import statuses

EXAMPLE = Path(__file__).parent / "orders"
SWALLOWED = """%s", error)
            self.connection.close()
"""
PATIENCE = 1500  # seconds, for a whole campaign on a busy machine


def copy_example(directory="."):
    for name in ("orders.py", "orders.yaml"):
        shutil.copy(EXAMPLE / name, directory)
    return ["--target", "orders.yaml"]


def losses(done):
    """Python's own server spins when accept fails with EMFILE, whatever its handler does."""
    others = [finding for finding in done.findings if finding["verdict"] != "degraded"]
    assert len(done.findings) - len(others) <= 1
    assert "error" not in done.verdicts
    return others


def check_finding(done):
    (finding,) = losses(done)
    assert (finding["verdict"], finding["location"]["file"][-9:]) == (
        "silent_corruption",
        "orders.py",
    )
    lines = (EXAMPLE / "orders.py").read_text().splitlines()
    assert "commit()" in lines[finding["location"]["line"] - 1]
    assert 'loses acknowledged data when the service "database" goes down' in done.stdout
    assert 'still waited for the silent service "database"' in done.stdout
    return finding


def test_the_manual_shows_this_target():
    assert (EXAMPLE / "orders.yaml").read_text() in (ROOT / "docs/services.md").read_text()


@pytest.mark.full
def test_a_campaign_finds_the_lost_order_and_none_once_it_is_corrected():
    target = copy_example()
    finding = check_finding(campaign(*target, timeout=PATIENCE))

    source = Path("orders.py").read_text()
    Path("orders.py").write_text(source.replace(SWALLOWED, f"{SWALLOWED}            raise\n"))
    assert statuses(finding["id"]) == ["fixed"]
    assert not losses(campaign(*target, directory="corrected", timeout=PATIENCE))


@pytest.mark.full
def test_it_finds_it_without_root_too(unprivileged):
    target = copy_example(unprivileged["cwd"])
    check_finding(campaign("--kinds=condition", *target, timeout=PATIENCE, **unprivileged))
