"""From a name to a cgroup. The runtimes are scripts here; the cgroups and processes are real."""

import json
import secrets

import pytest
from harness import refused, sysfault
from helpers.attach import Puppet, only_programs, within

ID = secrets.token_hex(32)
TWIN = ID[:8] + secrets.token_hex(28)


def found(*where, **programs):
    result = sysfault("attach", "--dry-run", *where, env=only_programs(**programs))
    assert result.returncode == 0, result.stderr
    return [int(line.split()[1]) for line in result.stdout.splitlines() if line[:7] == "process"]


@pytest.mark.parametrize(
    "layout",
    [
        "docker/{}",
        "system.slice/docker-{}.scope",
        "libpod_parent/libpod-{}",
        "machine.slice/libpod-{}.scope/container/init.scope",
        "kubepods/burstable/pod1/{}",
        "kubepods.slice/kubepods-pod1.slice/cri-containerd-{}.scope",
        "system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:{}",
        "kubepods.slice/crio-{}.scope",
    ],
)
def test_each_drivers_layout_is_read_from_the_process(cgroup, layout):
    with (
        Puppet(prefix=within(cgroup / f"crio-conmon-{ID}.scope")),
        Puppet(prefix=within(cgroup / layout.format(ID))) as puppet,
        Puppet(prefix=within(cgroup / layout.format(TWIN))),
    ):
        assert found("--container", ID) == found("--container", ID[:20]) == [puppet.pid]


def test_each_runtime_gives_names(cgroup):
    def entry(identity):
        labels = {"io.kubernetes.pod.name": "shop"}
        return {"id": identity, "metadata": {"name": "api"}, "labels": labels}

    pods = json.dumps({"containers": [entry(TWIN), entry(ID)]})
    with (
        Puppet(prefix=within(cgroup / ID)) as puppet,
        Puppet(prefix=within(cgroup / "elsewhere/cache")),
        Puppet(prefix=within(cgroup / "default/cache")) as task,
    ):
        programs = {
            "docker": f"echo {ID} web,alias",
            "nerdctl": "echo no daemon >&2; exit 1",
            "crictl": f"echo '{pods}'",
            "ctr": f"echo TASK PID STATUS; echo cache {task.pid} RUNNING",
        }
        for name in ("web", "alias", "api", "shop/api"):
            assert found("--container", name, **programs) == [puppet.pid]
        assert found("--container", "cache", **programs) == [task.pid]


def test_an_unknown_ambiguous_or_stopped_container_is_refused(cgroup):
    env = only_programs(
        docker=f"echo {ID} web; echo {TWIN} stopped", podman="echo permission denied >&2; exit 1"
    )
    with Puppet(prefix=within(cgroup / ID)):
        for name, causes in {
            "wbe": ["known to docker", "podman: permission denied", "did you mean web?"],
            "we": ["no such container"],
            ID[:8]: ["ambiguous", f"web ({ID[:12]})", "stopped"],
            "stopped": ["not running"],
        }.items():
            message = refused("attach", "--dry-run", "--container", name, env=env)
            assert all(cause in message for cause in causes), message


def test_a_unit_is_found_by_its_name_or_an_alias(cgroup):
    name = f"test-{ID[:8]}"
    with Puppet(prefix=within(cgroup / f"system.slice/{name}.service/worker")) as puppet:
        assert found("--unit", name) == found("--unit", f"{name}.service") == [puppet.pid]
        assert found("--unit", f"{name}-alias", systemctl=f"echo {name}.service") == [puppet.pid]
        env = only_programs(systemctl="exit 1")
        assert f"mean {name}.service?" in refused(
            "attach", "--dry-run", "--unit", f"{name}x", env=env
        )
        with Puppet(prefix=within(cgroup / f"user@1.service/{name}.service")):
            assert "ambiguous" in refused("attach", "--dry-run", "--unit", name, env=env)
