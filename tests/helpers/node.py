"""A Kubernetes node without Kubernetes: containerd with its CRI plugin, and crictl.

It has its own network, its own /run, /var/lib and /var/log, and its own subtree in each cgroup
hierarchy. Its standard paths, such as that of containerd's socket, are not this machine's.
"""

import json
import os
import secrets
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from harness import PATIENCE, wait_until
from helpers.attach import Child, remove_cgroup
from helpers.deploy import APP_IMAGE, app_image, crictl_program

SOCKET = "/run/containerd/containerd.sock"
GATEWAY = "10.88.7.1"
NETWORK = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "type": "bridge",
    "bridge": "pods",
    "ipam": {"type": "host-local", "subnet": "10.88.7.0/24", "rangeStart": "10.88.7.10"},
}
SET_UP = f"""
echo nameserver {GATEWAY} >"$0/resolv.conf"
mount --bind "$0/resolv.conf" /etc/resolv.conf
mount -t tmpfs none /run
mount --bind "$0/var" /var/lib
mount --bind "$0/log" /var/log
mount --make-rshared /
ip link set lo up
ip link add pods type bridge
ip address add {GATEWAY}/24 dev pods
ip link set pods up
echo ready
exec cat
"""
CONTAINERD = f"""version = 2
[plugins."io.containerd.internal.v1.opt"]
path = "/run/containerd/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{APP_IMAGE}"
disable_apparmor = true
restrict_oom_score_adj = true
cni = {{{{ bin_dir = "/usr/lib/cni", conf_dir = "{{}}" }}}}
"""


def hierarchies():
    rows = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    return {Path(row[1]) for row in rows if row[2] in ("cgroup", "cgroup2")}


def kill_members(cgroup):
    """Returns whether there were any."""
    pids = []
    for directory, _, _ in os.walk(cgroup):
        with suppress(OSError):
            pids += Path(directory, "cgroup.procs").read_text().split()
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)
    return bool(pids)


@contextmanager
def own_subtree():
    """Yields its path, as /proc/PID/cgroup shows it. All that runs in it is killed at the end."""
    name = f"sysfault-node-{secrets.token_hex(4)}"
    cgroups = [point / name for point in hierarchies()]
    try:
        for cgroup in cgroups:
            cgroup.mkdir()
        yield f"/{name}"
    finally:
        wait_until(lambda: not any([kill_members(cgroup) for cgroup in cgroups]))
        for cgroup in cgroups:
            remove_cgroup(cgroup)


class Node:
    def __init__(self, directory, stack):
        self.directory, self.stack = directory, stack
        for name in ("var", "log", "cni", "bin"):
            (directory / name).mkdir()
        for program in (crictl_program(), shutil.which("ctr")):
            (directory / "bin" / Path(program).name).symlink_to(program)
        self.cgroup = stack.enter_context(own_subtree())
        holder = Child(["unshare", "--net", "--mount", "sh", "-ec", SET_UP, directory])
        assert stack.enter_context(holder).stdout.readline() == "ready\n"
        self.enter = [shutil.which("nsenter"), f"--target={holder.pid}", "--net", "--mount"]
        self.env = os.environ | {"CONTAINER_RUNTIME_ENDPOINT": f"unix://{SOCKET}"}
        self.env["CONTAINERD_ADDRESS"] = SOCKET

    def inside(self):
        """Options for a process of sysfault, which then finds the node's runtime and no other."""
        env = self.env | {"PATH": str(self.directory / "bin")}
        return {"prefix": [*self.enter, f"--wdns={Path.cwd()}"], "env": env}

    def attempt(self, *argv, **options):
        options = {"capture_output": True, "text": True, "timeout": PATIENCE} | options
        return subprocess.run([*self.enter, *map(str, argv)], env=self.env, **options)

    def run(self, *argv, **options):
        result = self.attempt(*argv, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def start(self, *argv, ready):
        """Starts a daemon in the node's cgroup, and waits until the command `ready` succeeds."""
        log = self.directory / f"log/{Path(argv[0]).name}.log"
        point = next(point for point in sorted(hierarchies()) if point.name != "cpuset")
        cgroup = Path(f"{point}{self.cgroup}/daemons")
        cgroup.mkdir(exist_ok=True)
        join = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup]
        with log.open("w") as output:
            daemon = Child([*join, *self.enter, *argv], stdout=output, stderr=output)
        self.stack.enter_context(daemon)

        def is_ready():
            assert daemon.poll() is None, log.read_text()[-4000:]
            return self.attempt(*ready).returncode == 0

        wait_until(is_ready)

    def crictl(self, *args):
        return self.run(self.directory / "bin/crictl", f"--timeout={PATIENCE}s", *args)

    def status_of(self, url):
        """Or 0 if no reply comes."""
        curl = ["curl", "--noproxy", "*", "--max-time", 5, "-o", "/dev/null", "-w", "%{http_code}"]
        return int(self.attempt(*curl, url).stdout)

    def load(self, archive):
        self.run("ctr", "--namespace=k8s.io", "images", "import", archive)


@contextmanager
def own_node(directory):
    with ExitStack() as stack:
        node = Node(directory, stack)
        (directory / "cni/pods.conf").write_text(json.dumps(NETWORK))
        (directory / "containerd.toml").write_text(CONTAINERD.format(directory / "cni"))
        config = f"--config={directory}/containerd.toml"
        node.start("containerd", config, ready=[directory / "bin/crictl", "info"])
        node.load(app_image(directory))
        yield node
