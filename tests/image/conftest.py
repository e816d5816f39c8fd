"""Each test has a cache of its own, and no container runtime but those that it puts in `tools`."""

import os
import shutil

import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    directory = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("SYSFAULT_CACHE", str(directory))
    yield directory / f"images-{os.geteuid()}"
    shutil.rmtree(directory)


@pytest.fixture(autouse=True)
def tools(tmp_path_factory, monkeypatch):
    """sysfault adds the sbin directories to PATH. A Docker client there must reach no daemon."""
    directory = tmp_path_factory.mktemp("tools")
    for name in ("busybox", "ldd", "zstd"):
        (directory / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(directory))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{directory}/none.sock")
    return directory
