"""Fixtures for all suites. A test that uses `engine` runs on ptrace here, on eBPF in the guest."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from harness import IN_GUEST, NOBODY, SYSFAULT, Runner


def pytest_addoption(parser):
    parser.addoption(
        "--shard", default="1/1", metavar="I/N", help="run every Nth test, from the Ith"
    )


def pytest_configure():
    """A job in the background, or under nohup, ignores these, and so would all that tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_itemcollected(item):
    if IN_GUEST and item.get_closest_marker("full_in_guest"):
        item.add_marker(pytest.mark.full)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """The guest runs what needs its kernel, and this machine runs the rest."""

    def belongs(item):
        if item.get_closest_marker("guest"):
            return IN_GUEST
        if item.get_closest_marker("also_in_guest"):
            return True
        return not IN_GUEST or (
            "engine" in item.fixturenames and not item.get_closest_marker("host")
        )

    shard, shards = map(int, config.getoption("shard").split("/"))
    selected = list(filter(belongs, items))[shard - 1 :: shards]
    config.hook.pytest_deselected(items=list(set(items) - set(selected)))
    items[:] = selected


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if IN_GUEST and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped in the guest: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def engine():
    return os.environ.get("SYSFAULT_ENGINE", "ebpf" if IN_GUEST else "ptrace")


@pytest.fixture
def run(engine, tmp_path_factory):
    return Runner(engine, tmp_path_factory.mktemp("events") / "events.jsonl")


@pytest.fixture
def unprivileged():
    """Options for harness.sysfault that run a copy of it without root, in a new directory."""
    with tempfile.TemporaryDirectory() as name:
        options = {"cwd": Path(name), "binary": shutil.copy(SYSFAULT, name)}
        if os.geteuid() == 0:
            os.chown(name, NOBODY, NOBODY)
            options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        yield options
