"""Redis and nginx in real containers, each beside a twin, on a read-only image with no shell."""

import errno
import re
import shutil
import socket
import subprocess
import tempfile
import threading
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import IN_GUEST, PATIENCE, WORKLOAD, call, refused, wait_until
from helpers.attach import (
    CHDIR,
    RULE,
    Attached,
    needs_root,
    of_type,
)
from helpers.containers import WAITING, own_containerd, own_docker, own_podman

NGINX_CONF = """daemon off; user root; pid /data/pid; error_log /data/error.log; events {}
http {
    access_log off; root /; server { listen unix:/data/socket; }
    client_body_temp_path /data; proxy_temp_path /data; fastcgi_temp_path /data;
    uwsgi_temp_path /data; scgi_temp_path /data;
}
"""
REDIS = "/redis-server --port 0 --unixsocket /data/socket --dir /data --appendonly yes".split()
SET = b"SET key value\r\n"
GET = b"GET /page HTTP/1.0\r\n\r\n"

# Starting one takes long under emulation.
pytestmark = [needs_root, pytest.mark.unsanitized, *[pytest.mark.full] * IN_GUEST]


def assemble(root):
    for program in (shutil.which("redis-server"), "/usr/sbin/nginx"):
        listing = subprocess.check_output(["ldd", program], text=True)
        for library in re.findall(r"(/\S+) \(0x", listing):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
        shutil.copy(program, root)
    shutil.copy(WORKLOAD, root)
    (root / "etc").mkdir()
    (root / "etc/passwd").write_text("root:x:0:0::/:/\n")
    (root / "etc/group").write_text("root:x:0:\n")
    (root / "nginx.conf").write_text(NGINX_CONF)
    (root / "page").write_text("page\n")


@pytest.fixture(scope="module")
def directory():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        (Path(name) / "root").mkdir()
        assemble(Path(name) / "root")
        yield Path(name)


@pytest.fixture
def podman(directory):
    return own_podman(directory)


def request(address, message):
    """The first line of the reply."""
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(PATIENCE)
        try:
            client.connect(str(address))
            client.sendall(message)
            return client.recv(200).split(b"\r")[0].decode()
        except ConnectionError:
            return "no reply"


@contextmanager
def load(address, message):
    """Sends the request over and over, and counts each kind of reply."""
    replies, over = Counter(), threading.Event()

    def keep_asking():
        while not over.wait(0.05 if IN_GUEST else 0.002):
            replies[request(address, message)] += 1

    thread = threading.Thread(target=keep_asking)
    thread.start()
    try:
        yield replies
    finally:
        over.set()
        thread.join()


def test_redis_runs_out_of_disk_and_recovers(engine, podman):
    rule = ["-e", "inject=write:error=ENOSPC", "-P", "/data/appendonlydir", "--recovery", PATIENCE]
    with podman.container(REDIS) as (name, address), podman.container(REDIS) as (_, twin_address):
        wait_until(lambda: request(address, SET) == request(twin_address, SET) == "+OK")
        where = ["--container", name, "--engine", engine]
        with (
            load(address, SET) as replies,
            load(twin_address, SET) as twin_replies,
            Attached(*where, *rule, command="trace", env=podman.environment()) as trace,
        ):
            wait_until(lambda: any("No space left" in reply for reply in list(replies)))
            records = trace.stop()
        wait_until(lambda: request(address, SET) == "+OK")
    assert set(twin_replies) == {"+OK"}
    fault = of_type(records, "fault")[0]
    assert fault["path"].startswith("/data/appendonlydir/") and fault["ns_pid"] == 1
    assert "flushAppendOnlyFile" in [frame.get("function") for frame in fault["stack"]]
    assert "No space left on device" in of_type(records, "aftermath")[0]["log"]
    assert of_type(records, "recovery")[0]["state"] == "recovered"
    assert records[-1]["recorder"] == "ebpf"


def test_nginx_cannot_open_a_page_and_recovers(engine, podman):
    command, fine = ["/nginx", "-c", "/nginx.conf"], "HTTP/1.1 200 OK"
    rules = ["-e", "inject=openat,chdir:error=EIO", "-P", "/page", "-P", "/etc/nowhere"]
    with podman.container(command) as (name, address), podman.container(command) as (_, twin):
        wait_until(lambda: request(address, GET) == request(twin, GET) == fine)
        env = podman.environment()
        with (
            load(address, GET) as replies,
            load(twin, GET) as twin_replies,
            Attached("--container", name, "--engine", engine, *rules, env=env) as attached,
        ):
            wait_until(lambda: replies["HTTP/1.1 500 Internal Server Error"] > 10)
            steps = [call("chdir", "s=/etc"), call("chdir", "s=nowhere")]
            assert podman("exec", name, "/workload", *steps).split() == ["0", str(-errno.EIO)]
            summary = attached.stop()[-1]
        assert request(address, GET) == fine
        assert replies.total() - replies[fine] == summary["fired"] - 1
        assert set(twin_replies) == {fine}

        pid = podman("inspect", "--format", "{{.State.Pid}}", name)
        with Attached("--pid", pid, "--engine", engine, "-e", "fault=write,chdir") as attached:
            # runc's own writes, as it sets the command up, are spared.
            assert podman("exec", name, "/workload", CHDIR) == str(-errno.ENOSYS)
            podman("kill", name)
            assert attached.finish()[-1]["ended"] == "exited"
        assert "not running" in refused("attach", "--container", name, *RULE, env=env)


@pytest.mark.guest
@pytest.mark.full
def test_docker_and_containerd_give_their_names(directory, engine):
    def check(runtime, name, *command):
        where = ["--container", name, "--engine", engine]
        with Attached(*where, *RULE, env=runtime.environment()) as attached:
            assert runtime(*command, name, "/workload", CHDIR) == str(-errno.EIO)
            assert attached.stop()[-1]["fired"] == 1

    with own_containerd(directory) as ctr, own_docker(directory, ctr) as docker:
        docker.start("web", WAITING)
        check(docker, "web", "exec")
        docker("rm", "-f", "web")
        ctr("run", "-d", "--null-io", "--rootfs", directory / "root", "cache", *WAITING)
        check(ctr, "cache", "tasks", "exec", "--exec-id=one")
        ctr("tasks", "delete", "--force", "cache")
