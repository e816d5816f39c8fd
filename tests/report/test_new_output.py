"""Reports show the messages that matter, and each of them once."""

import html
import re
import sys
from pathlib import Path

import pytest
from helpers.campaign import campaign
from helpers.report import fault, mutant, report, store

PROGRAM = """
import os, signal, time
out = os.open("data", os.O_WRONLY | os.O_CREAT)
try:
    os.write(out, b"x")
except OSError as error:
    def log(text):
        os.write(2, f"{time.strftime('%F %T')}.{time.time_ns() % 10**9} {text}\\n".encode())
    log(f"Unable to save the data: {error.strerror}")
    os.write(2, b"=== BUG REPORT: paste from here ===\\n" + b"=" * 40 + b"\\n")
    log("Meditation: unrecoverable state")
    for register in "ABCDEFGHIJKLMNOP":
        log(f"R{register}X:0000000000000000")
    os.kill(os.getpid(), signal.SIGSEGV)
"""


def first_card(directory):
    """The text of its rows. The program's whole output is folded below them."""
    page = report(directory, "--format", "html")
    card = page[page.index("<dl>") : page.index("<dt>Seen in")]
    return html.unescape(re.sub("<[^>]*>", "", card))


@pytest.mark.unsanitized
def test_a_crash_report_is_cut_to_its_messages():
    Path("app.py").write_text(PROGRAM)
    result = campaign("--kinds=call", "--depth=1", "-P", "data", "--", sys.executable, "app.py")
    (finding,) = [found for found in result.findings if found["verdict"] == "crash"]
    assert "Unable to save the data: " in finding["said"]
    assert len(finding["key_lines"]) == 2
    for text in (result.stdout, first_card("out")):
        assert len(re.findall(r"\d Unable to save the data", text)) == 1
        assert len(re.findall(r"\d Meditation: unrecoverable", text)) == 1
        assert "===" not in text and "RAX" not in text
        assert "logged a message" in text


def test_a_line_of_another_run_or_of_the_evidence_is_not_repeated():
    line = "2:M 03 Feb 2031 10:11:{} # Fail to sync the journal"
    aftermath = {"log": line.format(14), "summary": f'logged "{line.format(14)}", exited'}
    store("same", [fault("crash", said=line.format(12), aftermath=aftermath)])
    store("other", [fault("crash", said="cannot go on", aftermath=aftermath)])
    store("panic", [fault("crash", said="KeyError: 'name'", evidence="KeyError: 'name'")])
    for show in (report, first_card):
        assert show("same").count("Fail to sync") == 1
        assert "logged a message, exited" in show("same")
        assert "cannot go on" in show("other") and aftermath["summary"] in show("other")
        assert show("panic").count("KeyError") == 1 and "no message" not in show("panic")


def test_the_lines_of_an_earlier_versions_mutant_are_chosen_too():
    lines = [*(f"{'=' * width} start {'=' * width}" for width in range(3, 18)), "cannot go on"]
    store("out", [mutant("crash", new_output=lines, said=lines[0])])
    for text in (report("out"), first_card("out")):
        assert "cannot go on" in text and "===" not in text
