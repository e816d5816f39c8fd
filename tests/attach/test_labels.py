"""Labels, Compose services and crash loops on real runtimes."""

import errno
import json
import os
import secrets
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import IN_GUEST, PATIENCE, call, refused, wait_until
from helpers.attach import CHDIR, RULE, Attached, needs_root, of_type
from helpers.conda import conda_prefix
from helpers.containers import (
    WAITING,
    own_containerd,
    own_docker,
    own_podman,
    packed_root,
    runtime_directory,
    targets,
)

pytestmark = [needs_root, pytest.mark.unsanitized, *[pytest.mark.full] * IN_GUEST]
EIO = str(-errno.EIO)


@pytest.fixture
def directory():
    with runtime_directory() as path:
        yield path


@pytest.fixture
def podman(directory):
    runtime = own_podman(directory)
    yield runtime
    runtime.remove_all()


def chdir_in(runtime, *names):
    """After a wait, since ptrace reaches a new process a moment after it enters the cgroup."""
    steps = [call("poll", 0, 0, 300), CHDIR]
    return [runtime("exec", name, "/workload", *steps).split()[-1] for name in names]


def write_compose_file(image, **more):
    command = [word.replace("$", "$$") for word in WAITING]
    service = {"image": image, "command": command, "network_mode": "none", **more}
    service["ulimits"] = {"nofile": 1024, "nproc": 1024}
    Path("compose.yml").write_text(json.dumps({"services": {"web": service, "db": service}}))


def check_labels(runtime):
    runtime.start("aa", WAITING, "-l", "app=shop", "-l", "tier=web site")
    runtime.start("bb", WAITING, "-l", "app=shop")
    runtime.start("cc", WAITING, "-l", "app=shopping", "-l", "note=x,app=shop\nd")
    env = runtime.environment()
    assert targets("--label", "app=shop", env=env) == ["aa", "bb"]
    assert targets("--label", "app", env=env) == ["aa", "bb", "cc"]
    assert targets("--label", "app=shop,tier=web site", env=env) == ["aa"]
    assert "no container" in refused("attach", "--dry-run", "--label=app=shopping,tier", env=env)
    with Attached("--label", "app=shop", *RULE, env=env) as attached:
        assert chdir_in(runtime, "aa", "bb", "cc") == [EIO, EIO, "0"]
        assert attached.stop()[-1]["fired"] == 2


def check_crash_loop(runtime, engine):
    def restarts():
        return int(runtime("inspect", "--format", "{{.RestartCount}}", "web"))

    runtime.start("web", ["/fragile"], "--restart=always")
    where = ["--container", "web", "--follow", "--engine", engine]
    with Attached(*where, *RULE, "-P", "/", command="trace", env=runtime.environment()) as trace:
        wait_until(lambda: trace.has_recorded("detached", 3))
        records = trace.stop()
    summary = records[-1]
    # Each fault has ended one life, and the life after the last goes on.
    wait_until(lambda: restarts() == summary["fired"])
    wait_until(lambda: runtime("inspect", "--format", "{{.State.Status}}", "web") == "running")
    assert summary["fired"] >= 3 and summary["fired"] - summary["restarts"] in (0, 1)
    assert summary["missed_instances"] == 0
    faults = of_type(records, "fault")
    assert len({fault["pid"] for fault in faults}) == summary["fired"]
    for fault in faults:
        assert "main" in [frame.get("function") for frame in fault["stack"]]


def test_a_crash_loop_under_podman(engine, podman):
    check_crash_loop(podman, engine)


@pytest.mark.full
def test_podmans_labels(podman):
    check_labels(podman)


@pytest.mark.full
def test_the_infra_container_of_a_podman_pod_is_not_selected(directory, podman, monkeypatch):
    Path("limits.conf").write_text('[containers]\ndefault_ulimits = ["nofile=1024", "nproc=1024"]')
    monkeypatch.setenv("CONTAINERS_CONF", str(Path("limits.conf").absolute()))
    command = f"ENTRYPOINT {json.dumps(WAITING)}"
    podman("import", "--change", command, packed_root(directory), "localhost/waiting")
    infra = ["--infra-image=localhost/waiting", "--network=none", "--name=shop"]
    podman("pod", "create", "--label=app=shop", *infra)
    try:
        podman("run", "-d", "--pod=shop", "--name=api", "-l", "app=shop", "localhost/waiting")
        assert len(podman("ps", "--quiet", "--filter=label=app=shop").split()) == 2
        assert targets("--label", "app=shop", env=podman.environment()) == ["api"]
    finally:
        podman("pod", "rm", "--force", "--time=0", "shop")


@pytest.mark.full
def test_services_of_podman_compose(directory, podman):
    podman("import", packed_root(directory), "localhost/waiting")
    write_compose_file("localhost/waiting")
    # Debian 12's podman-compose adds a bridge whatever the network_mode, so that is taken out.
    Path("no-bridge").write_text(
        '#!/bin/bash\n[ "$1" != network ] || exit 0\nwhile (($#)); do case $1 in\n'
        '--net | --network-alias) shift 2 ;; *) kept+=("$1"); shift ;; esac; done\n'
        f'exec {shlex.join(podman.argv)} "${{kept[@]}}"\n'
    )
    Path("no-bridge").chmod(0o755)
    for project in ("shop", "blog"):
        up = ["podman-compose", "--podman-path=./no-bridge", "-f", "compose.yml", "-p", project]
        subprocess.run([*up, "up", "-d"], check=True, timeout=PATIENCE)
    check_services(podman, podman.environment(), "{}_{}_1".format)


def check_services(runtime, env, name):
    assert targets("--service", "web", env=env) == [name("blog", "web"), name("shop", "web")]
    with Attached("--service", "shop/db", *RULE, env=env):
        names = [name("shop", "db"), name("shop", "web"), name("blog", "db")]
        assert chdir_in(runtime, *names) == [EIO, "0", "0"]


@pytest.mark.full
def test_dockers_labels_and_restarts(directory, engine):
    with own_containerd(directory) as ctr, own_docker(directory, ctr) as docker:
        check_labels(docker)
        check_crash_loop(docker, engine)


@pytest.mark.full
def test_services_of_docker_compose(directory):
    compose = next(conda_prefix("compose", "docker-compose").glob("**/docker-compose"))
    write_compose_file("image", pull_policy="never", security_opt=["apparmor=unconfined"])
    with own_containerd(directory) as ctr, own_docker(directory, ctr) as docker:
        settings = {"DOCKER_HOST": docker.argv[-1], "DOCKER_CONFIG": str(directory / "config")}
        for project in ("shop", "blog"):
            up = [compose, "-f", "compose.yml", "-p", project, "up", "-d"]
            subprocess.run(up, check=True, timeout=PATIENCE, env=os.environ | settings)
        check_services(docker, docker.environment(), "{}-{}-1".format)


@pytest.mark.full
def test_containerds_labels_and_new_tasks(directory):
    names = [f"{name}-{secrets.token_hex(4)}" for name in "abc"]
    with own_containerd(directory) as ctr:

        def start(name, label, *command):
            root = ["--rootfs", directory / "root"]
            ctr("run", "-d", "--null-io", "--label", label, *root, name, *command)

        env = ctr.environment()
        try:
            start(names[0], 'app=sh"op', *WAITING)
            start(names[1], "app=blog", *WAITING)
            assert targets("--label", "app", env=env) == names[:2]
            assert targets("--label", 'app=sh"op', env=env) == names[:1]
            with Attached("--label=app=blog", "--follow", *RULE, env=env) as attached:
                start(names[2], "app=blog", "/fragile")
                wait_until(lambda: attached.has_recorded("fault"))
                assert of_type(attached.stop(), "fault")[0]["instance"] == names[2]
        finally:
            for name in ctr("tasks", "list", "--quiet").split():
                ctr("tasks", "delete", "--force", name)
