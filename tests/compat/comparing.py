"""What it means that a later version gives the same content as a release, in each format."""

import contextlib
import csv
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

from harness import sysfault

# The members of a finding that the text report shows as they are, and that are not sentences.
FACTS = "verdict syscall path option mutant generator text original stage read_back".split()
FACTS += "failed_call said strace replay realism".split()


def output(*args, status=(0,), **options):
    result = sysfault(*args, **options)
    assert result.returncode in status, result.stderr
    return result.stdout


def parse(form, text):
    """As tools/compat_fixtures.py keeps each format."""
    if form == "html":
        (text,) = re.findall(r'<script id="data"[^>]*>(.*?)</script>', text, re.DOTALL)
    if form == "jsonl":
        return [json.loads(line) for line in text.splitlines()]
    return json.loads(text) if form in ("json", "sarif", "known", "html") else text


def report(directory, form, *args, **options):
    return parse(form, output("report", directory, "--format", form, *args, **options))


def outline(trials):
    return [(trial["id"], trial["verdict"], trial.get("finding")) for trial in trials]


def assert_kept(old, new, where="$"):
    """Each key and value of `old` is in `new`. Objects may gain keys; lists stay as they are."""
    if isinstance(old, dict):
        assert isinstance(new, dict), where
        for key, value in old.items():
            assert key in new, f"{where}.{key} is gone"
            assert_kept(value, new[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert isinstance(new, list) and len(new) == len(old), f"{where}: {old} became {new}"
        for index, value in enumerate(old):
            assert_kept(value, new[index], f"{where}[{index}]")
    else:
        assert (new, isinstance(new, bool)) == (old, isinstance(old, bool)), where


def state_of_files(directory):
    paths = [Path(directory), *Path(directory).rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


@contextlib.contextmanager
def unchanged(*directories):
    """The time of a directory also shows a file that was made in it and removed again."""
    before = [state_of_files(directory) for directory in directories]
    yield
    for directory, old in zip(directories, before, strict=True):
        new = state_of_files(directory)
        changed = [path for path in old | new if old.get(path) != new.get(path)]
        assert not changed


def facts_of_finding(finding):
    facts = [finding[key] for key in FACTS if finding.get(key)]
    facts += re.findall(r"(?:error|retval|short)=\w+", finding.get("rule", ""))
    facts += [mutant["text"] for mutant in finding.get("other_mutants", [])]
    for stack in ("stack", "crash_stack", "hang_stack"):
        for frame in finding.get(stack, []):
            facts.append(frame.get("function", Path(frame["module"]).name))
            if "line" in frame:
                facts.append(f"{Path(frame['file']).name}:{frame['line']}")
    if "file" in finding:
        facts.append(f"{finding['file']}:{finding['line']}")
    return facts


def facts_shown(text, summary):
    """Those names, counts and commands of a JSON report that a text has. Wording is free."""
    facts = [summary["command"], "partial", f"{summary['trials']} trial"]
    facts += [f"{count} {verdict}" for verdict, count in summary["verdicts"].items()]
    facts += [entry["rule"] for entry in summary["left_out"]]
    for rank, finding in enumerate(summary["findings"], 1):
        facts += [f"{rank}. {finding['verdict']}", *facts_of_finding(finding)]
    return {fact for fact in facts if re.search(rf"(?<!\w){re.escape(fact)}(?!\d)", text)}


def assert_same_text(old, new, summary):
    assert facts_shown(old, summary) <= facts_shown(new, summary)
    assert ("partial" in new) == ("partial" in old)
    replays = re.compile(r"sysfault replay \S+ \d+")
    assert replays.findall(new) == replays.findall(old)


def junit_content(text):
    """The names of the calls' and options' cases are facts; the others are sentences."""
    (suite,) = ElementTree.fromstring(text)
    cases = [
        {
            "class": case.get("classname"),
            "name": case.get("classname").endswith((".calls", ".options")) and case.get("name"),
            "outcome": [(child.tag, child.get("type")) for child in case],
        }
        for case in suite.iter("testcase")
    ]
    failures = [f"{failure.get('message')}\n{failure.text}" for failure in suite.iter("failure")]
    return {**suite.attrib, "cases": cases}, "\n".join(failures)


def sarif_content(document):
    """Less the tool's version and its descriptions of all verdicts, which no campaign holds."""
    (run,) = document["runs"]
    driver = run["tool"]["driver"]
    assert {result["ruleId"] for result in run["results"]} <= {r["id"] for r in driver["rules"]}
    return {**document, "runs": [{**run, "tool": driver["name"]}]}


def page_content(data):
    """The page's table of trials, in which each text is a number in a list of strings."""
    columns = data["numbers"] + data["texts"]
    cells = data["rows"]
    rows = [
        dict(zip(columns, cells[start : start + len(columns)], strict=True))
        for start in range(0, len(cells), len(columns))
    ]
    trials = [row | {key: data["strings"][row[key]] for key in data["texts"]} for row in rows]
    return {"campaigns": data["about"]["campaigns"], "trials": trials}


def csv_content(text):
    return list(csv.DictReader(io.StringIO(text)))


def assert_same_report(form, old, new, summary):
    """`summary` is the release's JSON report of the same campaign."""
    if form == "text":
        assert_same_text(old, new, summary)
    elif form == "junit":
        (old_cases, old_text), (new_cases, new_text) = junit_content(old), junit_content(new)
        assert_kept(old_cases, new_cases)
        assert_same_text(old_text, new_text, summary)
    elif content := {"sarif": sarif_content, "html": page_content, "csv": csv_content}.get(form):
        assert_kept(content(old), content(new))
    else:
        assert_kept(old, new)


def assert_lines_kept(old, new):
    """A later version may know more mutants, or more calls."""
    assert old.splitlines()
    assert [line for line in old.splitlines() if line not in new.splitlines()] == []
