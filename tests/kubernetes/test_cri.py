"""Selecting containers through a real crictl and a real containerd with its CRI plugin."""

import json
import secrets
from pathlib import Path

import pytest
from harness import SYSFAULT, sysfault, wait_until
from helpers.attach import RULE, Attached, needs_root, of_type
from helpers.containers import runtime_directory
from helpers.deploy import APP_IMAGE
from helpers.experiment import SLOW, Running, phase, write
from helpers.node import own_node

pytestmark = [needs_root, pytest.mark.full, pytest.mark.unsanitized]
PORTS = {"api": 8080, "proxy": 8081}
OWN_PIDS = {"security_context": {"namespace_options": {"pid": 1}}}


class Pod:
    """It has the labels that a kubelet gives: the user's on the sandbox, and not on containers."""

    def __init__(self, node, namespace, name, **labels):
        self.node, self.containers, self.attempts = node, {}, {}
        self.common = {"io.kubernetes.pod.name": name, "io.kubernetes.pod.namespace": namespace}
        metadata = {"name": name, "namespace": namespace, "uid": secrets.token_hex(8)}
        linux = {"cgroup_parent": f"{node.cgroup}/pod{metadata['uid']}", **OWN_PIDS}
        self.config = self.save(metadata=metadata, labels=self.common | labels, linux=linux)
        self.id = node.crictl("runp", self.config)
        self.address = json.loads(node.crictl("inspectp", self.id))["status"]["network"]["ip"]

    def save(self, **config):
        path = Path(f"{secrets.token_hex(4)}.json").absolute()
        path.write_text(json.dumps(config))
        return path

    def run(self, name, command):
        """A second start is a restart: a new container, beside the one that has exited."""
        self.attempts[name] = self.attempts.get(name, -1) + 1
        config = self.save(
            metadata={"name": name, "attempt": self.attempts[name]},
            image={"image": APP_IMAGE},
            command=command,
            labels=self.common | {"io.kubernetes.container.name": name},
            linux=OWN_PIDS,
        )
        self.containers[name] = self.node.crictl("create", self.id, config, self.config)
        self.node.crictl("start", self.containers[name])
        return self

    def start(self, name):
        self.run(name, ["/shop", "shop", str(PORTS[name]), "127.0.0.1:5432"])
        wait_until(lambda: self.work(name))
        return self

    def await_exit(self, name):
        exited = ["ps", "--quiet", "--state=exited"]
        wait_until(lambda: self.containers[name] in self.node.crictl(*exited))

    def url(self, name):
        """Its handler calls chdir."""
        return f"http://{self.address}:{PORTS[name]}/work"

    def work(self, name):
        return self.node.status_of(self.url(name))


@pytest.fixture
def node():
    with runtime_directory() as directory, own_node(directory) as running:
        yield running


def dry_run(node, *where):
    (enter, *words), env = node.inside().values()
    return sysfault(*words, SYSFAULT, "attach", "--dry-run", *where, binary=enter, env=env)


def targets(node, *where):
    result = dry_run(node, *where)
    assert result.returncode == 0, result.stderr
    return [line.split()[2] for line in result.stdout.splitlines() if line.startswith("target")]


def refusal(node, *where):
    result = dry_run(node, *where)
    assert (result.returncode, result.stdout) == (125, ""), result.stderr
    return result.stderr


def attached(node, *args, **options):
    return Attached(*args, **node.inside(), **options)


def test_names(node):
    prod = Pod(node, "prod", "shop-0").start("api").start("proxy")
    test = Pod(node, "test", "shop-0").start("api")
    Pod(node, "prod", "blog-0").start("api")
    for name in ("proxy", "shop-0/proxy", "prod/shop-0/proxy", prod.containers["proxy"][:12]):
        assert targets(node, "--container", name) == ["prod/shop-0/proxy"]
    assert targets(node, "--container", "blog-0/api") == ["prod/blog-0/api"]
    message = refusal(node, "--container", "shop-0/api")
    assert "prod/shop-0/api" in message and "test/shop-0/api" in message
    assert "blog-0" not in message and "full name" in message
    assert "did you mean proxy?" in refusal(node, "--container", "porxy")
    assert "prod/blog-0/api" in refusal(node, "--container", "blog-0")
    with attached(node, "--container", "test/shop-0/api", *RULE):
        assert [test.work("api"), prod.work("api")] == [500, 200]
    node.crictl("stop", "--timeout=0", test.containers["api"])
    assert "not running" in refusal(node, "--container", "test/shop-0/api")
    assert targets(node, "--container", "shop-0/api") == ["prod/shop-0/api"]


@pytest.mark.parametrize("ctr_namespace", ["default", "k8s.io"])
def test_labels_of_pods(node, ctr_namespace):
    """In the second namespace, ctr lists the same containers as crictl, and the sandboxes too."""
    node.env["CONTAINERD_NAMESPACE"] = ctr_namespace
    prod = Pod(node, "prod", "shop-0", app="shop").start("api").start("proxy")
    test = Pod(node, "test", "shop-0", app="shop").start("api")
    blog = Pod(node, "prod", "blog-0", app="blog").start("api")
    in_prod = "app=shop,io.kubernetes.pod.namespace=prod"
    both = ["prod/shop-0/api", "prod/shop-0/proxy"]
    assert targets(node, "--label", "app=shop") == [*both, "test/shop-0/api"]
    assert targets(node, "--label", in_prod) == both
    assert targets(node, "--label", "io.kubernetes.pod.name=blog-0") == ["prod/blog-0/api"]
    assert "no container" in refusal(node, "--label", "app=sho")
    with attached(node, "--label", f"{in_prod},io.kubernetes.container.name=api", *RULE):
        assert [pod.work("api") for pod in (prod, test, blog)] == [500, 200, 200]
        assert prod.work("proxy") == 200


@pytest.mark.parametrize("where", ["--container=shop-0/api", "--label=app=shop"])
def test_restarts_are_followed(node, where):
    pod = Pod(node, "prod", "shop-0", app="shop").run("api", ["/fragile"])
    with attached(node, where, "--follow", *RULE, command="trace") as trace:
        for _ in range(2):
            pod.await_exit("api")
            pod.run("api", ["/fragile"])
        wait_until(lambda: trace.has_recorded("detached", 3))
        records = trace.stop()
    summary, faults = records[-1], of_type(records, "fault")
    assert (summary["fired"], summary["restarts"], summary["missed_instances"]) == (3, 2, 0)
    assert [fault["instance"] for fault in faults] == ["prod/shop-0/api"] * 3
    for fault in faults:
        assert "main" in [frame.get("function") for frame in fault["stack"]]


def test_an_experiment_on_a_label(node):
    pods = {
        name: Pod(node, "prod", name, app=name[:4]).start("api")
        for name in ("shop-0", "shop-1", "blog-0")
    }
    probes = [
        {"name": name, "http": pod.url("api"), "every": "200ms", "within": SLOW}
        for name, pod in pods.items()
    ]
    shops = ["shop-0", "shop-1"]
    phases = [
        phase("fault", {"rule": "chdir:error=EIO"}, length="2s", must_fail=shops),
        phase("after", length="1s"),
    ]
    plan = write(probes, phases, shop={"label": "app=shop"})
    with Running(plan, **node.inside()) as running:
        outcome = running.finish()
    assert outcome.status == 0, outcome.said
    assert outcome.tally("fault", "blog-0")["failed"] == 0
    assert all(outcome.tally("fault", shop)["failed"] for shop in shops)
    assert "shop.go" in outcome.said
