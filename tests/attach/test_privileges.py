"""The minimum privileges of docs/engines.md: enough with them, and refused with one less."""

import errno
import signal

import pytest
from harness import NOBODY, call
from helpers.attach import HOOKS, RULE, Child, Puppet, needs_root

pytestmark = needs_root


def first_answer(unprivileged, puppet, capabilities, *args):
    """What the puppet's call gives under sysfault with these privileges; None if refused."""
    granted = ",".join(["-all", *[f"+{name}" for name in capabilities]])
    user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    privileges = ["setpriv", *user, f"--inh-caps={granted}", f"--ambient-caps={granted}"]
    with Child(
        [*privileges, unprivileged["binary"], *args, "--pid", puppet.pid], stderr=-1
    ) as tool:
        if not any("armed" in line for line in tool.stderr):
            assert tool.wait() == 125
            return None
        answer = puppet.ask()
        tool.send_signal(signal.SIGINT)
        tool.stderr.read()
        return answer


def test_ptrace_needs_one_capability_and_one_more_for_paths(unprivileged):
    attach = ["attach", "--engine", "ptrace"]
    on_path = [*attach, "-e", "inject=fsync:error=EIO", "-P", "/dev/null"]
    opening = [call("openat", -100, "s=/dev/null", 0), "keep"]
    with Puppet() as puppet:
        assert first_answer(unprivileged, puppet, [], *attach, *RULE) is None
        assert first_answer(unprivileged, puppet, ["sys_ptrace"], *attach, *RULE) == -errno.EIO
    with Puppet(call("fsync", "$"), first=opening) as puppet:
        puppet.stdout.readline()
        both = ["sys_ptrace", "dac_read_search"]
        assert first_answer(unprivileged, puppet, both, *on_path) == -errno.EIO


@pytest.mark.guest
@pytest.mark.full
@pytest.mark.parametrize("hook", HOOKS)
def test_ebpf_needs_two_capabilities(unprivileged, hook):
    attach = ["attach", "--engine", hook, *RULE]
    with Puppet() as puppet:
        assert first_answer(unprivileged, puppet, ["bpf", "perfmon"], *attach) == -errno.EIO
        assert first_answer(unprivileged, puppet, ["bpf", "perfmon"], "trace") == 0
        assert first_answer(unprivileged, puppet, ["bpf"], *attach) is None
        assert first_answer(unprivileged, puppet, ["perfmon"], *attach) is None
