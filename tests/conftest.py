"""Fixtures for all suites. A test that uses `engine` runs on ptrace here, on eBPF in the guest."""

import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest
from harness import CLONE_NEWNS, IN_GUEST, NOBODY, SYSFAULT, Runner

# Under ASan, the forks of each trial make a campaign three times as slow.
CAMPAIGN_SUITES = "alloc campaign compat docs durability languages misconf robustness".split()


def pytest_addoption(parser):
    parser.addoption(
        "--shard", default="1/1", metavar="I/N", help="run every Nth test, from the Ith"
    )
    parser.addoption(
        "--sample", default=1, type=int, metavar="N", help="run one in N tests of CAMPAIGN_SUITES"
    )


def hide_mounts_from_other_workers():
    """A container's mounts under /tmp would make it read-only in their sandboxes without root."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0:
        subprocess.run(["mount", "--make-rslave", "/"], check=True)


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        hide_mounts_from_other_workers()
    # A job in the background, or under nohup, ignores these, and so would all that tests start.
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

    def in_sample(item):
        """By its name, so that a new test changes the choice of no other."""
        return (
            item.path.parent.name not in CAMPAIGN_SUITES
            or zlib.crc32(item.nodeid.encode()) % config.getoption("sample") == 0
        )

    shard, shards = map(int, config.getoption("shard").split("/"))
    selected = [item for item in items if belongs(item) and in_sample(item)][shard - 1 :: shards]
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
