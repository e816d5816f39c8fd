"""The programs of tests/trace/callers, built, and running in containers."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import PATIENCE, ROOT
from helpers.attach import Child

CALLERS = ROOT / "tests/trace/callers"
PYTHON = "/usr/bin/python3"
COMPILERS = {
    ".c": ["gcc", "-g", "-o", "program"],
    ".go": ["go", "build", "-o", "program"],
    ".rs": ["rustc", "-g", "-o", "program"],
    ".java": ["javac", "-J-XX:TieredStopAtLevel=1", "-d", "."],
}


def place(name, mark):
    """The file's name, and the number of its line that has the mark."""
    lines = (CALLERS / name).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if mark in line]
    return name, number


def place_of(fault):
    location = fault.get("location", {})
    return os.path.basename(location.get("file", "")), location.get("line")


def build(name, seen_as=None):
    """Builds it in ./app, and returns its command for a process that sees that as `seen_as`."""
    directory = Path("app").absolute()
    directory.mkdir(exist_ok=True)
    source = Path(shutil.copy(CALLERS / name, directory))
    home = Path(seen_as or directory)
    if source.suffix == ".py":
        return [PYTHON, home / name]
    compiler = COMPILERS[source.suffix]
    if not shutil.which(compiler[0]):
        pytest.skip(f"{compiler[0]} is not installed")
    environment = os.environ | {"CGO_ENABLED": "0"}
    subprocess.run([*compiler, name], cwd=directory, env=environment, check=True, timeout=PATIENCE)
    if source.suffix == ".java":
        return [
            os.path.realpath(shutil.which("java")),
            "-XX:-UsePerfData",
            "-cp",
            home,
            source.stem,
        ]
    return [home / "program"]


@contextmanager
def container(command, *volumes):
    """Yields its id, once it has printed a line. It has this machine's /usr, and ./app as /app."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        root = Path(name) / "root"
        root.mkdir()
        for link in ("bin", "lib", "lib64"):
            (root / link).symlink_to(f"usr/{link}")
        podman = [
            "podman",
            *[f"--{part}={name}/{part}.d" for part in ("root", "runroot", "tmpdir")],
        ]
        podman += ["--runtime=runc", "--cgroup-manager=cgroupfs", "--storage-driver=vfs"]
        podman += ["--events-backend=none"]
        label = f"test-{secrets.token_hex(4)}"
        options = ["--name", label, "--cidfile", f"{name}/id", "--network=host"]
        options += ["--ulimit", "nofile=1024:1024", "--ulimit", "nproc=1024:1024"]
        options += ["-v", "/usr:/usr:ro", "-v", f"{Path('app').absolute()}:/app"]
        options += [word for volume in volumes for word in ("-v", volume)]
        for settings in Path("/etc").glob("java*"):
            options += ["-v", f"{settings}:{settings}:ro"]
        with Child([*podman, "run", *options, "--rootfs", root, *command]) as process:
            try:
                assert process.stdout.readline()
                yield Path(name, "id").read_text()
            finally:
                subprocess.run([*podman, "rm", "-f", "-t", "0", label], capture_output=True)
