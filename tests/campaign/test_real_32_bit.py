"""The distribution's i386 programs, beside its 64-bit builds of the same versions."""

import shutil
import subprocess
from pathlib import Path

import pytest
from helpers.campaign import campaign

pytestmark = [pytest.mark.x86, pytest.mark.full]
PACKAGES = ["coreutils", "gzip", "sed", "bash", "dash", "sqlite3", "python3-minimal"]
KINDS = "--kinds=call,condition,kill,power_cut"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The packages are only unpacked. The machine's own package database is not touched."""
    root, state = tmp_path_factory.mktemp("i386"), tmp_path_factory.mktemp("apt")
    for directory in "lists/partial", "archives/partial":
        (state / directory).mkdir(parents=True)
    (state / "status").touch()
    settings = ["APT::Architecture=i386", "APT::Architectures=i386", "Debug::NoLocking=true"]
    settings += [f"Dir::State={state}", f"Dir::State::status={state}/status", f"Dir::Cache={state}"]
    apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
    subprocess.run([*apt, "update"], check=True)
    download = ["install", "-y", "--download-only", "--no-install-recommends"]
    subprocess.run([*apt, *download, *PACKAGES], check=True)
    for package in (state / "archives").glob("*.deb"):
        if not package.name.startswith("libc6_"):
            subprocess.run(["dpkg-deb", "-x", package, root], check=True)
    return root


@pytest.fixture
def narrow(root, monkeypatch):
    """Finds a program's i386 build."""
    libraries = [f"{root}/{prefix}lib/i386-linux-gnu" for prefix in ("", "usr/")]
    monkeypatch.setenv("LD_LIBRARY_PATH", ":".join(libraries))
    return lambda name: shutil.which(name, path=f"{root}/bin:{root}/usr/bin")


def summary(done):
    """Compiled code has no lines here, and its offsets differ."""
    return sorted(
        (found["verdict"], found["fault_kind"], (found.get("location") or {}).get("line", 0))
        for found in done.findings
    )


@pytest.mark.parametrize(
    "command",
    [
        "sort -o entries entries",
        "gzip entries",
        "sed -i s/1/2/ entries",
        "sqlite3 db vacuum .databases",
        "bash copy.sh",
        "dash copy.sh",
    ],
    ids=lambda command: command.split()[0],
)
def test_both_builds_give_the_same_findings(narrow, command, tmp_path_factory):
    name, *args = command.split()
    Path("entries").write_text("".join(f"entry {i}\n" for i in range(50)))
    Path("copy.sh").write_text("save() {\n  cat entries > copy\n}\nsave\necho done\n")
    found = [
        summary(campaign(KINDS, "--", program, *args, directory=tmp_path_factory.mktemp("out")))
        for program in (shutil.which(name, path="/usr/bin:/bin"), narrow(name))
    ]
    assert found[0] == found[1] != []


def test_an_interpreter_whose_frames_cannot_be_read_is_named(narrow):
    done = campaign("--kinds=kill", "--", narrow("python3"), "-Sc", "open('new', 'w')")
    assert any("is a 32-bit interpreter" in note for note in done.report["not_covered"])
