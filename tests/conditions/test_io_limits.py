"""disk-slow's rate= and iops=, as limits of a running target's cgroup, on a loop device."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from harness import IN_GUEST, refused, sysfault, validate, wait_until
from helpers.attach import KERNEL, Attached, Child, hierarchy, is_traced, own_cgroup, within

# Debian's kernels have io.max on pure cgroup v2. The project's own guest kernel has no disks.
pytestmark = [] if KERNEL == "guest" else [pytest.mark.also_in_guest]

# Each line asks for COUNT direct reads or writes of 4 KB, and gets the seconds that they took.
WORKER = """
import mmap, os, sys, time
block = mmap.mmap(-1, 4096)
print("ready", flush=True)
for line in sys.stdin:
    call, path, count = line.split()
    fd = os.open(path, os.O_RDWR | os.O_DIRECT | os.O_CREAT)
    start = time.monotonic()
    for _ in range(int(count)):
        getattr(os, call)(fd, [block], 0)
    print(time.monotonic() - start, flush=True)
"""


class Target(Child):
    def __init__(self, cgroup, io_cgroup, prefix=()):
        self.cgroup, self.io_cgroup = cgroup, io_cgroup
        super().__init__(
            [*within(cgroup), *within(io_cgroup), *prefix, sys.executable, "-c", WORKER]
        )
        assert self.stdout.readline() == "ready\n"

    def begin(self, path, count, call="pwritev"):
        print(call, path, count, file=self.stdin, flush=True)

    def seconds(self, *request):
        self.begin(*request)
        return float(self.stdout.readline())

    def limits(self):
        files = [*self.io_cgroup.glob("blkio.throttle.*_device"), *self.io_cgroup.glob("io.max")]
        return {file.name: file.read_text() for file in files if file.read_text()}

    def limit_own_writes(self, disk, iops):
        number = (Path("/sys/block") / Path(disk).name / "dev").read_text().strip()
        if (self.io_cgroup / "io.max").exists():
            (self.io_cgroup / "io.max").write_text(f"{number} wiops={iops}")
        else:
            (self.io_cgroup / "blkio.throttle.write_iops_device").write_text(f"{number} {iops}")

    def slowed(self, options, path, *more, **keys):
        condition = ["--condition", f"disk-slow:{options}", "-P", path]
        return Attached("--cgroup", self.cgroup, *condition, *more, **keys)


@contextmanager
def loop_device(name):
    with open(name, "wb") as image:
        image.truncate(16 << 20)
    made = subprocess.run(["losetup", "--find", "--show", name], capture_output=True, text=True)
    if made.returncode:
        pytest.skip(f"no loop device: {made.stderr}")
    try:
        yield made.stdout.strip()
    finally:
        subprocess.run(["losetup", "--detach", made.stdout.strip()], check=True)


@pytest.fixture
def disk():
    if os.geteuid() != 0:
        pytest.skip("needs root")
    if IN_GUEST:
        subprocess.run(["modprobe", "--all", "loop", "overlay"], check=True)
    with loop_device("image") as device:
        yield device


@pytest.fixture
def cgroups(disk):
    """The target's v2 cgroup, and the one that has its limits, which may be the same."""
    with ExitStack() as stack:
        if IN_GUEST:
            (hierarchy() / "cgroup.subtree_control").write_text("+io")
        cgroup = stack.enter_context(own_cgroup())
        io_cgroup = stack.enter_context(own_cgroup("blkio")) if hierarchy("blkio") else cgroup
        if not [*io_cgroup.glob("io.max"), *io_cgroup.glob("blkio.throttle.*")]:
            pytest.skip("new cgroups have no I/O limits here")
        yield cgroup, io_cgroup


@pytest.fixture
def target(cgroups):
    with Target(*cgroups) as running:
        yield running


def rules_of(attached):
    summary = attached.stop()[-1]
    validate(summary, "event")
    return summary["rules"]


@pytest.mark.parametrize(("options", "call"), [("iops=50", "pwritev"), ("rate=200K", "preadv")])
def test_requests_wait_and_are_counted_without_ptrace(target, disk, options, call):
    with target.slowed(options, disk) as attached:
        assert not is_traced(target.pid)
        assert target.seconds(disk, 20, call) > 0.25
        (rule,) = rules_of(attached)
    assert rule["mechanism"] == "io_limit" and 1 <= rule["fired"] <= 20
    assert target.limits() == {}


def test_without_a_path_every_disk_is_limited(target, disk):
    if not IN_GUEST:
        pytest.skip("it would limit the machine's own disks; test-linux-6.1 runs it")
    with Attached("--cgroup", target.cgroup, "--condition", "disk-slow:iops=50") as attached:
        assert target.seconds(disk, 20) > 0.25
        assert rules_of(attached)[0]["fired"]
    assert target.limits() == {}


def test_a_limit_that_holds_nothing_back_has_not_fired(target, disk):
    with target.slowed("iops=1000000", disk) as attached:
        target.seconds(disk, 50)
        (rule,) = rules_of(attached)
    assert rule["fired"] == 0 and "no request to the disk had to wait" in rule["reason"]


def test_other_disks_and_other_cgroups_neither_wait_nor_count(target, disk, cgroups):
    beside = [cgroup.with_name(f"{cgroup.name}-beside") for cgroup in cgroups]
    try:
        with (
            loop_device("other") as other,
            Target(*beside) as neighbour,
            target.slowed("iops=2", disk) as attached,
        ):
            # Under the limit, either would take minutes.
            assert target.seconds(other, 500) + neighbour.seconds(disk, 500) < 60
            neighbour.limit_own_writes(disk, 50)
            assert neighbour.seconds(disk, 15) > 0.1
            assert rules_of(attached)[0]["fired"] == 0
    finally:
        for cgroup in set(beside):
            cgroup.rmdir()


def test_a_lower_limit_of_the_target_stays_and_does_not_count(target, disk):
    target.limit_own_writes(disk, 50)
    before = target.limits()
    with target.slowed("iops=5000", disk) as attached:
        assert target.seconds(disk, 20) > 0.25
        assert rules_of(attached)[0]["fired"] == 0
    assert target.limits() == before


@pytest.mark.parametrize("engine_name", ["auto", pytest.param("ptrace", marks=pytest.mark.full)])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_limits_are_put_back_and_waiting_requests_go_on(target, disk, ending, engine_name):
    target.limit_own_writes(disk, 90000)
    before = target.limits()
    more = ["--engine", engine_name]
    with target.slowed("iops=2:rate=1K", disk, *more, start_new_session=True) as attached:
        assert target.limits() != before
        target.begin(disk, 2000)
        wait_until(lambda: ") D " in Path(f"/proc/{target.pid}/stat").read_text())
        os.killpg(attached.pid, ending)
        wait_until(lambda: target.limits() == before)
        assert float(target.stdout.readline()) < 100
        if ending == signal.SIGINT:
            assert attached.finish()[-1]["fired"] >= 1


def test_a_second_sysfault_does_not_make_the_limit_permanent(target, disk):
    with target.slowed("iops=10", disk) as first, target.slowed("iops=20", disk) as second:
        second.send_signal(signal.SIGINT)
        assert "another sysfault was limiting" in second.stderr.read()
        assert target.limits()
        first.send_signal(signal.SIGINT)
        first.wait()
    assert target.limits() == {}


def test_it_ends_by_itself_beside_a_rule_on_calls(target, disk):
    with target.slowed("iops=2:for=200ms", disk, "-e", "inject=chroot:error=EIO") as attached:
        wait_until(lambda: not target.limits())
        assert [rule["mechanism"] == "io_limit" for rule in rules_of(attached)] == [True, False]


def test_a_path_in_a_containers_overlay_stands_for_its_disk(cgroups, disk):
    subprocess.run(["mkfs.ext4", "-q", disk], check=True)
    if IN_GUEST:
        subprocess.run(["modprobe", "--all", "crc32c_generic", "ext4"])
    here = Path.cwd()
    layers = f"lowerdir={here}/lower,upperdir={here}/disk/upper,workdir={here}/disk/work"
    script = f'mount -t overlay -o {layers} overlay root && mount -t tmpfs none lower && exec "$@"'
    for name in "disk", "lower", "root":
        Path(name).mkdir()
    subprocess.run(["mount", disk, "disk"], check=True)
    try:
        for name in "upper", "work":
            Path("disk", name).mkdir()
        with Target(*cgroups, ["unshare", "--mount", "sh", "-c", script, "sh"]) as target:
            with target.slowed("iops=50", here / "root/new") as attached:
                assert target.seconds("root/new", 20) > 0.25
                assert rules_of(attached)[0]["fired"]
            slow = ["attach", "--cgroup", target.cgroup, "--condition", "disk-slow:iops=9"]
            assert "on no single block device" in refused(*slow, "-P", here / "lower")
            assert "neither --except nor a pattern" in refused(*slow, "-P", here / "root/*.db")
    finally:
        subprocess.run(["umount", "--lazy", "disk"], check=True)


def test_a_cgroup_that_others_share_is_refused(cgroups, disk):
    with Target(*cgroups) as target, Target(*cgroups) as other:
        slow = ["--condition", "disk-slow:iops=9", "-P", disk]
        assert f"would also slow process {other.pid}" in refused("attach", "-p", target.pid, *slow)
        listing = sysfault("attach", "--cgroup", target.cgroup, *slow, "--dry-run").stdout
        assert "io_limit" in listing and target.limits() == {}


@pytest.mark.full
def test_an_experiment_limits_the_disk_for_one_phase(target, disk):
    write = ["dd", "if=/dev/zero", f"of={disk}", "bs=4K", "count=1", "oflag=direct"]
    fault = {"target": "db", "condition": "disk-slow:iops=20", "path": disk}
    experiment = {
        "format": "sysfault-experiment",
        "version": 1,
        "targets": {"db": {"cgroup": str(target.cgroup)}},
        "probes": [{"name": "others", "run": write, "every": "200ms", "within": "20s"}],
        "phases": [{"name": "slow", "for": "600ms", "faults": [fault]}],
    }
    Path("slow.json").write_text(json.dumps(experiment))
    target.begin(disk, 10**9)
    done = sysfault("experiment", "-o", "out", "slow.json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(sysfault("report", "out", "--format", "json").stdout)["phases"][0]["fired"]
    assert target.limits() == {}


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("disk-slow:iops=10", "limit the cgroup of a running target"),
        ("disk-slow:iops=10:delay=1", "delay= does not go with them"),
        ("disk-slow:rate=1M:when=2", "when= does not go with them"),
        ("disk-slow:rate=100", "at least 1K"),
        ("disk-slow:iops=1", "iops: "),
        ("disk-full:rate=1M", "only disk-slow does"),
    ],
)
def test_what_a_limit_cannot_do_is_refused(condition, message):
    assert message in refused("run", "--condition", condition, "--", "true")


def test_a_campaign_refuses_a_limit_before_any_trial():
    rules = [{"rule": "condition=disk-slow:iops=5"}]
    load = {"format": "sysfault-errorload", "version": 1, "rules": rules}
    Path("load.json").write_text(json.dumps(load))
    said = refused("campaign", "-o", "out", "--faults", "load.json", "--", "true")
    assert "limit the cgroup of a running target" in said
