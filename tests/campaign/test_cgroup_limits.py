"""The kernel's limits on a trial, with pure cgroup v2. These change the guest's root cgroup."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import SYSFAULT, cgroups_of, wait_until
from helpers.attach import Child, hierarchy, own_cgroup, within
from helpers.campaign import write_errorload

pytestmark = pytest.mark.guest

LIMITS = ["--max-memory=64M", "--max-processes=40"]
EXPECTED = {"memory.max": 80 << 20, "pids.max": 51}


def controllers():
    """What each cgroup enables for its children."""
    files = hierarchy().rglob("cgroup.subtree_control")
    return {file.parent: file.read_text() for file in files}


def cgroup_of(pid):
    return hierarchy() / Path(f"/proc/{pid}/cgroup").read_text().strip().removeprefix("0::/")


def tightest(cgroup, name):
    files = (directory / name for directory in (cgroup, *cgroup.parents))
    values = [file.read_text().strip() for file in files if file.exists()]
    return min((int(value) for value in values if value != "max"), default=None)


def start(prefix, *command, options=LIMITS):
    faults = write_errorload(rules=["fault=swapoff"])
    argv = [*prefix, SYSFAULT, "campaign", "-o", "out", "-j1", "--engine=ptrace", *faults]
    return Child([*argv, *options, "--", *command], stdin=subprocess.DEVNULL, stderr=-1)


def sleeper():
    found = subprocess.run(["pgrep", "-xf", "sleep 987"], capture_output=True, text=True)
    return found.stdout.split()[:1]


@pytest.mark.parametrize(
    "company", ["a shell", pytest.param("nothing", marks=pytest.mark.full_in_guest)]
)
@pytest.mark.parametrize("ending", ["terminate", pytest.param("kill", marks=pytest.mark.full)])
def test_the_limits_are_set_and_nothing_is_left(company, ending):
    with own_cgroup() as top:
        prefix = within(top / "session")
        if company == "nothing":
            (hierarchy() / "cgroup.subtree_control").write_text("+memory +pids")
            (top / "cgroup.subtree_control").write_text("+memory +pids")
        with Child([*(prefix if company == "a shell" else ()), "cat"]) as shell:
            shell.prompt()
            shell.stdout.readline()
            home, before = cgroup_of(shell.pid), controllers()
            with start(prefix, "sleep", "987") as campaign:
                (target,) = wait_until(sleeper)
                place = cgroup_of(target)
                assert {name: tightest(place, name) for name in EXPECTED} == pytest.approx(
                    EXPECTED, rel=1e-4
                )
                assert (top / "session" in place.parents) == (company == "nothing")
                assert cgroup_of(shell.pid) == home
                getattr(campaign, ending)()
                campaign.wait()
                assert "polling" not in campaign.stderr.read()
                wait_until(lambda: not cgroups_of(campaign.pid) and controllers() == before)


@pytest.mark.full_in_guest
def test_a_check_is_limited_too_and_the_callers_own_limit_holds():
    (hierarchy() / "cgroup.subtree_control").write_text("+memory +pids")
    with own_cgroup() as service, Child([*within(service), "cat"]):
        (service / "memory.max").write_text(str(900 << 20))
        options = ["--max-processes=40", "--check", "sleep 987"]
        with start(within(service), "true", options=options):
            place = cgroup_of(*wait_until(sleeper))
            assert tightest(place, "pids.max") == EXPECTED["pids.max"]
            assert tightest(place, "memory.max") == 900 << 20


@pytest.mark.full_in_guest
def test_the_kernel_stops_what_polling_cannot_see():
    """A file in memory that is never mapped is in no process's resident size."""
    fill = (
        "import os; fd = os.memfd_create('x'); [os.write(fd, bytes(1 << 20)) for _ in range(200)]"
    )
    with (
        own_cgroup() as session,
        Child([*within(session), "cat"]),
        start(within(session), "/usr/bin/python3", "-Sc", fill) as campaign,
    ):
        assert "it took more than 64 MB of memory" in campaign.stderr.read()


@pytest.mark.full_in_guest
def test_where_no_limit_can_be_set_the_user_is_told():
    """As in a container, whose only cgroup also holds a shell."""
    remount = 'umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && exec "$@"'
    with own_cgroup() as container, Child([*within(container), "cat"]) as shell:
        prefix = [*within(container), "unshare", "-Cm", "sh", "-c", remount, "sh"]
        with start(prefix, "true") as campaign:
            said = campaign.stderr.read()
        assert "warning: --max-memory and --max-processes are enforced only by polling" in said
        assert cgroup_of(shell.pid) == container
        assert not next(os.walk(container))[1]
