"""-P and --except on each hook, for file names in pages that are not in memory yet."""

import errno
import os
from pathlib import Path

import pytest
from harness import AT_FDCWD, WORKLOAD, Runner, call
from helpers.attach import HOOKS, Attached, Puppet
from helpers.campaign import campaign, write_errorload

pytestmark = pytest.mark.guest
EDOM = -errno.EDOM
EXACT = [hook for hook in HOOKS if hook != "override"]


@pytest.fixture(autouse=True)
def files(in_scratch_directory):
    for name in "data", "other", "spare":
        Path(name).touch()


def access(name):
    return call("faccessat", AT_FDCWD, name, os.F_OK)


def steps_on(hook, rule, *steps, options=("-P", "data")):
    return Runner(hook, Path("events")).steps(rule, *steps, options=options)


@pytest.mark.parametrize("hook", EXACT)
def test_a_hook_that_can_wait_for_a_name_matches_it(hook):
    steps = [
        access("cold=data"),
        access("half-cold=data"),
        access("cold=" + "./" * 200 + "data"),
        call("openat", AT_FDCWD, "cold=data", os.O_TRUNC),
        call("renameat", AT_FDCWD, "s=spare", AT_FDCWD, "cold=data"),
        access("cold=other"),
    ]
    done = steps_on(hook, "inject=faccessat,openat,renameat:error=EDOM", *steps)
    assert done.results == [EDOM] * 5 + [0]
    assert (done.summary["fired"], done.summary["unreadable"]) == (5, 0)
    assert done.faults[0]["path"] == str(Path("data").resolve())
    assert Path("spare").exists()


@pytest.mark.parametrize("hook", EXACT)
def test_such_a_call_is_counted_once_and_a_bad_address_is_reported(hook):
    steps = [access(name) for name in ("cold=other", "cold=data", "s=other", "cold=other", 1)]
    done = steps_on(
        hook, "inject=faccessat:error=EDOM:when=3", *steps, options=["--except", "data"]
    )
    assert done.results == [0, 0, 0, EDOM, -errno.EFAULT]
    assert (done.summary["rules"][0]["matched"], done.summary["unreadable"]) == (3, 1)


@pytest.mark.parametrize("hook", EXACT)
def test_attach_matches_such_a_name_only_in_its_own_target(hook):
    with Puppet(access("cold=data")) as target, Puppet(access("cold=data")) as other:
        rule = ["-e", "inject=faccessat:error=EDOM", "-P", "data"]
        with Attached("--engine", hook, "--pid", target.pid, *rule):
            assert (target.ask(), other.ask()) == (EDOM, 0)


if "override" in HOOKS:

    def test_a_kprobe_counts_the_name_and_says_so():
        done = steps_on("override", "inject=faccessat:error=EDOM", access("cold=data"))
        assert (done.results, done.summary["unreadable"]) == ([0], 1)
        assert "1 file name unreadable" in done.stderr

    @pytest.mark.full
    def test_a_campaign_repeats_such_a_trial_under_ptrace_or_says_what_it_missed():
        load = write_errorload(rules=["inject=faccessat:error=EDOM"])
        args = [*load, "-P", "data", "--", WORKLOAD, access("s=data"), access("cold=data")]
        [trial] = campaign(*args).trials
        assert (trial["engine"], trial["fired"]) == ("ptrace", 2)
        named = campaign("--engine", "override", *args, directory="named")
        assert [trial["fired"] for trial in named.trials] == [1]
        assert "not covered: eBPF could not read some file names" in named.stdout
