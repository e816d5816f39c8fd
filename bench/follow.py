"""How long a new instance of a container runs before --follow gives it a fault."""

import os
import secrets
import shlex
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import BUILD, SYSFAULT, figure, heading

RULE = ["-e", "inject=chdir:error=EIO"]
LIVES = 9
IDLE_SECONDS = 5
RUN_OPTIONS = "--network=none --ulimit nofile=1024:1024 --ulimit nproc=1024:1024".split()


def own_podman(directory: Path) -> dict[str, str]:
    """An environment whose only runtime is a Podman with a store of its own."""
    places = [f"--{place}={directory}/{place}.podman" for place in ("root", "runroot", "tmpdir")]
    settings = "--runtime=runc --cgroup-manager=cgroupfs --storage-driver=vfs --events-backend=none"
    script = directory / "bin/podman"
    script.parent.mkdir()
    path = shlex.quote(os.environ["PATH"])
    script.write_text(f'#!/bin/sh\nPATH={path} exec podman {shlex.join(places)} {settings} "$@"\n')
    script.chmod(0o755)
    return os.environ | {"PATH": str(script.parent)}


@contextmanager
def running(argv: list[str], env: dict[str, str]) -> Iterator[int]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(argv, env=env, stdout=quiet, stderr=quiet, process_group=0) as process:
        try:
            time.sleep(1)
            yield process.pid
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def lives(argv: list[str], env: dict[str, str], root: Path, name: str, same: bool) -> list[float]:
    """The milliseconds that the program itself has measured, from its main to its fault."""

    def podman(*args: str) -> str:
        done = subprocess.run(
            ["podman", *args], env=env, capture_output=True, text=True, timeout=60
        )
        return done.stderr

    times = []
    with running(argv, env):
        for life in range(LIVES + 1):
            if not (life and same):
                podman("rm", "--ignore", name)
                podman("create", "--name", name, *RUN_OPTIONS, "--rootfs", str(root), "/fragile")
            times.append(float(podman("start", "--attach", name).split()[0]))
    podman("rm", name)
    return times[1:]


def cpu_seconds(pid: int) -> float:
    """With its children."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    own = int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9
    return own + sum(cpu_seconds(int(child)) for child in children)


def main() -> None:
    name = f"bench-{secrets.token_hex(4)}"
    attach = [SYSFAULT, "attach", "--container", name, *RULE]
    follow = [*attach, "--follow"]
    cases = {
        "attach --follow, a restart": (follow, True),
        "attach --follow, a new container": (follow, False),
        "trace --follow, a restart": ([follow[0], "trace", *follow[2:]], True),
        "attach in a shell loop, a restart": (
            ["/bin/sh", "-c", 'while :; do "$@"; done', "sh", *attach],
            True,
        ),
    }
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        env, root = own_podman(Path(folder)), Path(folder, "files")
        root.mkdir()
        shutil.copy(BUILD / "tests/programs/fragile", root)
        heading("From the start of a Podman container's program to its first fault")
        for case, (argv, same) in cases.items():
            times = lives(argv, env, root, name, same)
            figure(f"{case}, median", statistics.median(times), "ms")
            figure(f"{case}, longest", max(times), "ms")
        with running(follow, env) as pid:
            before = cpu_seconds(pid)
            time.sleep(IDLE_SECONDS)
            share = (cpu_seconds(pid) - before) / IDLE_SECONDS
            figure("attach --follow, waiting", 100 * share, "% of a core")


if __name__ == "__main__":
    main()
