"""The line that ends `make test`."""

import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT

pytestmark = pytest.mark.unsanitized
PASSED = "<testcase/>"
FAILED = "<testcase><failure/></testcase>"
SKIPPED = "<testcase><skipped/></testcase>"


@pytest.mark.parametrize(
    ("reports", "failed_suites", "line", "status"),
    [
        ({"host": PASSED + SKIPPED, "guest": PASSED}, [], "2 passed, 0 failed, 1 skipped", 0),
        ({"host": PASSED + FAILED + FAILED}, ["host"], "1 passed, 2 failed", 1),
        ({"arm-ptrace": PASSED, "arm-ebpf": FAILED}, ["arm"], "1 passed, 1 failed", 1),
        ({"host": PASSED}, ["guest"], "1 passed, 1 failed", 1),
        ({"arm-ptrace": PASSED}, ["arm"], "1 passed, 1 failed", 1),
        ({"linux-6.12": FAILED}, ["linux-6.1", "linux-6.12"], "0 passed, 2 failed", 1),
        ({}, [], "0 passed, 0 failed", 1),
    ],
    ids=["green", "red", "red in a part", "died", "died halfway", "alike names", "nothing ran"],
)
def test_last_line_and_status_tell_of_every_failure(reports, failed_suites, line, status):
    for name, cases in reports.items():
        Path(f"{name}.xml").write_text(f"<testsuite>{cases}</testsuite>")
    result = subprocess.run(
        [sys.executable, ROOT / "tools/tally.py", ".", *failed_suites],
        capture_output=True,
        text=True,
    )
    assert result.stdout.splitlines() == [*(f"{suite} failed" for suite in failed_suites), line]
    assert result.returncode == status
