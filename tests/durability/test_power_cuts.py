"""The states that a power cut leaves, and the findings that they give."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import refused, sysfault
from helpers.campaign import campaign, only, read_trials, write_errorload
from helpers.durability import (
    LINES,
    PYTHON,
    data_campaign,
    enter_work_directory,
    extract,
    losses,
    python,
    shell,
    timeline,
    tree,
    trial_of,
)

ONLY_SYNCED = "power cut after the exit, losing all that is not synced"
ONLY_NAMES = "power cut after the exit, losing unsynced data"


@pytest.fixture(autouse=True)
def work(in_scratch_directory):
    enter_work_directory(f=LINES)


def cuts(*args, **options):
    return data_campaign("power_cut", *args, **options)


def test_unlinking_before_the_successor_is_synced_loses_the_file():
    done = cuts("--", "gzip", "f")
    (finding,) = done.findings
    size = len(subprocess.check_output(["gzip", "-c", "f"]))
    assert (finding["verdict"], finding["fault_kind"]) == ("data_loss", "power_cut")
    assert timeline(finding) == [
        ('create "f.gz"', None),
        (f'write {size} bytes to "f.gz"', "lost"),
        ('unlink "f"', None),
        ("the power fails after it has ended", None),
    ]
    assert all(row["stack"] for row in finding["data"]["timeline"][:-1])
    assert finding["data"]["file_systems"] == ["ext4", "XFS", "btrfs"]
    assert finding["data"]["cure"] == 'fsync "f.gz" and its folder before unlinking "f"'
    assert finding["trials"] > 1
    assert extract({"id": finding["trial"]}) == {"f.gz": b""}
    page = Path("../out/report.html").read_text()
    assert '<ol class="timeline">' in page and '<li class="lost">' in page


@pytest.mark.unsanitized
def test_one_line_that_loses_several_files_is_one_finding():
    for name in "gh":
        Path(name).write_text(name + LINES)
    (finding,) = cuts("--", "gzip", "f", "g", "h").findings
    assert finding["data"]["file"] in "fgh"


@pytest.mark.parametrize(
    ("then", "verdicts"),
    [("rm f", ["data_loss"]), ("true", ["not_durable"]), ("sync copy-* . && rm f && sync", [])],
)
@pytest.mark.unsanitized
def test_a_result_whose_name_varies_is_judged_by_its_history(then, verdicts):
    found = cuts("--durable", *shell(f"cat f > copy-$(date +%N) && {then}")).findings
    assert [finding["verdict"] for finding in found][:1] == verdicts


def test_renaming_an_unsynced_file_over_the_old_one_loses_it_on_xfs():
    (finding,) = cuts("--", "sed", "-i", "s/line/row/", "f").findings
    assert finding["data"]["file_systems"] == ["XFS"]
    assert finding["data"]["cure"].endswith('before renaming it over "f"')


@pytest.mark.unsanitized
def test_a_commit_whose_objects_are_not_synced_breaks_the_branch(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in ("init -q", "add f", "commit -qm first", "mv f g"):
        subprocess.run([*git, *words.split()], check=True)
    found = losses(cuts("--", *git, "commit", "-qm", "second"))
    assert any(finding["data"]["file"].startswith(".git/refs/heads/") for finding in found)
    assert any("ext4" in finding["data"].get("file_systems", []) for finding in found)


@pytest.mark.unsanitized
def test_a_result_that_is_only_taken_back_is_a_finding_only_if_durable():
    subprocess.run(["sqlite3", "db", "CREATE TABLE t(a)"], check=True)
    insert = "INSERT INTO t VALUES(1)"
    done = cuts("--", "sqlite3", "db", insert)
    assert done.verdicts == {"not_durable", "no_change"} and not done.findings
    assert sysfault("replay", "../out", trial_of(done, ONLY_SYNCED)["id"]).returncode == 0

    (finding,) = cuts("--durable", "--", "sqlite3", "db", insert).findings
    assert finding["verdict"] == "not_durable"
    assert finding["data"]["cure"].startswith('fsync the folder of "db-journal" after the unlink')
    assert sysfault("replay", "../out", finding["trial"]).returncode == 1

    extra = cuts("--durable", "--", "sqlite3", "db", f"PRAGMA synchronous=EXTRA; {insert}")
    assert extra.verdicts == {"no_change"}


def test_syncing_first_loses_nothing():
    done = cuts("--", "gzip", "--synchronous", "f")
    assert len(done.trials) > 2 and not done.findings


NEW = "fd = os.open('new', os.O_WRONLY | os.O_CREAT | {}); "


@pytest.mark.parametrize(
    ("script", "synced"),
    [
        (NEW.format(0) + "os.write(fd, b'data')", False),
        (NEW.format(0) + "os.write(fd, b'data'); os.fsync(os.dup(fd))", True),
        (NEW.format(0) + "os.write(fd, b'data'); os.fsync(os.open('new', os.O_RDONLY))", True),
        (NEW.format(0) + "os.write(fd, b'data'); os.fsync(os.open('.', os.O_RDONLY))", False),
        (NEW.format(0) + "os.write(fd, b'data'); os.sync()", True),
        (NEW.format(0) + "os.write(fd, b'data'); os.system('sync new')", True),
        (NEW.format(0) + "os.pwritev(fd, [b'da', b'ta'], 0, os.RWF_DSYNC)", True),
        (NEW.format("os.O_SYNC") + "os.write(fd, b'data')", True),
        (NEW.format(0) + "os.write(fd, b'data'); os.fsync(fd); os.rename('new', 'g')", False),
        (NEW.format(0) + "os.rename('new', 'g'); os.write(fd, b'data'); os.fdatasync(fd)", True),
    ],
)
@pytest.mark.unsanitized
def test_what_counts_as_synced(script, synced):
    verdicts = [finding["verdict"] for finding in cuts("--durable", *python(script)).findings]
    assert verdicts == ([] if synced else ["not_durable"])


@pytest.mark.unsanitized
def test_an_append_is_lost_or_zeros_and_pages_are_lost_one_by_one():
    done = cuts(*python("os.write(os.open('f', os.O_WRONLY | os.O_APPEND), b'x' * 20000)"))
    old, zeros = LINES.encode(), -len(LINES) % 4096
    assert [extract(trial)["f"] for trial in done.trials if trial["syscall"] == "exit_group"] == [
        old,
        old + bytes(zeros),
        old + b"x" * 20000,
        old + bytes(zeros) + b"x" * (20000 - zeros),
        old + b"x" * (zeros + 4096),
    ]
    assert not done.findings


OPERATIONS = [
    "open({a!r}, 'w').write({data})",
    "open({a!r}, 'a').write({data})",
    "os.pwrite(os.open({a!r}, os.O_WRONLY), {data}.encode(), {n})",
    "os.pwrite(os.open({a!r}, os.O_WRONLY | os.O_APPEND), {data}.encode(), 0)",
    "os.writev(os.dup(os.open({a!r}, os.O_RDWR)), [b'head', {data}.encode()])",
    "os.sendfile(os.open({a!r}, os.O_WRONLY), os.open({b!r}, os.O_RDONLY), 0, {n})",
    "os.copy_file_range(os.open({b!r}, 0), os.open({a!r}, os.O_WRONLY), 5000, 0, {n})",
    "os.truncate({a!r}, {n})",
    "os.posix_fallocate(os.open({a!r}, os.O_WRONLY), {n}, 100)",
    "os.rename({a!r}, {b!r})",
    "os.link({a!r}, {b!r})",
    "os.unlink({a!r})",
    "fd = os.open({a!r}, os.O_WRONLY); os.rename({a!r}, {b!r}); os.write(fd, {data}.encode())",
    "fd = os.open({a!r}, os.O_WRONLY); os.unlink({a!r}); os.write(fd, {data}.encode())",
    "os.symlink('f', 'link')",
    "os.unlink('link')",
    "os.mkdir('d')",
    "os.rmdir('d')",
    "os.rename('d', 'e')",
    "os.system('echo child >> {a}')",
]


def random_script(rng, length):
    names = ["f", "g", "h", "d/x", "e/x", "link"]
    lines = []
    for _ in range(length):
        a, b = rng.choice(names), rng.choice(names[:-1])
        data = f"({rng.choice('abcdef')!r} * {rng.randrange(1, 9000)})"
        line = rng.choice(OPERATIONS).format(a=a, b=b, data=data, n=rng.randrange(12000))
        lines.append(f"try: {line}\nexcept OSError: pass")
    return "\n".join(lines)


def really_run(script, directory):
    shutil.copytree(".", directory)
    subprocess.run([*PYTHON, "-c", f"import os\n{script}"], cwd=directory, capture_output=True)
    return tree(directory)


@pytest.mark.parametrize(
    "seed", [2, 4, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(5, 25))]
)
@pytest.mark.unsanitized
def test_losing_all_that_is_not_synced_restores_the_files_of_the_last_sync(seed):
    rng = random.Random(seed)
    Path("g").write_text("a short file\n")
    before, after = random_script(rng, 25), random_script(rng, 40)
    after = f"open('last', 'w').write('x')\n{after}"
    # Each of these runs one trial, and the cuts after the exit come first.
    options = ["-o", "../out", "--kinds", "power_cut", "-j1", "--budget", "1ms"]
    for _ in range(4):
        sysfault("campaign", *options, *python(f"{before}\nos.sync()\n{after}"))
    trials = {trial["faults"][0]: trial for trial in read_trials("../out")}
    assert extract(trials[ONLY_SYNCED]) == really_run(before, "../before")
    everything = really_run(f"{before}\n{after}", "../after")
    assert extract(trials[ONLY_NAMES]).keys() == everything.keys()
    assert not any("not_covered" in trial for trial in trials.values())


def test_a_file_that_is_written_through_mmap_is_not_covered():
    script = "import mmap; fd = os.open('f', os.O_RDWR); os.write(fd, b'by call')\n"
    done = cuts(*python(script + "mmap.mmap(fd, 0)[100:104] = b'mmap'"))
    (note,) = done.report["not_covered"]
    assert note.startswith('"f" changes in a way that no call shows')
    assert extract(trial_of(done, ONLY_NAMES))["f"].startswith(b"by call")


@pytest.mark.full
def test_past_the_limit_of_the_record_the_report_says_so():
    script = NEW.format(0) + "\nfor i in range(20100): os.pwrite(fd, b'x', 2 * i)"
    options = ["-o", "../out", "--kinds", "power_cut", "--budget", "1ms"]
    result = sysfault("campaign", *options, *python(script))
    assert "not covered: each time that the record reached 20000 operations" in result.stdout


RETRY = """
fd = os.open('new', os.O_WRONLY | os.O_CREAT); os.write(fd, b'data')
try: os.fsync(fd)
except OSError: {}; os.fsync(fd)
os.rename('new', 'f')"""


@pytest.mark.parametrize(
    ("remedy", "verdict"),
    [("pass", "silent_corruption"), ("os.pwrite(fd, b'data', 0)", "no_change")],
)
def test_a_failed_fsync_loses_its_pages_unless_they_are_written_again(remedy, verdict):
    rules = write_errorload(rules=["inject=fsync:error=EIO:when=1"])
    (trial,) = data_campaign("call", *rules, *python(RETRY.format(remedy))).trials
    assert trial["verdict"] == verdict
    assert extract(trial)["f"] == (b"data" if verdict == "no_change" else b"")
    assert ("after a failed fsync" in trial.get("data", {}).get("cure", "")) == (remedy == "pass")


def test_power_cuts_need_no_root(unprivileged):
    Path(unprivileged["cwd"], "f").write_text(LINES)
    os.chown(unprivileged["cwd"] / "f", unprivileged.get("user", -1), unprivileged.get("group", -1))
    done = campaign("--kinds", "power_cut", "--", "gzip", "f", **unprivileged)
    assert [finding["data"]["file"] for finding in done.findings] == ["f"]
    taken_back = trial_of(done, ONLY_SYNCED)["id"]
    sysfault("replay", "out", taken_back, "--extract", "state", **unprivileged)
    assert (unprivileged["cwd"] / "state/f").read_text() == LINES
    assert not (unprivileged["cwd"] / "state/out").exists()


def test_extract_takes_changes_outside_the_directory_and_refuses_to_overwrite():
    done = data_campaign("call", *only("write", "ENOSPC"), *shell("echo x > ../beside"))
    outside = "sysfault-outside" + os.path.abspath("../beside")
    assert extract(done.trials[0])[outside] == b""
    assert "is not empty" in refused("replay", "../out", 1, "--extract", ".")
