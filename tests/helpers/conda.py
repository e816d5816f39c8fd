"""Programs from conda-forge, for the tests of versions that Debian does not have."""

import fcntl
import hashlib
import shutil
import subprocess

import pytest
from compat.releases import cache_directory

CACHE = cache_directory() / "conda"
INSTALL_SECONDS = 1200


def conda_prefix(name, *packages):
    """The directory that holds `packages`, as in conda_prefix("python3.9", "python=3.9") / "bin".

    They are installed once, by the first test that asks for them.
    """
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    prefix = CACHE / f"{name}-{digest}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    if not shutil.which("micromamba"):
        pytest.skip(f"micromamba is needed to install {', '.join(packages)} from conda-forge")
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{prefix.name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            install(prefix, packages)
            complete.touch()
    return prefix


def install(prefix, packages):
    shutil.rmtree(prefix, ignore_errors=True)
    channel = ["--override-channels", "-c", "conda-forge"]
    result = subprocess.run(
        ["micromamba", "create", "-y", "-q", "-p", prefix, *channel, *packages],
        capture_output=True,
        text=True,
        timeout=INSTALL_SECONDS,
    )
    assert result.returncode == 0, result.stdout + result.stderr
