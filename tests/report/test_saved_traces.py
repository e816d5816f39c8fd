"""`sysfault report` on the output of `trace --json`."""

import json
import sys
from pathlib import Path

import pytest
from harness import SYSFAULT, read_lines, refused, sysfault, wait_until
from helpers.attach import RULE, Puppet
from helpers.report import NASTY, report, summary
from helpers.saved import (
    SILENT,
    STILL_WAITING,
    aftermath_line,
    fault_line,
    python_stack,
    summary_line,
    waiting_trace,
    write_trace,
)

PROGRAM = """\
import os
def careless(name):
    try: os.mkdir(name)
    except OSError: pass
def fatal():
    try: os.mkdir("made/last")
    except OSError: os._exit(3)
for name in "abc":
    careless(f"made/{name}")
    os.getppid()
fatal()
"""


def test_a_real_trace_is_grouped_by_stack():
    Path("app.py").write_text(PROGRAM)
    Path("made").mkdir()
    rules = ["-e", "inject=mkdir,mkdirat:error=ENOSPC", "-e", "inject=fsync:error=EIO"]
    command = ["--engine", "ptrace", "--", sys.executable, "-B", "-S", "app.py"]
    assert sysfault("trace", "--json", "-o", "saved", *rules, *command).returncode == 3
    result = summary("saved")
    assert (result["complete"], result["fired"], result["status"]) == (True, 4, 3)
    fatal, careless = result["stacks"]
    assert (fatal["count"], fatal["location"]["line"], fatal["origin"]) == (1, 6, "own")
    assert fatal["then"][0]["summary"] == "exited with status 3"
    assert (careless["count"], careless["location"]["function"]) == (3, "careless")
    assert [Path(path).name for path in careless["on"]] == ["a", "b", "c"]
    assert [gone["status"] for gone in result["failed_exits"]] == [3]
    total = read_lines("saved")[-1]["calls"]
    assert sum(rate["calls"] for rate in result["rates"]) == sum(call["calls"] for call in total)
    assert len(result["not_seen"]) == 1 and "fsync:error=EIO never fired" in result["not_seen"][0]
    text = report("saved")
    assert text.startswith("saved: 4 faults from 2 stacks\n")
    assert text.index("at         fatal (app.py:6)") < text.index("at         careless (app.py:3)")


def test_the_trace_of_a_killed_sysfault_opens():
    with Puppet(prefix=[SYSFAULT, "trace", "--json", "-o", "t", *RULE, "--"]) as traced:
        traced.ask()
        wait_until(lambda: '"rates"' in Path("t").read_text().partition('"fault"')[2])
    result = summary("t")
    assert not result["complete"] and result["stacks"][0]["syscall"] == "chdir"


def test_a_trace_opens_wherever_it_is_cut():
    write_trace("whole", waiting_trace())
    whole = Path("whole").read_bytes()
    first, last = whole.index(b"\n"), whole.rindex(b"\n", 0, -1)
    for length, faults in [(first, 1), (first + 1, 1), (first + 2, 1), (last + 1, 4), (-5, 4)]:
        Path("cut").write_bytes(whole[:length])
        result = summary("cut")
        assert (result["complete"], result["fired"]) == (False, faults)
        assert "cut short" in result["not_seen"][0]
    assert report("cut").startswith("cut: at least 4 faults from 2 stacks\n")
    assert "cut short" in report("cut", "--format", "html")


def test_the_stack_that_never_stopped_waiting_comes_first():
    write_trace("t", waiting_trace())
    stuck, patient = summary("t")["stacks"]
    assert stuck["location"] == {"file": "/app/shop.py", "line": 41, "function": "load_orders"}
    assert (stuck["sampled"], stuck["on"]) == (True, ["10.0.0.2:5432"])
    longest = {"summary": "gave up after 202 ms", "longest_wait_ms": 202}
    assert patient["then"] == [{"outcome": "gave_up", "count": 3} | longest]
    assert "3 samples from 1s to 3s" in report("t")


def test_exit_statuses_are_not_merged():
    lines = []
    for number, status in enumerate([0, 1, 0], 1):
        lines.append(fault_line(number, 1, python_stack("f", 1)))
        lines.append(aftermath_line(number, "exited", f"status {status}", status=status))
    write_trace("t", lines)
    then = summary("t")["stacks"][0]["then"]
    assert [(item["summary"], item["count"]) for item in then] == [("status 1", 1), ("status 0", 2)]


def test_what_the_trace_misses_is_said():
    ending = summary_line(9, lost=7, dropped=2)
    ending["rules"].append({"rule": "condition=dns-down", "fired": 4})
    write_trace("t", [fault_line(1, 1, []), aftermath_line(8, "logged", "of a lost fault"), ending])
    assert summary("t")["not_seen"] == [
        "The recorder lost 7 events, so stacks and reactions may be missing.",
        "The trace lacks 2 lines that could not be written in time.",
        "No stack was recorded for 1 of 1 fault.",
        "No thread was seen to meet condition=dns-down, although it fired.",
    ]


def test_an_editors_changes_do_not_matter():
    write_trace("t", waiting_trace())
    expected = summary("t")
    edited = b"\xef\xbb\xbf\r\n" + Path("t").read_bytes().replace(b"\n", b"\r\n \r\n")
    Path("t").write_bytes(edited)
    assert summary("t") == expected


def test_the_text_form_is_refused_with_the_remedy():
    sysfault("trace", "-o", "saved.txt", "--", "true")
    message = refused("report", "saved.txt")
    assert "text form of a trace" in message and "trace --json" in message


FAULT = json.dumps(fault_line(1, 1, []))
END = json.dumps(summary_line(1))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no whole line"),
        (f"{FAULT}\nsysfault: armed\n{END}\n", "line 2: it is not a line of JSON"),
        (f"{FAULT[:30]}\n{END}\n", "line 1: it is not a line of JSON"),
        (f"{END}\n{FAULT}\n", "line 2: it follows the summary"),
        ('{"verdict": "crash"}\n', 'line 1: it has no "type"'),
        ('{"type": "fault", "time": 1}\n', 'it has no "syscall"'),
        (f"{FAULT}\n[1]\n", 'line 2: it has no "type"'),
        (json.dumps(summary_line(1, version=2)), "version 2 is newer"),
        ("\0".join(FAULT), "save it as UTF-8"),
    ],
)
def test_a_bad_file_gets_its_line_and_a_remedy(content, message):
    Path("t.jsonl").write_text(content)
    said = refused("report", "t.jsonl")
    assert "t.jsonl: " in said and message in said and "hint: " in said


def test_values_of_the_wrong_type_do_no_harm():
    rates = {"type": "rates", "time": 1e300, "seconds": "x", "calls": [None, 1, {"calls": -1}]}
    odd = fault_line(1, -5, [None, 3, {"line": "x"}], path=[])
    after = aftermath_line(1, "x", "y") | {"steps": [None, 1]}
    write_trace("t", [odd, after, rates, {"type": "new"}, summary_line(1, rules=[None, {}])])
    for form in ("text", "html", "json"):
        assert "recvfrom" in report("t", "--format", form)


def test_what_only_campaigns_have_is_refused():
    write_trace("t", waiting_trace())
    assert "use --format text, html or json" in refused("report", "t", "--format", "sarif")
    assert "give it alone" in refused("report", "t", "t")
    assert "leave out --known" in refused("report", "t", "--known", "t")
    assert "would overwrite" in refused("report", "t", "-o", "t")


def test_the_page_has_the_stacks_and_keeps_text_as_text(show):
    nasty = NASTY.removesuffix("\udcff")
    frames = [dict.fromkeys(["module", "function", "file"], nasty) | {"offset": 1}]
    texts = dict.fromkeys(["path", "comm", "errno", "syscall", "rule"], nasty)
    lines = [fault_line(9, 2, frames, **texts), aftermath_line(9, nasty, nasty)]
    write_trace("t", lines + waiting_trace())
    page = show("t", scripts=False)
    assert page.texts("h1") == ["t: 40 faults from 3 stacks"]
    assert page.texts("#stack-1[open] .culprit b, #stack-1 .reaction") == [
        "load_orders",
        STILL_WAITING,
    ]
    assert SILENT in page.texts("#stack-1 dd")
    assert page.texts(".lane.group .name small")[0] == "load_orders (shop.py:41)"
    assert page.texts("script, img") == []
    assert "\x1b" not in report("t")
