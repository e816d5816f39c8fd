"""Builds the image of deploy/Containerfile, and the programs and images that test pods need."""

import fcntl
import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

from compat.releases import cache_directory
from harness import ROOT
from helpers.conda import conda_prefix
from helpers.containers import LIMITS, own_podman, packed_root

RECIPE = ROOT / "deploy/Containerfile"
CACHE = cache_directory() / "deploy"
BUILD_SECONDS = 3600
APP_IMAGE = "localhost/shop:latest"


def default_of(argument):
    return re.search(rf"^ARG {argument}=(.*)$", RECIPE.read_text(), re.MULTILINE)[1]


def go_root():
    """Of the version that the recipe names. Debian 12's is too old for crictl."""
    version = default_of("GO_BASE").rpartition(":")[2]
    return conda_prefix(f"go{version}", f"go-nocgo={version}") / "go"


def go(*args, **settings):
    settings |= {"CGO_ENABLED": "0", "GOROOT": str(go_root()), "GOPATH": str(CACHE / "go")}
    env = os.environ | settings | {"GOCACHE": str(CACHE / "go/cache")}
    subprocess.run([go_root() / "bin/go", *args], env=env, check=True, timeout=BUILD_SECONDS)


@contextmanager
def locked(name):
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def crictl_program():
    version = default_of("CRICTL_VERSION")
    program = CACHE / f"crictl-{version}/crictl"
    with locked("crictl"):
        if not program.exists():
            module = f"sigs.k8s.io/cri-tools/cmd/crictl@{version}"
            go("install", "-trimpath", module, GOBIN=str(program.parent))
    return program


def debian_root():
    """A minimal Debian of the recipe's release."""
    suite = {"13-slim": "trixie"}[default_of("BASE").rpartition(":")[2]]
    root, archive = CACHE / suite, CACHE / f"{suite}.tar"
    with locked(suite):
        if not archive.exists():
            bootstrap = ["debootstrap", "--variant=minbase", suite, root]
            subprocess.run(["rm", "-rf", "--one-file-system", root], check=True)
            subprocess.run(["unshare", "--mount", *bootstrap], check=True, timeout=BUILD_SECONDS)
            shutil.rmtree(root / "var/cache/apt/archives")
            subprocess.run(["tar", "-C", root, "-cf", f"{root}.part", "."], check=True)
            os.rename(f"{root}.part", archive)
            shutil.rmtree(root)
    return archive


def app_image(directory):
    """An archive of APP_IMAGE, which holds shop.go and the programs of `runtime_directory`."""
    podman, archive = own_podman(directory), directory / "app.tar"
    go("build", "-o", directory / "root/shop", ROOT / "tests/kubernetes/shop.go")
    command = f"ENTRYPOINT {json.dumps(['/shop', 'idle'])}"
    podman("import", "--change", command, packed_root(directory), APP_IMAGE)
    podman("save", "--output", archive, APP_IMAGE)
    return archive


def sysfault_image(directory):
    """An archive of localhost/sysfault. The bases are made here, so no registry is needed."""
    podman, archive = own_podman(directory), directory / "sysfault.tar"
    base, path = "localhost/base", "ENV PATH=/usr/local/go/bin:/usr/local/bin:/usr/sbin:/usr/bin"
    podman("import", "--change", path, debian_root(), base, timeout=BUILD_SECONDS)
    crictl_program()  # fills Go's caches, which the build shares
    mounts = [f"{go_root()}:/usr/local/go:ro", f"{CACHE}/go:/go"]
    settings = ["GOPATH=/go", "GOCACHE=/go/cache", "GOPROXY=file:///go/pkg/mod/cache/download"]
    (directory / "go-base").mkdir()
    (directory / "go-base/Containerfile").write_text(f"FROM {base}\nENV {' '.join(settings)}\n")
    build = ["build", "--pull=never", "--layers=false", "--network=host", *LIMITS]
    podman(*build, "--tag=localhost/go-base", directory / "go-base", timeout=BUILD_SECONDS)
    podman(
        *[*build, "--tag=localhost/sysfault", *(f"--volume={mount}" for mount in mounts)],
        *[f"--build-arg=BASE={base}", "--build-arg=GO_BASE=localhost/go-base"],
        *["--file", RECIPE, ROOT],
        timeout=BUILD_SECONDS,
    )
    podman("save", "--output", archive, "localhost/sysfault", timeout=BUILD_SECONDS)
    podman("rmi", "--all", "--force", timeout=BUILD_SECONDS)
    return archive
