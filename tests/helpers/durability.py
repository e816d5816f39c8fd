"""Campaigns that are about the data, and the files that their trials leave."""

import os
from pathlib import Path

from harness import sysfault
from helpers.campaign import campaign

PYTHON = ["/usr/bin/python3", "-SIB"]
LINES = "".join(f"line {i * 7919 % 3000}\n" for i in range(3000))


def enter_work_directory(**files):
    """Keeps the campaign and what it extracts out of the target's directory."""
    Path("work").mkdir()
    os.chdir("work")
    for name, text in files.items():
        Path(name).write_text(text)


def data_campaign(kinds, *args, **options):
    return campaign("--fresh", "--kinds", kinds, *args, directory="../out", **options)


def shell(script):
    return ["--", "sh", "-c", script]


def python(script):
    return ["--", *PYTHON, "-c", f"import os\n{script}"]


def losses(done):
    return [finding for finding in done.findings if finding["verdict"] == "data_loss"]


def timeline(finding):
    return [(row["text"], row.get("fate")) for row in finding["data"]["timeline"]]


def trial_of(done, fault):
    (trial,) = (trial for trial in done.trials if trial["faults"] == [fault])
    return trial


def tree(directory):
    """Each entry's content or link target; None for a directory."""
    entries = {}
    for path in sorted(Path(directory).rglob("*")):
        if path.is_symlink():
            content = os.readlink(path)
        else:
            content = path.read_bytes() if path.is_file() else None
        entries[str(path.relative_to(directory))] = content
    return entries


def extract(trial):
    directory = f"../state{trial['id']}"
    result = sysfault("replay", "../out", trial["id"], "--extract", directory)
    assert result.returncode in (0, 1), result.stderr
    return tree(directory)
