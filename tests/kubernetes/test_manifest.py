"""The image and the manifest of deploy/, on a real cluster of one node."""

import json
from pathlib import Path

import pytest
from harness import ROOT, sysfault, wait_until
from helpers.attach import is_traced, needs_root
from helpers.cluster import Cluster
from helpers.containers import runtime_directory
from helpers.deploy import sysfault_image
from helpers.experiment import SLOW, phase, write
from helpers.node import own_node

pytestmark = [needs_root, pytest.mark.full, pytest.mark.unsanitized]
MANIFEST = ROOT / "deploy/experiment.yaml"
JOB = ["--namespace=sysfault", "job/experiment"]
WORK = {"name": "work", "http": "http://shop.default:8080/work", "every": "200ms", "within": SLOW}
SCRIPT = {"name": "script", "run": ["./check.sh"], "expect": "checked", "within": SLOW}
SHOP = {"label": "app=shop,io.kubernetes.pod.namespace=default"}


@pytest.fixture(scope="module")
def cluster():
    with runtime_directory() as directory, own_node(directory) as node:
        node.load(sysfault_image(directory))
        running = Cluster(node)
        database = running.start_pod("database", ["/shop", "database"], {"app": "database"})
        command = ["/shop", "shop", "8080", f"{database}:5432"]
        running.publish("shop", running.start_pod("shop", command, {"app": "shop"}))
        running.kubectl("create", "namespace", "other")
        running.start_pod("shop", command, {"app": "shop"}, namespace="other")
        yield running


@pytest.fixture(autouse=True)
def without_a_job(cluster):
    yield
    cluster.kubectl("delete", "--ignore-not-found", "--cascade=foreground", *JOB)


def apply_with(cluster, *phases, target=SHOP):
    """The manifest, with another experiment in its ConfigMap."""
    read = ["apply", "--dry-run=client", "--output=json", f"--filename={MANIFEST}"]
    manifest = json.loads(cluster.kubectl(*read))
    (config,) = [item for item in manifest["items"] if item["kind"] == "ConfigMap"]
    plan = Path(write([WORK, SCRIPT], [*phases], shop=target)).read_text()
    config["data"] = {"experiment.yaml": plan, "check.sh": "#!/bin/sh\necho checked\n"}
    cluster.kubectl("apply", "--filename=-", input=json.dumps(manifest))


def await_job(cluster):
    """Returns how it ended, and its log."""

    def end():
        kinds = {each["type"] for each in cluster.get(*JOB)["status"].get("conditions", [])}
        return kinds & {"Complete", "Failed"}

    return wait_until(end).pop(), cluster.kubectl("logs", *JOB)


def results(cluster):
    """The folder that the manifest names, in the node's own /var/lib."""
    return cluster.node.directory / "var/sysfault"


def report(cluster):
    result = sysfault("report", results(cluster), "--format=json")
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def shop_container(cluster, namespace="default"):
    return cluster.status_of("shop", namespace)["containerStatuses"][0]


def shop_pid(cluster):
    identity = shop_container(cluster)["containerID"].removeprefix("containerd://")
    return json.loads(cluster.node.crictl("inspect", identity))["info"]["pid"]


def status_of_work(cluster):
    return cluster.node.status_of(f"http://{cluster.status_of('shop')['podIP']}:8080/work")


def test_the_manifest_as_it_is(cluster):
    cluster.kubectl("apply", f"--filename={MANIFEST}")
    end, log = await_job(cluster)
    assert end == "Complete", log
    found = report(cluster)
    phases = {each["name"]: each for each in found["phases"]}
    assert found["passed"] and phases["database down"]["fired"]
    for name in ("database down", "shop killed"):
        assert phases[name]["probes"]["orders"]["failed"]
    assert phases["database down"]["probes"]["health"]["failed"] == 0
    assert "shop.go" in log and (results(cluster) / "report.html").exists()
    restarts = [shop_container(cluster, space)["restartCount"] for space in ("default", "other")]
    assert restarts == [1, 0]


def test_a_failed_experiment_fails_the_job_and_is_not_repeated(cluster):
    apply_with(cluster, phase("no folder", {"rule": "chdir:error=EIO"}, length="2s"))
    end, log = await_job(cluster)
    assert end == "Failed", log
    (pod,) = cluster.get("pods", "--namespace=sysfault")["items"]
    assert pod["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == 1, log
    probes = report(cluster)["phases"][0]["probes"]
    assert probes["work"]["failed"] and probes["script"]["ok"] and not probes["script"]["failed"]
    assert "shop.go" in log and status_of_work(cluster) == 200


@pytest.mark.parametrize(
    ("fault", "status"), [({"rule": "chdir:error=EIO"}, 500), ({"pause": True}, 0)]
)
def test_deleting_the_job_ends_its_faults(cluster, fault, status):
    assert status_of_work(cluster) == 200
    pid = shop_pid(cluster)
    apply_with(cluster, phase("long", fault, length="10m", may_fail=["work"]))
    wait_until(lambda: status_of_work(cluster) == status)
    cluster.kubectl("delete", "--cascade=foreground", *JOB)
    assert status_of_work(cluster) == 200
    assert shop_pid(cluster) == pid and not is_traced(pid)
    assert report(cluster)["aborted"]


def test_a_label_that_a_running_pod_gains_is_not_seen(cluster):
    """The runtime has the labels that the pod had at its start, as the manual says."""
    cluster.kubectl("label", "pod", "shop", "added=later")
    apply_with(cluster, phase("none"), target={"label": "added=later"})
    end, log = await_job(cluster)
    assert end == "Failed" and "no container that matches is known to crictl" in log
