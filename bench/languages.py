"""Whole campaigns on small programs, and how soon the user's own code has a finding."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import SYSFAULT, goal, heading, medians, seconds

LEDGERS = Path(__file__).resolve().parent.parent / "tests/languages/ledger"
# The command and its goal in seconds.
COMMANDS = {
    "Python": (["/usr/bin/python3", "ledger.py"], 10),
    "Node": (["node", "ledger.cjs"], 15),
    "Java": (["java", "Ledger"], 30),
}
NOTES = """
def save(path, text):
    try:
        with open(path, "a") as file:
            file.write(text)
    except OSError as error:
        if error.filename.endswith(".bak"):
            raise
"""
TESTS = """
import notes
def test_save(tmp_path):
    notes.save(tmp_path / "notes", "text")
"""
SERVER = """
import flask, notes
app = flask.Flask("notes")
@app.get("/add/<text>")
def add(text):
    try:
        notes.save("notes", text)
    except Exception:
        pass
    return "added"
@app.get("/has/<text>")
def has(text):
    with open("notes", "a+") as file:
        file.seek(0)
        return "yes" if text in file.read() else "no"
app.run("127.0.0.1", 8000)
"""


def request(path: str, reply: str) -> dict[str, object]:
    return {
        "connection": "fresh",
        "send": f"GET {path} HTTP/1.0\r\n\r\n",
        "expect": f"HTTP/1.1 200 .*?\r\n\r\n{reply}",
        "error": "HTTP/1.1 5",
    }


def campaign(*args: str) -> float:
    shutil.rmtree("../out", ignore_errors=True)
    return seconds([SYSFAULT, "campaign", "-o", "../out", *args], allowed=(0, 1))


def origins() -> list[str]:
    report = subprocess.check_output([SYSFAULT, "report", "../out", "--format", "json"])
    return [finding["origin"] for finding in json.loads(report)["findings"]]


def whole_campaign(argv: list[str]) -> float:
    took = campaign("--", *argv, "careless")
    if origins() != ["own"] * 3:
        raise SystemExit(f"the campaign on {argv} did not find the three defects")
    return took


def first_finding(*args: str) -> float:
    """The time of the shortest campaign, of a series of budgets, that has a confirmed one."""
    for budget in (2, 4, 6, 9, 13, 20, 30, 45, 60):
        took = campaign(f"--budget={budget}s", *args)
        if "own" in origins():
            return took
    raise SystemExit(f"the campaign with {args} found nothing in the program's own code")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(shutil.copytree(LEDGERS, f"{directory}/work"))
        Path("entries").write_text("".join(f"entry {i}\n" for i in range(1500)))
        subprocess.run(["javac", "Ledger.java"], check=True)
        heading("A whole campaign on a program with three defects")
        trials = {name: partial(whole_campaign, argv) for name, (argv, _) in COMMANDS.items()}
        for name, took in medians(trials, rounds=3).items():
            goal(name, took, "s", most=COMMANDS[name][1])

        for name, text in {"notes": NOTES, "test_notes": TESTS, "server": SERVER}.items():
            Path(f"{name}.py").write_text(text)
        target = {
            "format": "sysfault-target",
            "version": 1,
            "start": ["/usr/bin/python3", "server.py"],
            "port": 8000,
            "ready": request("/has/none", "no"),
            "workload": [{"name": "adds", "repeat": 5, **request("/add/note{i}", "added")}],
            "after_restart": [{"of": "adds", **request("/has/note{i}", "yes")}],
        }
        Path("server.json").write_text(json.dumps(target))
        heading("The first finding in the program's own code")
        trials = {
            "Flask": partial(first_finding, "--target", "server.json"),
            "pytest": partial(first_finding, "--", sys.executable, "-m", "pytest"),
        }
        for name, took in medians(trials, rounds=3).items():
            goal(name, took, "s", most=30)


if __name__ == "__main__":
    main()
