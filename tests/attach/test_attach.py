"""Which processes attach hits, when it ends, and what it leaves."""

import errno
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    AT_FDCWD,
    SYSFAULT,
    WORKLOAD,
    call,
    read_lines,
    refused,
    state_of,
    sysfault,
    validate,
    wait_until,
)
from helpers.attach import (
    CHDIR,
    READ,
    RULE,
    Attached,
    Child,
    Puppet,
    hierarchy,
    is_traced,
    needs_root,
    of_type,
    own_cgroup,
    remove_cgroup,
    within,
)

EIO = -errno.EIO
NEW_PIDS = ["unshare", "--pid", "--fork", "--kill-child"]

pytestmark = needs_root


def taken(puppet, engine):
    """ptrace gets to a process a moment after it has joined the cgroup."""
    return engine != "ptrace" or wait_until(lambda: is_traced(puppet.pid))


def test_a_cgroup_is_hit_whole_and_nothing_beside_it(engine, cgroup):
    target = cgroup / "target"
    with (
        Puppet(prefix=[*within(target), *NEW_PIDS]) as first,
        Puppet(prefix=[*within(cgroup / "twin"), *NEW_PIDS]) as twin,
    ):
        assert (first.own_pid, twin.own_pid, first.ask()) == (1, 1, 0)
        # From inside the cgroup, and with a rule that would hit its own writes.
        own_writes = ["-e", "inject=write:error=EIO"]
        with (
            Attached(
                "--cgroup", target, "--engine", engine, *RULE, *own_writes, prefix=within(target)
            ) as attached,
            Puppet(prefix=within(target / "new" / "child")) as later,
        ):
            assert taken(later, engine)
            assert (first.ask(), later.ask(), twin.ask()) == (EIO, EIO, 0)
            (cgroup / "twin/cgroup.procs").write_text(str(later.pid))
            time.sleep(0.05)
            wait_until(lambda: later.ask() == 0)
            records = attached.stop()
            assert (first.ask(), later.ask()) == (0, 0)
    assert ("twice at every system call" in attached.said) == (engine == "ptrace")
    one, other, *_ = of_type(records, "fault")
    assert (one["ns_pid"], one["pid"] > 1, other["pid"]) == (1, True, later.pid)
    assert (records[-1]["fired"], records[-1]["ended"]) == (len(records) - 1, "signal")
    for record in records:
        validate(record, "event")


def test_a_pid_includes_its_descendants_but_not_its_siblings(engine):
    old_child = ["fork", call("getpid"), READ, CHDIR, "end", "join"]
    new_ones = ["fork", "thread", "exec", CHDIR, "end", "end", "join", CHDIR, CHDIR, READ]
    with Child([WORKLOAD, *old_child, *new_ones]) as parent, Puppet() as sibling:
        parent.stdout.readline()
        with Attached("--pid", parent.pid, "--engine", engine, "-e", f"{RULE[1]}:count=3") as it:
            assert sibling.ask() == 0
            parent.prompt()
            assert [int(parent.stdout.readline()) for _ in range(5)] == [1, EIO, EIO, EIO, 0]
            summary = it.finish()[-1]
        assert (summary["fired"], summary["ended"]) == (3, "count")
        assert not is_traced(parent.pid)


def test_faults_end_when_sysfault_is_killed(engine):
    with Puppet() as puppet:
        with Attached("--pid", puppet.pid, "--engine", engine, *RULE) as attached:
            assert puppet.ask() == EIO
            attached.kill()
            attached.wait()
            attached.stderr.read()
        assert (puppet.ask(), is_traced(puppet.pid)) == (0, False)


@pytest.mark.parametrize("mounts", [[], ["unshare", "--mount"]], ids=["chroot", "namespace"])
def test_paths_are_the_targets_own(engine, mounts):
    Path("root/data").mkdir(parents=True)
    Path("root/other").mkdir()
    Path("root/link").symlink_to("/data")
    Path("root/workload").write_bytes(WORKLOAD.read_bytes())
    Path("root/workload").chmod(0o755)
    steps = [call("mkdirat", AT_FDCWD, f"s={name}", 0o755) for name in ("data/a", "/other/a")]
    with Child([*mounts, "chroot", "root", "/workload", call("getpid"), READ, *steps]) as target:
        target.stdout.readline()
        where = ["--pid", target.pid, "--engine", engine, "-e", "fault=mkdirat:error=EIO"]
        assert "must be absolute" in refused("attach", *where, "-P", "data")
        with Attached(*where, "-P", "/link") as attached:
            target.prompt()
            assert target.stdout.read().split() == ["1", str(EIO), "0"]
            assert attached.finish()[-1]["ended"] == "exited"
    assert "has exited" in attached.said


def test_faults_end_at_the_duration_and_a_rule_that_never_fired_is_named():
    with Puppet() as puppet, Attached("--pid", puppet.pid, *RULE, "--duration", "0.1") as attached:
        assert attached.finish()[-1]["ended"] == "duration"
        assert "never fired: chdir was never called" in attached.said
        assert puppet.ask() == 0


def test_an_emptied_cgroup_stays_armed_and_a_recreated_one_is_reported(cgroup):
    target = cgroup / "target"
    target.mkdir()
    with Attached("--cgroup", target.relative_to(hierarchy()), "--engine", "ptrace", *RULE) as it:
        for _ in range(2):
            with Puppet(prefix=within(target)) as puppet:
                assert taken(puppet, "ptrace") and puppet.ask() == EIO
        remove_cgroup(target)
        target.mkdir()
        assert it.finish()[-1]["ended"] in ("recreated", "exited")
    assert "the new one gets no faults" in it.said


def test_a_delay_that_reaches_the_count_is_served_in_full():
    rule = ["-e", "inject=chdir:delay_enter=300ms:count=1"]
    with Puppet() as puppet, Attached("--pid", puppet.pid, *rule) as attached:
        start = time.monotonic()
        assert puppet.ask() == 0
        assert time.monotonic() - start >= 0.3
        assert attached.finish()[-1]["fired"] == 1


def test_a_stopped_process_stays_stopped():
    with Puppet() as puppet:
        puppet.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(puppet.pid) == "T")
        with Attached("--pid", puppet.pid, "--engine", "ptrace", *RULE) as attached:
            attached.stop()
        wait_until(lambda: state_of(puppet.pid) == "T")
        puppet.send_signal(signal.SIGCONT)
        assert puppet.ask() == 0


@pytest.mark.skipif(not hierarchy("pids"), reason="needs a cgroup v1 hierarchy")
def test_a_v1_cgroup_is_left_to_ptrace():
    with own_cgroup("pids") as v1, Puppet(prefix=within(v1)) as puppet, Puppet() as bystander:
        assert "v1 hierarchy" in refused("attach", "--cgroup", v1, "--engine", "ebpf", *RULE)
        with Attached("--cgroup", v1, *RULE) as attached:
            assert (puppet.ask(), bystander.ask()) == (EIO, 0)
            attached.stop()


def test_a_dry_run_lists_and_touches_nothing(cgroup):
    with Puppet(prefix=within(cgroup / "child")) as puppet:
        listing = sysfault(
            "attach", "--cgroup", cgroup, *RULE, "-P", "/etc", "--dry-run", "--engine=ptrace"
        )
        assert listing.stdout.splitlines()[1:] == [
            f"cgroup   {cgroup}",
            f"process  {puppet.pid} workload, 1 thread",
            f"rule     {RULE[1]}",
            "  on     /etc",
            "  by     ptrace",
        ]
        assert (listing.returncode, puppet.ask()) == (0, 0)


def test_a_target_that_is_partly_traced_is_refused_and_detached(cgroup):
    with (
        Puppet(prefix=within(cgroup)) as free,
        Puppet(prefix=within(cgroup)) as busy,
        Attached("--pid", busy.pid, "--engine", "ptrace", *RULE),
    ):
        message = refused("attach", "--cgroup", cgroup, "--engine", "ptrace", *RULE)
        assert f"is tracing thread {busy.pid} already" in message
        assert (is_traced(free.pid), free.ask()) == (False, 0)


def test_a_missing_privilege_is_named(unprivileged):
    with Puppet() as puppet:
        assert "CAP_SYS_PTRACE" in refused("attach", "--pid", puppet.pid, *RULE, **unprivileged)
        assert puppet.ask() == 0


def test_bad_input_is_refused_with_its_cause(cgroup):
    gone = subprocess.Popen(["true"])
    gone.wait()
    with Puppet(prefix=within(cgroup / "frozen")) as puppet:
        own = ["--pid", puppet.pid]
        (cgroup / "frozen/cgroup.freeze").write_text("1")
        wait_until(lambda: "frozen 1" in (cgroup / "frozen/cgroup.events").read_text())
        assert "it is paused" in refused("attach", "--cgroup", cgroup / "frozen", *RULE)
        (cgroup / "frozen/cgroup.freeze").write_text("0")
        for args, cause in (
            (RULE, "give one of"),
            ([*own, "--cgroup", cgroup, *RULE], "give one of"),
            (own, "no rules"),
            ([*own, "-e", "inject=vfs_mkdir:error=EIO"], "unknown system call"),
            ([*own, *RULE, "--duration", "0"], "above zero"),
            ([*own, *RULE, "--events", "no/such/file"], "cannot write the events"),
            (["--pid", gone.pid, *RULE], "no such process"),
            (["--cgroup", cgroup / "none", *RULE], "no such cgroup"),
            (["--cgroup", os.getcwd(), *RULE], "not a cgroup"),
        ):
            assert cause in refused("attach", *args)
        assert (is_traced(puppet.pid), puppet.ask()) == (False, 0)


@pytest.mark.guest
def test_the_root_cgroup_and_pid_1_are_refused(cgroup):
    assert "root cgroup" in refused("attach", "--cgroup", hierarchy(), *RULE)
    assert "root cgroup" in refused("attach", "--cgroup", "/", *RULE)
    assert "pid 1" in refused("attach", "--pid", 1, *RULE)
    assert "kernel thread" in refused("attach", "--pid", 2, *RULE)
    (cgroup / "cgroup.procs").write_text("1")
    try:
        assert "pid 1" in refused("attach", "--cgroup", cgroup, *RULE)
    finally:
        (hierarchy() / "cgroup.procs").write_text("1")


def test_sysfault_works_from_inside_pid_and_cgroup_namespaces(engine, cgroup):
    script = """
        mkfifo in; "$1" $2 $3 $4 <in & exec 3>in
        "$0" attach --pid $! --engine $5 -e $6 --events events 2>&1 |
            { grep -q armed && echo >&3; cat >/dev/null; }
    """
    inside = [*within(cgroup), *NEW_PIDS, "--cgroup", "--mount-proc", "sh", "-c", script]
    words = [SYSFAULT, WORKLOAD, call("getpid"), READ, CHDIR, engine, RULE[1]]
    with Child([*inside, *words]) as shell:
        pid, _, result = map(int, shell.stdout.read().split())
    assert (result, read_lines("events")[0]["pid"]) == (EIO, pid)
