"""The model of a power cut, against what real file systems leave when their power is cut."""

import functools
import hashlib
import json
import os
import re
import signal
import struct
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
from harness import PATIENCE, Runner, sysfault, wait_until
from helpers.campaign import campaign
from helpers.power_cut import FILE_SYSTEMS, TOOL_PATH, cut_power, why_unavailable

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]

ENVIRONMENT = {
    "PATH": TOOL_PATH,
    "LC_ALL": "C",
    "HOME": "/nonexistent",
    "GIT_CONFIG_NOSYSTEM": "1",
    **{
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "A"), ("EMAIL", "a@example.org"), ("DATE", "1700000000 +0000"))
    },
}
AFTER_EXIT = None  # a moment is this, or a trial's rule, which names a call


@dataclass(frozen=True)
class Workload:
    command: tuple
    # Several pages, which end in the middle of one. gzip keeps the time in its output.
    setup: str = "seq 5000 >f; touch -d @1700000000 f"
    verdicts: str = ""  # of its findings that name a file system
    mapped: str = ""  # a file that it writes through mmap, whose content the model leaves alone


def moment_of(trial):
    return trial["rule"] if trial["rule"].startswith("inject=") else AFTER_EXIT


def script(text):
    return ("sh", "-ec", text)


def sqlite(pragmas, verdicts="", journal="DELETE", mapped=""):
    return Workload(
        ("sqlite3", "db", f"{pragmas} INSERT INTO t VALUES (hex(zeroblob(3000)))"),
        f"sqlite3 db 'PRAGMA journal_mode={journal}; CREATE TABLE t(x); INSERT INTO t VALUES (1)'",
        verdicts,
        mapped,
    )


BOTH = "data_loss not_durable"
WORKLOADS = {
    "gzip": Workload(("gzip", "f"), verdicts=BOTH),
    "gzip-synchronous": Workload(("gzip", "--synchronous", "f"), verdicts="not_durable"),
    "xz": Workload(("xz", "-0", "f"), verdicts=BOTH),
    "sed": Workload(("sed", "-i", "s/1/one/", "f"), verdicts=BOTH),
    "sort": Workload(("sort", "-o", "f", "f"), verdicts=BOTH),
    "git-commit": Workload(
        ("git", "-c", "maintenance.auto=false", "commit", "-qam", "second"),
        "git init -q --template= -b main; seq 5000 >f; git add f; git commit -qm first; seq 9 >>f",
        BOTH,
    ),
    "sqlite-delete": sqlite("", "not_durable"),
    "sqlite-extra": sqlite("PRAGMA synchronous=EXTRA;"),
    "sqlite-wal": sqlite("", journal="WAL", mapped="db-shm"),
    "append": Workload(script("seq 3000 >>f"), verdicts="not_durable"),
    "append-fsync": Workload(script("seq 3000 >>f; sync f")),
    "append-truncate": Workload(
        script("seq 3000 >>f; truncate -s +5000 f"), verdicts="not_durable"
    ),
    "rename-to-new-name": Workload(script("tac f >tmp; mv tmp g; rm f"), verdicts=BOTH),
    "fsync-rename": Workload(script("tac f >tmp; sync tmp; mv tmp f"), verdicts="not_durable"),
    "fsync-rename-fsync": Workload(script("tac f >tmp; sync tmp; mv tmp f; sync .")),
    "create-fsync": Workload(script("tac f >g; sync g")),
    "fsync-after-mkdir": Workload(script("mkdir a; seq 9 >g; sync g")),
    "link-unlink": Workload(script("ln f g; rm f"), verdicts="not_durable"),
    "overwrite": Workload(
        ("dd", "if=f", "of=f", "bs=5000", "skip=3", "seek=1", "count=1", "conv=notrunc"),
        verdicts="not_durable",
    ),
    "o-sync": Workload(("dd", "if=f", "of=g", "bs=9000", "oflag=sync", "status=none")),
    "cp-unlink": Workload(script("cp f g; rm f"), verdicts=BOTH),
    "copy-range-unlink": Workload(
        script("sort -o a f; sync a; xfs_io -f -c 'copy_range a' g; rm f a"), verdicts=BOTH
    ),
    "copy-range-among-writes": Workload(
        script("seq 5001 >a; sync a; seq 8 >b; seq 9 >c; xfs_io -f -c 'copy_range a' g"),
        verdicts="not_durable",
    ),
    "folders": Workload(
        script("mkdir a; tac f >a/g; sync a/g; mkdir a/b; ln -s ../g a/b/link; tac f >a/b/h"),
        verdicts="not_durable",
    ),
    "two-processes": Workload(
        script("exec 3>>f; seq 2000 >&3; sync f; seq 3000 >&3"), verdicts="not_durable"
    ),
}

# The model keeps names in order, and btrfs syncs a file without the names that were made before it.
# These workloads each leave this many states there that the model does not build.
OUT_OF_ORDER_ON_BTRFS = {"sqlite-wal": 1, "fsync-after-mkdir": 1}


def mask(content, start, end):
    """Hides random bytes, but not that they are missing or zeroed."""
    if any(content[start:end]):
        content[start:end] = b"?" * len(content[start:end])


def mask_journal(content):
    """SQLite's nonce, and the checksum after each page."""
    mask(content, 12, 16)
    if any(content[20:28]):
        sector, page = struct.unpack_from(">II", content, 20)
        for record in range(sector, len(content), page + 8):
            mask(content, record + 4 + page, record + 8 + page)


def mask_wal(content):
    """The salts and checksums of SQLite's log, and of each frame."""
    mask(content, 16, 32)
    if any(content[8:12]):
        (page,) = struct.unpack_from(">I", content, 8)
        for frame in range(32, len(content), 24 + page):
            mask(content, frame + 8, frame + 24)


def mask_git_index(content):
    """The times and the inode of its one entry, and the checksum."""
    mask(content, 12, 36)
    mask(content, max(len(content) - 20, 0), len(content))


MASKS = {
    "db-journal": mask_journal,
    "db-wal": mask_wal,
    "index": mask_git_index,
    "index.lock": mask_git_index,
}


def plain_name(name):
    return re.sub(r"\b(sed|tmp_obj_)\w{6}$", r"\1XXXXXX", name)


def describe(path, mapped):
    if path.is_symlink():
        return f"a link to {path.readlink()}"
    if path.is_dir():
        return "a folder"
    if path.name == mapped:
        return "a mapped file"
    content = bytearray(path.read_bytes())
    if path.name in MASKS:
        MASKS[path.name](content)
    digest = hashlib.sha256(content).hexdigest()[:16]
    return f"{len(content)} bytes, {content.count(0)} of them zero, {digest}"


class Comparison:
    """One workload's campaign, and its real cuts."""

    def __init__(self, workload, directory):
        self.workload, self.directory = workload, directory
        self.files = directory / "files"
        self.files.mkdir()
        subprocess.run(script(workload.setup), cwd=self.files, env=ENVIRONMENT, check=True)
        self.campaign = campaign(
            *("--kinds", "power_cut", "--durable", "--", *workload.command),
            directory=directory / "out",
            cwd=self.files,
            env=ENVIRONMENT,
        )
        self.states = {trial["id"]: self.extract(trial["id"]) for trial in self.campaign.trials}
        self.moments = {moment_of(trial) for trial in self.campaign.trials}
        self.cuts = functools.cache(self.cut)

    def read_state(self, directory):
        paths = sorted(directory.rglob("*"))
        state = {
            plain_name(str(path.relative_to(directory))): describe(path, self.workload.mapped)
            for path in paths
        }
        assert len(state) == len(paths)
        return state

    def extract(self, trial):
        state = self.directory / f"state-{trial}"
        result = sysfault(
            "replay", "../out", trial, "--extract", state, cwd=self.files, env=ENVIRONMENT
        )
        assert result.returncode in (0, 1), result.stderr
        return self.read_state(state)

    @contextmanager
    def running(self, moment, directory):
        """
        Holds the command before the call at which the trial kills it. A real kill would close its
        files, which makes the file system write some of them, and a power cut does not.
        """
        options = {"cwd": directory, "env": ENVIRONMENT, "stdin": subprocess.DEVNULL}
        if moment is AFTER_EXIT:
            subprocess.run(self.workload.command, check=True, timeout=PATIENCE, **options)
            yield
            return
        runner = Runner("ptrace", self.directory / "events.jsonl")
        runner.events.write_text("")
        rule = moment.replace("signal=KILL", f"delay_enter={10 * PATIENCE}s")
        with runner.start(rule, *self.workload.command, start_new_session=True, **options) as run:
            try:
                wait_until(runner.events.read_text)
                assert json.loads(runner.events.read_text())["type"] == "fault", rule
                yield
            finally:
                os.killpg(run.pid, signal.SIGKILL)

    def cut(self, system, moment):
        running = functools.partial(self.running, moment)
        return cut_power(system, self.directory, self.files, running, self.read_state)

    def shows(self, system, trial):
        """Whether a real cut at the trial's moment does its damage to the files that it names."""
        data, cuts = trial["data"], self.cuts(system, moment_of(trial))
        timeline = " ".join(entry["text"] for entry in data["timeline"])
        names = {data["file"], *map(plain_name, re.findall(r'"(.*?)"', timeline))}
        model, before = self.states[trial["id"]], self.read_state(self.files)
        damaged = {name for name in names if model.get(name) != cuts.uncut.get(name)}
        assert damaged

        def is_alike(real, name):
            if name in damaged:
                return real.get(name) == model.get(name)
            # What the command itself destroyed is gone, whether or not its successor is whole.
            return real.get(name) == model.get(name) or real.get(name) != before.get(name)

        return any(
            all(is_alike(real, name) for name in names) for real in (cuts.at_once, cuts.late)
        )


@pytest.fixture(scope="module", params=FILE_SYSTEMS, ids=lambda system: system.type)
def system(request, tmp_path_factory):
    if reason := why_unavailable(request.param, tmp_path_factory.mktemp("probe")):
        pytest.skip(reason)
    return request.param


@pytest.fixture(scope="module")
def comparison_of(tmp_path_factory):
    return functools.cache(lambda name: Comparison(WORKLOADS[name], tmp_path_factory.mktemp(name)))


def claims(trials):
    return [trial for trial in trials if trial.get("data", {}).get("file_systems")]


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_model_builds_each_real_state(system, comparison_of, name):
    comparison = comparison_of(name)
    assert AFTER_EXIT in comparison.moments
    unknown = []
    for moment in comparison.moments:
        cuts = comparison.cuts(system, moment)
        for timing, state in (("at once", cuts.at_once), ("late", cuts.late)):
            if state not in comparison.states.values():
                unknown.append(f"{moment or 'after the exit'}, {timing}: {state}")
    known = OUT_OF_ORDER_ON_BTRFS.get(name, 0) if system.name == "btrfs" else 0
    assert len(unknown) == known, "\n".join(unknown)
    if known:
        pytest.xfail("btrfs does not keep the order of names")


@pytest.mark.parametrize("name", WORKLOADS)
def test_each_likely_loss_happens(system, comparison_of, name):
    comparison = comparison_of(name)
    verdicts = {finding["verdict"] for finding in claims(comparison.campaign.findings)}
    assert verdicts == set(comparison.workload.verdicts.split())
    unseen = [
        f"{trial['faults'][0]}: {trial['evidence']}"
        for trial in claims(comparison.campaign.trials)
        if system.name in trial["data"]["file_systems"] and not comparison.shows(system, trial)
    ]
    assert not unseen


@pytest.mark.parametrize("name, named", [("sed", "XFS"), ("copy-range-unlink", "ext4")])
def test_data_is_lost_only_where_the_finding_says(system, comparison_of, name, named):
    comparison = comparison_of(name)
    (finding,) = (each for each in comparison.campaign.findings if each["verdict"] == "data_loss")
    (trial,) = (each for each in comparison.campaign.trials if each["id"] == finding["trial"])
    assert finding["data"]["file_systems"] == [named]
    assert comparison.shows(system, trial) == (system.name == named)


@pytest.mark.parametrize("name", [name for name, workload in WORKLOADS.items() if workload.mapped])
def test_a_file_that_is_not_compared_is_said_not_to_be_covered(comparison_of, name):
    assert f'"{WORKLOADS[name].mapped}" changes in a way' in comparison_of(name).campaign.stdout
