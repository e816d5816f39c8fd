"""The releases whose files every later version must accept, and building them from git history."""

import fcntl
import os
import platform
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import PATIENCE, ROOT

HERE = Path(__file__).resolve().parent
# The recorded databases hold hashes of these files: add new ones, and never edit one.
INPUTS = HERE / "inputs"


@dataclass(frozen=True)
class Release:
    commit: str
    recorded: Path  # by tools/compat_fixtures.py


RELEASES = {
    "v1": Release("96744c9274748eb642cc205b957012a883d8e483", HERE / "v1"),
}


def cache_directory():
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sysfault")
    return Path(os.environ.get("SYSFAULT_CACHE") or default)


def git(*args):
    return subprocess.run(["git", "-C", ROOT, *args], capture_output=True, timeout=PATIENCE)


def starts(binary):
    """One that was built before an upgrade of the machine may lack its libraries."""
    argv = [binary, "--version"]
    return binary.exists() and subprocess.run(argv, capture_output=True).returncode == 0


def build(commit, destination):
    # An outer make's flags and variables are not meant for this build.
    outer = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "SANITIZE"}
    env = {name: value for name, value in os.environ.items() if name not in outer}
    archive = git("archive", commit)
    assert archive.returncode == 0, archive.stderr
    with tempfile.TemporaryDirectory(prefix="build.", dir=destination.parent) as source:
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        # A later compiler may warn of more, and the release cannot be changed.
        argv = ["make", "-C", source, f"-j{os.cpu_count()}", "CFLAGS=-O0", "WARNINGS=-w"]
        made = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=10 * PATIENCE)
        assert made.returncode == 0, made.stderr
        shutil.copytree(Path(source, "targets"), destination / "targets", dirs_exist_ok=True)
        os.replace(Path(source, "build/sysfault"), destination / "sysfault")


def built(release):
    """A directory with the release's `sysfault` and `targets`, which is made on first use."""
    commit = release.commit
    if not shutil.which("git") or git("cat-file", "-e", f"{commit}^{{commit}}").returncode != 0:
        pytest.skip(f"git does not find the release {commit[:7]} in this checkout's history")
    directory = cache_directory() / f"release-{commit[:12]}-{platform.machine()}"
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not starts(directory / "sysfault"):
            build(commit, directory)
    return directory
