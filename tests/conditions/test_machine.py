"""The conditions of disks and limits, each beside the real thing."""

import fcntl
import json
import os
import struct
from pathlib import Path

import pytest
from harness import Runner, validate
from helpers.attach import HOOKS, Attached, hierarchy, needs_root, own_cgroup
from helpers.conditions import (
    PAGE,
    PROBE,
    Probe,
    differences,
    fill_disk,
    own_disk,
    prepare_files,
    really,
    seen_in,
    under,
)
from helpers.power_cut import FileSystem, tool, why_unavailable, with_private_mounts

pytestmark = pytest.mark.usefixtures("each_build_of_probe")
ON_DISK = ["-P", "disk"]
FS_IOC_SHUTDOWN, WITHOUT_FLUSHING = 0x8004587D, 2
LIMITS = {"no-descriptors": "descriptors", "no-processes": "processes", "no-memory": "memory"}
# A directory takes a block on a disk, but not on tmpfs.
UNLIKE_TMPFS = {"mkdir": "ENOSPC"}


def on_own_disk(scenario, event, kind="tmpfs"):
    def mounted():
        with own_disk(kind):
            return really(scenario, event=event)

    if kind != "tmpfs" and (why := why_unavailable(FileSystem(kind), Path())):
        pytest.skip(why)
    return with_private_mounts(mounted)


def remount_read_only():
    tool("mount", "-o", "remount,ro", "disk")


def shut_down_disk():
    root = os.open("disk", os.O_RDONLY)
    fcntl.ioctl(root, FS_IOC_SHUTDOWN, struct.pack("I", WITHOUT_FLUSHING))
    os.close(root)


def on_files(run, condition, *args, options=ON_DISK):
    prepare_files()
    return under(run, condition, *args, options=options)


@needs_root
@pytest.mark.host
@pytest.mark.parametrize("left", [0, 2 * PAGE])
def test_disk_full_is_like_a_full_tmpfs(run, left):
    real = on_own_disk("space", lambda: fill_disk(leave=left))
    assert (real["filling write"], real["overwrite"]) == ("4096" if left else "ENOSPC", "4096")
    assert differences(on_files(run, f"disk-full:after={left}", "space"), real) == UNLIKE_TMPFS


@pytest.mark.host
def test_disk_full_is_like_a_full_ext4(run):
    real = on_own_disk("space", fill_disk, "ext4")
    assert differences(on_files(run, "disk-full", "space"), real) == {}


@needs_root
@pytest.mark.host
def test_read_only_is_like_a_remount(run):
    real = on_own_disk("read-only", remount_read_only)
    assert (real["create"], real["read"]) == ("EROFS", "4096")
    assert differences(on_files(run, "read-only", "read-only"), real) == {}


@pytest.mark.host
def test_disk_broken_is_like_an_xfs_that_has_shut_down(run):
    real = on_own_disk("broken", shut_down_disk, "xfs")
    assert (real["read"], real["close"]) == ("EIO", "0")
    assert differences(on_files(run, "disk-broken", "broken"), real) == {}


def on_throttled_disk(*args):
    """The probe's own cgroup lets it move four pages a second to and from its own disk."""
    with own_disk("ext4"), own_cgroup("blkio") as cgroup, Probe(*args) as probe:
        tool("sync", "--file-system", "disk")
        device = os.stat("disk").st_dev
        for way in "read", "write":
            limit = f"{os.major(device)}:{os.minor(device)} {4 * PAGE}"
            (cgroup / f"blkio.throttle.{way}_bps_device").write_text(limit)
        (cgroup / "cgroup.procs").write_text(str(probe.pid))
        return probe.go_on()


@pytest.mark.host
def test_disk_slow_is_like_a_throttled_disk(run):
    if why := why_unavailable(FileSystem("ext4"), Path()):
        pytest.skip(why)
    if not hierarchy("blkio") or not any(hierarchy("blkio").glob("blkio.throttle.*")):
        pytest.skip("no v1 hierarchy throttles disks")
    real = with_private_mounts(on_throttled_disk, "slow-disk", 40)
    assert [real[f"{call} waited"] for call in ("read", "write", "fsync")] == ["1"] * 3
    assert differences(on_files(run, "disk-slow:delay=40ms..50ms", "slow-disk", 40), real) == {}


@pytest.mark.host
def test_disk_slow_delays_reads_writes_and_syncs_of_its_files_only(run):
    prepare_files()
    done = run.command("condition=disk-slow:delay=5ms", PROBE, "slow-disk", 5, options=ON_DISK)
    assert [fault["syscall"] for fault in done.faults] == ["read", "write", "write", "fsync"]
    assert done.stdout.count("waited: 1") == 3


@pytest.mark.host
@pytest.mark.parametrize("condition", LIMITS)
def test_a_condition_is_like_its_limit(run, condition):
    real = really(LIMITS[condition], "really")
    assert differences(under(run, condition, LIMITS[condition]), real) == {}
    assert differences(really(LIMITS[condition]), real)


@needs_root
@pytest.mark.host
def test_attach_fills_a_disk_and_gives_it_back(engine):
    real = on_own_disk("space", fill_disk)
    prepare_files()
    arguments = ["--engine", engine, "--condition", "disk-full", *ON_DISK]
    with Probe("space") as probe, Attached("--pid", probe.pid, *arguments):
        assert differences(probe.go_on(), real) == UNLIKE_TMPFS


# What eBPF gives where it differs from ptrace. docs/conditions.md lists the same.
EBPF_GAPS = {
    "space": {
        "overwrite past the end": "ENOSPC",
        "write into a hole": "4096",
        "write into reserved space": "ENOSPC",
        "mkdir of what exists": "ENOSPC",
        "statfs shows space": "1",
    },
    "read-only": {"statfs shows read-only": "0"},
}
SCENARIOS = {"disk-full": "space", "read-only": "read-only", "disk-broken": "broken", **LIMITS}


def all_in_one_run(engine, conditions):
    """Loading eBPF takes seconds in the guest, so comm= keeps the scenarios apart."""
    scenarios = [SCENARIOS[condition] for condition in conditions]
    script, rules, paths = "", [], []
    for condition, scenario in zip(conditions, scenarios, strict=True):
        prepare_files(Path(engine, scenario))
        script += f"cd {engine}/{scenario}; $0 {scenario}; cd ../..; "
        rules.append(f"condition={condition}:comm={scenario}")
        paths.append([] if condition in LIMITS else [f"{engine}/{scenario}/disk"])
    entries = [{"rule": rule, "paths": on} for rule, on in zip(rules, paths, strict=True)]
    Path("load.json").write_text(json.dumps({"version": 1, "rules": entries}))
    done = Runner(engine, Path("events").absolute()).command(
        [], "sh", "-c", script, PROBE, options=["--errorload", "load.json"]
    )
    assert {fault["condition"] for fault in done.faults} == set(conditions)
    validate(done.faults[0], "event")
    return dict(zip(scenarios, map(seen_in, done.stdout.split("ready\n")[1:]), strict=True))


def reference(scenario):
    """The guest has no disks, so ptrace stands in for a broken one. The host compares those two."""
    if scenario == "space":
        return on_own_disk(scenario, fill_disk) | UNLIKE_TMPFS
    if scenario == "read-only":
        return on_own_disk(scenario, remount_read_only)
    if scenario == "broken":
        return all_in_one_run("ptrace", ["disk-broken"])[scenario]
    return really(scenario, "really")


def carried():
    """The kernel verifies each of fmodret's entries, which is slow in an emulated guest."""
    cases = [
        ("override", list(SCENARIOS), ()),
        ("lsm", ["disk-full", "no-processes"], ()),
        ("fmodret", ["no-processes", "no-memory"], ()),
        ("fmodret", ["disk-full", "no-descriptors"], pytest.mark.full),
        ("fmodret", ["read-only"], pytest.mark.full),
        ("fmodret", ["disk-broken"], pytest.mark.full),
    ]
    return [
        pytest.param(hook, conditions, marks=marks, id=f"{hook}-{conditions[0]}")
        for hook, conditions, marks in cases
        if hook in HOOKS
    ]


@pytest.mark.guest
@pytest.mark.parametrize(("hook", "conditions"), carried())
def test_a_hook_is_like_the_real_thing_but_for_its_known_gaps(hook, conditions):
    for scenario, seen in all_in_one_run(hook, conditions).items():
        gaps = {label: "EROFS" for label in seen if label.startswith("lookup: ")}
        gaps |= {label: "ENOMEM" for label in seen if label.startswith("mapping: ")}
        gaps |= EBPF_GAPS.get(scenario, {})
        real = reference(scenario)
        # The guest's kernel lacks the i386 calls with 32-bit times, so it cannot show their errors.
        real |= {label: seen[label] for label in real if real[label] == "ENOSYS"}
        assert differences(seen, real) == gaps, scenario
