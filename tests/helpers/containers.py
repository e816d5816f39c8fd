"""Container runtimes with stores and sockets of their own, so that they see no other container."""

import os
import secrets
import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import PATIENCE, PROGRAMS, WORKLOAD, call, sysfault, wait_until
from helpers.attach import Child, only_programs

LIMITS = ["--ulimit", "nofile=1024:1024", "--ulimit", "nproc=1024:1024"]
WAITING = ["/workload", "pipe", call("read", "$-1", "buffer", 1)]


class Runtime:
    def __init__(self, directory, argv, image=(), options=()):
        self.directory, self.argv, self.image = directory, [str(word) for word in argv], image
        self.options = ["--network=none", *LIMITS, *options]

    def __call__(self, *args, timeout=PATIENCE):
        result = subprocess.run(
            [*self.argv, *map(str, args)], capture_output=True, text=True, timeout=timeout
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def script(self):
        """It also notes each use in the file `queries`."""
        path, log = shlex.quote(os.environ["PATH"]), shlex.quote(str(Path("queries").absolute()))
        return f'echo "$*" >>{log}; PATH={path} exec {shlex.join(self.argv)} "$@"'

    def environment(self):
        return only_programs(**{Path(self.argv[0]).name: self.script()})

    def start(self, name, command, *options):
        return self("run", "-d", "--name", name, *self.options, *options, *self.image, *command)

    def remove_all(self):
        """A container that is restarting may escape the first attempt."""
        for _ in range(10):
            if not (ids := self("ps", "--all", "--quiet").split()):
                return
            at_once = ["--time=0"] * (self.argv[0] == "podman")
            subprocess.run([*self.argv, "rm", "-f", *at_once, *ids], capture_output=True)

    @contextmanager
    def container(self, command):
        name = f"test-{secrets.token_hex(4)}"
        data = self.directory / name
        data.mkdir()
        self.start(name, command, "--read-only", "-v", f"{data}:/data")
        try:
            wait_until((data / "socket").exists)
            yield name, data / "socket"
        finally:
            subprocess.run([*self.argv, "kill", name], capture_output=True)
            self("rm", "-f", name)


@contextmanager
def runtime_directory():
    """Its path is short enough for sockets, and its folder `root` holds two static programs."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        (Path(name) / "root").mkdir()
        for program in (WORKLOAD, PROGRAMS / "fragile"):
            shutil.copy(program, Path(name) / "root")
        yield Path(name)


def packed_root(directory):
    archive = directory / "root.tar"
    subprocess.run(["tar", "-C", directory / "root", "-cf", archive, "."], check=True)
    return archive


def own_podman(directory):
    places = [f"--{place}={directory}/{place}.podman" for place in ("root", "runroot", "tmpdir")]
    places.append(f"--network-config-dir={directory}/networks")
    settings = "--runtime=runc --cgroup-manager=cgroupfs --storage-driver=vfs --events-backend=none"
    return Runtime(
        directory, ["podman", *places, *settings.split()], ["--rootfs", directory / "root"]
    )


@contextmanager
def daemon(argv, client, **options):
    """Starts the daemon, waits until the client gets an answer, and keeps it running."""
    with Child(argv, **options) as server:
        try:
            wait_until(
                lambda: (
                    server.poll() is not None
                    or subprocess.run(client, capture_output=True).returncode == 0
                )
            )
            yield
        finally:
            server.terminate()
            server.wait(PATIENCE)


@contextmanager
def own_containerd(directory, settings='disabled_plugins = ["io.containerd.grpc.v1.cri"]\n'):
    """Yields its ctr."""
    address, config = directory / "containerd.sock", directory / "containerd.toml"
    ctr = Runtime(directory, ["ctr", "--address", address])
    config.write_text(
        f'version = 2\nroot = "{directory}/ctr.root"\nstate = "{directory}/ctr.state"\n{settings}'
        f'[plugins."io.containerd.internal.v1.opt"]\npath = "{directory}/ctr.opt"\n'
    )
    with daemon(["containerd", "--address", address, "--config", config], [*ctr.argv, "version"]):
        yield ctr


@contextmanager
def own_docker(directory, ctr):
    """Its containerd is started apart, since dockerd gives one of its own only 15 s."""
    host = f"unix://{directory}/docker.sock"
    # Debian's kernels have AppArmor, and Docker's own profile would need its parser.
    options = ["--security-opt=apparmor=unconfined"]
    docker = Runtime(directory, ["docker", "-H", host], ["image"], options)
    dockerd = ["dockerd", "-H", host, f"--containerd={ctr.argv[-1]}", f"--pidfile={directory}/pid"]
    dockerd += [f"--{place}-root={directory}/{place}" for place in ("data", "exec")]
    dockerd += "--storage-driver=vfs --bridge=none --iptables=false --ip-forward=false".split()
    dockerd += ["--exec-opt", "native.cgroupdriver=cgroupfs"]
    with daemon(dockerd, [*docker.argv, "ps"]):
        docker("import", packed_root(directory), "image")
        try:
            yield docker
        finally:
            docker.remove_all()


def targets(*where, env):
    """The names of the containers that a dry run lists."""
    result = sysfault("attach", "--dry-run", *where, env=env)
    assert result.returncode == 0, result.stderr
    return [line.split()[2] for line in result.stdout.splitlines() if line.startswith("target")]
