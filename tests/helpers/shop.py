"""Five Podman containers on a bridge of their own: nginx, an app, two Redis servers and DNS."""

import os
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import PATIENCE, ROOT, wait_until
from helpers.attach import Child, only_programs

NET = "10.89.0"
HOSTS = {"front": 2, "app": 3, "db": 4, "cache": 5, "dns": 6}
REDIS = ["redis-server", "--dir", "/data", "--protected-mode", "no", "--save", ""]
NAMES = [f"--host-record={name}.shop.test,{NET}.{HOSTS[name]}" for name in ("db", "cache")]
DNS = ["dnsmasq", "-d", "-uroot", "-C", "/dev/null", "-R", "-h", "--local=/test/", *NAMES]
COMMANDS = {
    "dns": [*DNS, f"--host-record=carrier.shop.test,{NET}.9"],
    "db": [*REDIS, "--appendonly", "yes"],
    "cache": REDIS,
    "front": ["nginx", "-e", "/data/error.log", "-c", "/app/nginx.conf"],
    "app": ["python3", "-SB", "/app/app.py"],
}


def run(*argv):
    result = subprocess.run(list(map(str, argv)), capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def make_root(root):
    """The machine's /usr is mounted on it, so it needs little."""
    for name in ("usr", "etc", "app", "data"):
        (root / name).mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    (root / "etc/passwd").write_text("root:x:0:0::/:/\n")
    (root / "etc/group").write_text("root:x:0:\n")
    shutil.copytree(ROOT / "tests/experiment/shop", root / "app", dirs_exist_ok=True)


class Shop:
    def __init__(self, directory, stack):
        self.directory, self.stack = directory, stack
        places = [f"--{place}={directory}/{place}" for place in ("root", "runroot", "tmpdir")]
        settings = "--runtime=runc --cgroup-manager=cgroupfs --storage-driver=vfs"
        self.podman = ["podman", *places, *settings.split(), "--events-backend=none"]
        self.outside = ["nsenter", f"--net=/proc/{self.new_network()}/ns/net"]
        self.ip(self.outside, "link add shop type bridge", f"addr add {NET}.1/24 dev shop")
        self.ip(self.outside, "link set shop up")
        self.networks = {name: self.connect(name) for name in HOSTS}
        make_root(directory / "rootfs")
        (directory / "resolv.conf").write_text(
            f"nameserver {NET}.{HOSTS['dns']}\noptions timeout:1 attempts:1\n"
        )

    def new_network(self):
        holder = self.stack.enter_context(Child(["unshare", "--net", "cat"]))
        holder.prompt()
        holder.stdout.readline()
        return holder.pid

    def ip(self, inside, *commands):
        subprocess.run([*inside, "ip", "-b", "-"], input="\n".join(commands).encode(), check=True)

    def connect(self, name):
        pid = self.new_network()
        pair = f"link add {name} type veth peer name eth0 netns {pid}"
        self.ip(self.outside, pair, f"link set {name} master shop up")
        own = [f"addr add {NET}.{HOSTS[name]}/24 dev eth0", "link set eth0 up", "link set lo up"]
        self.ip(["nsenter", f"--net=/proc/{pid}/ns/net"], *own)
        return f"/proc/{pid}/ns/net"

    def start(self, name, *options):
        data = self.directory / name
        data.mkdir(exist_ok=True)
        mounts = ["/usr:/usr:ro", f"{data}:/data", f"{self.directory}/resolv.conf:/etc/resolv.conf"]
        run(
            *[*self.podman, "run", "-d", f"--name=shop-{name}", f"--label=shop={name}", *options],
            *[f"--network=ns:{self.networks[name]}", *(f"--volume={each}" for each in mounts)],
            *["--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024", "--no-hosts"],
            *["--env=PATH=/usr/sbin:/usr/bin", "--rootfs", self.directory / "rootfs"],
            *COMMANDS[name],
        )

    def remove(self, *names):
        run(*self.podman, "rm", "--force", "--time=0", "--ignore", *[f"shop-{n}" for n in names])

    @contextmanager
    def app(self, *options):
        try:
            self.start("app", "--restart=always", *options)
            for route in ("catalogue", "shipping", "orders"):
                wait_until(lambda route=route: self.answers(route))
            yield
        finally:
            self.remove("app")

    def answers(self, route):
        url = f"http://{NET}.{HOSTS['front']}/{route}"
        argv = [*self.outside, "curl", "--noproxy", "*", "--fail", "--max-time", "10", url]
        return subprocess.run(argv, capture_output=True).returncode == 0

    def environment(self):
        """One in which sysfault finds only this Podman."""
        path = shlex.quote(os.environ["PATH"])
        return only_programs(podman=f'PATH={path} exec {shlex.join(self.podman)} "$@"')

    def prefix(self):
        return [shutil.which("nsenter"), *self.outside[1:]]


@contextmanager
def shop(directory: Path):
    """All but the app are running."""
    with ExitStack() as stack:
        running = Shop(directory, stack)
        stack.callback(running.remove, *HOSTS)
        for name in ("dns", "db", "cache", "front"):
            running.start(name)
        yield running
