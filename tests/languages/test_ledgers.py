"""One program in each language: its three defects at their lines, and none in its careful form."""

import shutil
import subprocess
from pathlib import Path

import pytest
from helpers.campaign import campaign

SOURCES = Path(__file__).parent / "ledger"
# The source, what builds it, and what runs it.
LANGUAGES = {
    "python": ("ledger.py", None, "/usr/bin/python3 ledger.py"),
    "bash": ("ledger.bash", None, "bash ledger.bash"),
    "go": ("ledger.go", "go build -o ledger ledger.go", "./ledger"),
    "stripped go": ("ledger.go", "go build -ldflags=-s -o ledger ledger.go", "./ledger"),
    "32-bit go": ("ledger.go", "env GOARCH=386 go build -o ledger ledger.go", "./ledger"),
    "rust": ("ledger.rs", "rustc -g ledger.rs", "./ledger"),
    "optimized rust": ("ledger.rs", "rustc -g -O ledger.rs", "./ledger"),
    "node": ("ledger.cjs", None, "node ledger.cjs"),
    "java": ("Ledger.java", "javac Ledger.java", "java Ledger"),
}
VERDICTS = {
    "swallowed": "silent_corruption",
    "truncates": "data_loss",
    "unchecked": "silent_corruption",
}
EACH = [
    pytest.param(name, marks=pytest.mark.unsanitized if name == "python" else pytest.mark.full)
    for name in LANGUAGES
]


def prepare(language):
    source, build, command = LANGUAGES[language]
    shutil.copy(SOURCES / source, source)
    Path("entries").write_text("".join(f"entry {i}\n" for i in range(50)))
    if build:
        subprocess.run(build.split(), check=True)
    return Path(source), command.split()


@pytest.mark.parametrize("language", EACH)
def test_each_defect_is_found_once_at_its_line(language):
    source, command = prepare(language)
    marked = [
        (verdict, source.name, number)
        for number, line in enumerate(source.read_text().splitlines(), 1)
        for mark, verdict in VERDICTS.items()
        if f"# {mark}" in line or f"// {mark}" in line
    ]
    findings = campaign("--", *command, "careless").findings
    found = [
        (f["verdict"], Path(f["location"]["file"]).name, f["location"]["line"]) for f in findings
    ]
    assert len(marked) == 3 and sorted(found) == sorted(marked)
    assert {finding["origin"] for finding in findings} == {"own"}


@pytest.mark.full
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_careful_program_has_no_finding(language):
    result = campaign("--", *prepare(language)[1], "careful")
    assert result.findings == []
    assert {"entries", "entries.new", "report.new"} <= {t.get("path") for t in result.trials}
