"""sysfault in a container of its own, with a private cgroup namespace."""

import errno
import secrets

import pytest
from harness import SYSFAULT, refused
from helpers.attach import RULE, Attached, Puppet, within

pytestmark = pytest.mark.guest

ID = secrets.token_hex(32)
REMOUNT = "umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup"


def in_container(cgroup, script, *more):
    namespaces = ["unshare", "--cgroup", "--mount", *more]
    return [*within(cgroup / "tools/own"), *namespaces, "sh", "-c", f'{script} && exec "$@"', "sh"]


def refusal(prefix):
    return refused(*prefix[1:], SYSFAULT, "attach", "--container", ID, *RULE, binary=prefix[0])


@pytest.mark.parametrize(
    "script",
    [pytest.param("true", marks=pytest.mark.full_in_guest), REMOUNT],
    ids=["the host's mount", "its own mount"],
)
def test_a_container_outside_the_namespace_gets_faults(cgroup, script):
    with (
        Puppet(prefix=within(cgroup / f"docker-{ID}.scope")) as target,
        Puppet(prefix=within(cgroup / "other")) as bystander,
        Attached("--container", ID, *RULE, prefix=in_container(cgroup, script)) as attached,
    ):
        assert (target.ask(), bystander.ask()) == (-errno.EIO, 0)
        attached.stop()
        assert target.ask() == 0


@pytest.mark.full_in_guest
def test_a_cgroup_that_no_mount_shows_needs_the_hosts_namespace(cgroup):
    hide_init = f"{REMOUNT} && mount -t tmpfs none /proc/1"
    with Puppet(prefix=within(cgroup / ID)):
        message = refusal(in_container(cgroup, hide_init))
    assert "outside the cgroup namespace" in message
    assert "--cgroupns=host" in message


@pytest.mark.full_in_guest
def test_a_container_that_sees_no_other_is_told_what_it_needs(cgroup):
    with Puppet(prefix=within(cgroup / ID)):
        message = refusal(in_container(cgroup, REMOUNT, "--pid", "--fork", "--mount-proc"))
    assert "--pid=host and --cgroupns=host" in message
