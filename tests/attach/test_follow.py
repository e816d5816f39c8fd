"""Several instances, and restarts. The runtime is a script here; the cgroups are real."""

import errno
import json
import os
import secrets
import signal
from pathlib import Path

import pytest
from harness import SYSFAULT, refused, state_of, sysfault, validate, wait_until
from helpers.attach import (
    RULE,
    Attached,
    Child,
    Puppet,
    hierarchy,
    is_traced,
    of_type,
    only_programs,
    own_cgroup,
    remove_cgroup,
    within,
)
from helpers.containers import targets

EIO = -errno.EIO
SHOP = ["--label", "app=shop"]


class Docker:
    """Lists the containers that are added to it, whatever the filter."""

    def __init__(self, cgroup):
        self.cgroup, self.listing = cgroup, Path("listing").absolute()
        self.listing.touch()
        self.env = only_programs(docker=f'echo "$*" >>queries; /bin/cat {self.listing}')

    def add(self, name):
        """Returns its cgroup."""
        identity = secrets.token_hex(32)
        with self.listing.open("a") as listing:
            print(identity, name, '""', file=listing)
        return self.cgroup / identity

    def queries(self):
        return Path("queries").read_text().splitlines()


@pytest.fixture
def docker(cgroup):
    return Docker(cgroup)


def await_records(attached, kind, count):
    wait_until(lambda: attached.has_recorded(kind, count))


def descendants(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [found for child in children for found in (int(child), *descendants(child))]


def test_every_match_gets_faults_and_the_counts_are_summed(engine, docker):
    with (
        Puppet(prefix=within(docker.add("web-1"))) as one,
        Puppet(prefix=within(docker.add("web-2"))) as two,
        Puppet(prefix=within(docker.cgroup / secrets.token_hex(32))) as bystander,
    ):
        assert targets("--service", "shop/web", env=docker.env) == ["web-1", "web-2"]
        assert docker.queries()[0].endswith(
            "--filter=label=com.docker.compose.service=web"
            " --filter=label=com.docker.compose.project=shop"
        )
        rules = [*RULE, "-e", "inject=mkdirat:error=EIO", "--engine", engine]
        with Attached(*SHOP, *rules, env=docker.env) as attached:
            assert [one.ask(), two.ask(), two.ask(), bystander.ask()] == [EIO, EIO, EIO, 0]
            with Puppet(prefix=within(docker.add("late"))) as late:
                assert late.ask() == 0
                records = attached.stop()
        assert [one.ask(), two.ask()] == [0, 0]
    for record in records:
        validate(record, "event")
    faults = sorted((fault["instance"], fault["pid"]) for fault in of_type(records, "fault"))
    assert faults == [("web-1", one.pid), ("web-2", two.pid), ("web-2", two.pid)]
    fired = {record["instance"]: record["fired"] for record in of_type(records, "detached")}
    assert fired == {"web-1": 1, "web-2": 2}
    summary = records[-1]
    assert (summary["fired"], summary["instances"], summary["ended"]) == (3, 2, "signal")
    assert [rule["fired"] for rule in summary["rules"]] == [3, 0]
    assert attached.said.count("never fired") == 1


def test_without_follow_it_ends_with_the_last_instance(docker):
    with (
        Puppet(prefix=within(docker.add("one"))) as one,
        Puppet(prefix=within(docker.add("two"))) as two,
        Attached(*SHOP, *RULE, env=docker.env) as attached,
    ):
        one.kill()
        await_records(attached, "detached", 1)
        assert two.ask() == EIO
        two.kill()
        assert attached.finish()[-1]["ended"] == "exited"
    assert attached.said.count("the new one gets no faults") == 2


@pytest.mark.full_in_guest
def test_a_trace_follows_restarts_and_new_matches(engine, docker):
    web = docker.add("web")
    options = [*SHOP, "--follow", "-e", "inject=chdir:error=EIO:count=1", "--engine", engine]
    with Attached(*options, "--recovery=1ms", command="trace", env=docker.env) as trace:
        # The same id twice, as Docker restarts a container; then another, as Kubernetes does.
        for count, name in enumerate([None, None, "web", "worker"], 1):
            cgroup = docker.add(name) if name else web
            with Puppet(prefix=within(cgroup)) as puppet:
                await_records(trace, "attached", count)
                assert [puppet.ask(), puppet.ask()] == [EIO, 0]
            remove_cgroup(cgroup)
        records = trace.stop()
    for record in records:
        validate(record, "trace")
    names = ["web", "web", "web", "worker"]
    faults = [(fault["id"], fault["instance"]) for fault in of_type(records, "fault")]
    assert faults == list(enumerate(names, 1))
    assert [record["restarts"] for record in of_type(records, "restarted")] == [1, 2]
    steps = [record for record in records if record["type"] in ("attached", "fault")]
    assert [step["time"] for step in steps] == sorted(step["time"] for step in steps)
    assert all(record["unfaulted"] > 0 for record in of_type(records, "attached"))
    assert [record["ended"] for record in of_type(records, "faults_ended")] == ["signal"]
    summary = records[-1]
    assert (summary["fired"], summary["instances"], summary["restarts"]) == (4, 4, 2)
    assert [rate["faults"] for rate in summary["calls"] if rate["syscall"] == "chdir"] == [4]


def test_a_name_that_is_waited_for_is_not_the_start_of_a_later_id(docker):
    with (
        Attached("--container=db", "--follow", *RULE, env=docker.env) as attached,
        Puppet(prefix=within(docker.cgroup / f"db{secrets.token_hex(31)}")) as bystander,
    ):
        wait_until(lambda: len(docker.queries()) > 1)
        with Puppet(prefix=within(docker.add("db"))) as database:
            await_records(attached, "attached", 1)
            assert [database.ask(), bystander.ask()] == [EIO, 0]


@pytest.mark.skipif(not hierarchy("pids"), reason="needs a v1 hierarchy beside v2")
def test_a_container_that_joins_v2_during_the_query_is_one_instance(docker):
    """runc moves a process into the v1 hierarchies first."""
    web = docker.add("web")
    web.mkdir()
    with own_cgroup("pids") as v1, Puppet(prefix=within(v1 / web.name)) as puppet:
        move = f"echo {puppet.pid} >{web}/cgroup.procs"
        env = only_programs(docker=f"{move}; /bin/cat {docker.listing}")
        with Attached(*SHOP, "--follow", *RULE, "--duration=300ms", env=env) as attached:
            summary = attached.finish()[-1]
    assert (summary["instances"], summary["restarts"]) == (1, 0)


def test_a_unit_that_keeps_its_cgroup_is_followed(cgroup):
    name = f"test-{secrets.token_hex(4)}.service"
    env = only_programs(systemctl="exit 1")
    with Attached("--unit", name, "--follow", *RULE, env=env) as attached:
        for count in (1, 2):
            with Puppet(prefix=within(cgroup / name)) as puppet:
                await_records(attached, "attached", count)
                assert puppet.ask() == EIO
            await_records(attached, "detached", count)
        summary = attached.stop()[-1]
    assert (summary["fired"], summary["restarts"]) == (2, 1)


def test_a_daemon_that_outlives_its_parent_has_not_restarted(cgroup):
    with Puppet(prefix=within(cgroup)) as parent, Puppet(prefix=within(cgroup)) as daemon:
        with Attached("--cgroup", cgroup, "--follow", *RULE, "--duration=1.5s") as attached:
            parent.kill()
            summary = attached.finish()[-1]
        assert daemon.ask() == 0
    assert (summary["instances"], summary["restarts"], summary["ended"]) == (1, 0, "duration")


def test_the_text_of_a_trace_names_the_instance(docker):
    options = ["--container=web", "--follow", *RULE, "--recovery=1ms"]
    with (
        Puppet(prefix=within(docker.add("web"))) as puppet,
        Child([SYSFAULT, "trace", *options], env=docker.env) as trace,
    ):
        assert "attach   attached to container web" in trace.stdout.readline()
        assert puppet.ask() == EIO
        trace.send_signal(signal.SIGINT)
        lines = trace.stdout.read().splitlines()
    assert any("fault    [web] #1 workload" in line for line in lines), lines
    assert lines[-1].endswith("total    1 fault in 1 instance, 0 restarts")


@pytest.mark.parametrize("victims", ["the parent", "all of its name"])
def test_sigkill_leaves_nothing_attached(engine, docker, victims):
    with (
        Puppet(prefix=within(docker.add("one"))) as one,
        Puppet(prefix=within(docker.add("two"))) as two,
        Attached(*SHOP, "--follow", *RULE, "--engine", engine, env=docker.env) as attached,
    ):
        assert [one.ask(), two.ask()] == [EIO, EIO]
        others = descendants(attached.pid)
        workers = [pid for pid in others if Path(f"/proc/{pid}/comm").read_text() == "sysfault\n"]
        for pid in [*workers * (victims != "the parent"), attached.pid][::-1]:
            if state_of(pid):
                os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not any(map(state_of, others)))
        assert not is_traced(one.pid) and not is_traced(two.pid)
        assert [one.ask(), two.ask()] == [0, 0]


def test_no_match_gets_faults_if_one_is_refused(docker):
    paused = docker.add("paused")
    busy = [*within(docker.add("busy")), "/bin/sh", "-c", "echo; while cd /; do :; done"]
    with Child(busy) as shell, Puppet(prefix=within(paused)):
        shell.stdout.readline()
        (paused / "cgroup.freeze").write_text("1")
        wait_until(lambda: "frozen 1" in (paused / "cgroup.events").read_text())
        assert "it is paused" in refused("attach", *SHOP, *RULE, env=docker.env)
        assert shell.poll() is None and not is_traced(shell.pid)


def test_sysfaults_own_container_is_never_selected(docker):
    own = within(docker.add("own"))

    def inside(*args):
        return sysfault(*own[1:], SYSFAULT, "attach", *args, binary=own[0], env=docker.env)

    with Puppet(prefix=own), Puppet(prefix=within(docker.add("web"))):
        listing = inside(*SHOP, "--dry-run").stdout
        assert "container web" in listing and "container own" not in listing
        for where in (["--container=own"], ["--cgroup", own[-1]]):
            assert "sysfault itself runs in" in inside(*where, "--follow", *RULE).stderr


def test_it_fails_if_nothing_ever_matched(docker):
    docker.add("stopped")
    for more in ([], ["--dry-run"], ["--follow", "--duration=50ms"]):
        message = refused("attach", *SHOP, *RULE, *more, env=docker.env)
        assert "error: label app=shop: it matches 1 container, but none that is running" in message


def test_a_pods_labels_select_its_containers(cgroup):
    ids = {name: secrets.token_hex(32) for name in ("prod", "test", "pause")}
    containers, pods = [], []
    for space in ("prod", "test"):
        labels = {"io.kubernetes.pod.name": "shop-0", "io.kubernetes.pod.namespace": space}
        common = {"metadata": {"name": "api"}, "labels": labels}
        containers.append({"id": ids[space], "podSandboxId": space, **common})
        pods.append({"id": space, "labels": {"app": "shop"}})
    env = only_programs(
        crictl=f"[ $1 = ps ] && echo '{json.dumps({'containers': containers})}' ||"
        f" echo '{json.dumps({'items': pods})}'",
        docker=f"echo {ids['pause']} k8s_POD '\"app=shop,io.kubernetes.docker.type=podsandbox\"'",
    )
    with (
        Puppet(prefix=within(cgroup / ids["prod"])),
        Puppet(prefix=within(cgroup / ids["test"])),
        Puppet(prefix=within(cgroup / ids["pause"])),
    ):
        assert targets(*SHOP, env=env) == ["prod/shop-0/api", "test/shop-0/api"]
        in_test = "app,io.kubernetes.pod.namespace=test"
        assert targets("--label", in_test, env=env) == ["test/shop-0/api"]
        assert "no container" in refused("attach", "--dry-run", "--label=app=sho", env=env)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--label", "=b"], "has no key"),
        (["--label", "a=b,"], "has no key"),
        (["--label", "app="], "give the key alone"),
        (["--label", "app!=shop"], "no other operators"),
        (["--label", "app==shop"], "no other operators"),
        (["--label", "a=b, c=d"], "not a plain label"),
        (["--label", "*"], "not a plain label"),
        (["--service", "a/b/c"], "NAME or PROJECT/NAME"),
        (["--service", "shop/"], "NAME or PROJECT/NAME"),
        (["--service", "web", "--label", "a"], "give one of"),
        (["--label", "a", "-o", "log"], "the call log is for one target"),
        (["--pid", 2**22, "--follow"], "keeps its name"),
    ],
)
def test_bad_options_are_refused(args, message):
    assert message in refused("attach", *args, *RULE, env=only_programs())
