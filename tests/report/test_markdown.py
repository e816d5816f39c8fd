"""--format markdown, of made-up campaigns, as GitHub's parser reads it."""

import random
import re
from pathlib import Path

import pytest
from harness import refused
from helpers.markdown import blocks, headings, items, parse, rows, shown
from helpers.report import (
    FAULTS,
    MUTANTS,
    fault,
    nasty_store,
    report,
    stack,
    store,
    summary,
    write_results,
)

pytestmark = pytest.mark.usefixtures("in_scratch_directory")

COMMENT_LIMIT = 65536
PIECES = [
    *"`*_~[]()<>#!&\"'$:=-+.,; |",
    "```",
    "  ",
    "1.",
    "1)",
    "a",
    "\\",
    "@octocat",
    "#12",
    "GH-12",
]
PIECES += ["www.example.com", "http://example.com", "me@example.com", ":smile:", "&amp;", "[^1]"]
PIECES += ["<b>", "</details>", "<!--", "[a](b)", "![a](b)", "- [ ] ", "é", "a_b"]
STRUCTURE = {
    "document",
    "heading",
    "paragraph",
    "list",
    "item",
    "strong",
    "text",
    "code",
    "code_block",
}
STRUCTURE |= {"table", "table_header", "table_row", "table_cell", "html_block"}
OWN_HTML = r"<details>\n<summary>Bug report for finding \d+: [a-z ]+</summary>\n|</details>\n"


def markdown(*args, status=0):
    return report(*args, "--format", "markdown", status=status)


def assert_only_own_markup(tree):
    assert {node.tag for node in tree.iter()} <= STRUCTURE
    for node in tree.iter("html_block"):
        assert re.fullmatch(OWN_HTML, node.text)
    # What GitHub makes into mentions, references, emoji and formulas once it has the tree.
    for node in tree.iter("text"):
        assert not re.search(r"@|#|GH-\d|:\w+:|\$", node.text)


def test_the_summary_has_the_result_the_counts_and_what_was_not_tried():
    untried = [({"syscall": "rename"}, None), ({"syscall": "getpid"}, "no_fault")]
    store(
        "out", [FAULTS[0] | {"not_covered": ["x was not compared"]}, *FAULTS[1:]], untried=untried
    )
    report("out", "-o", "summary.md")
    tree = parse(Path("summary.md").read_text())
    findings = summary("out")["findings"]
    assert headings(tree)[0] == "sysfault on app: 3 findings"
    assert items(tree)["Trials"].startswith("8, of which 2 silent corruption, 1 crash, 1 hang")
    assert items(tree)["Coverage"] == "4 of 7 sites faulted"
    assert [row[2] for row in rows(tree)] == [finding["summary"] for finding in findings]
    assert rows(tree)[0][3] == "save (app.c:7)"
    assert "3 sites not faulted" in headings(tree)
    assert "(rename 1)" in shown(tree) and "(getpid 1)" in shown(tree)
    assert "Not covered or not compared" in headings(tree) and "x was not compared" in shown(tree)
    assert headings(tree).count("How to reproduce") == 3


def test_known_findings_are_marked_and_get_no_bug_report():
    store("old", [FAULTS[1], FAULTS[2], fault("crash", "close")])
    store("out", FAULTS)
    tree = parse(markdown("out", "--known", "old", status=1))
    assert headings(tree)[0] == "sysfault on app: 1 new finding"
    assert items(tree)["Findings"] == "1 new, 2 known, 1 fixed"
    assert [row[:2] for row in rows(tree)] == [
        ["2", "new: crash"],
        ["1", "known: silent corruption"],
        ["3", "known: hang"],
    ]
    assert "Fixed" in headings(tree) and headings(tree).count("Versions") == 1


@pytest.mark.parametrize(
    ("records", "state", "result"),
    [
        ([fault("no_change")], {}, "no findings"),
        ([fault("no_change")], {"unfinished": 2}, "no findings (partial)"),
        ([fault("not_triggered")], {}, "nothing was tested"),
    ],
)
def test_only_a_whole_campaign_that_tested_something_looks_clean(records, state, result):
    store("out", records, **state)
    assert headings(parse(markdown("out")))[0] == f"sysfault on app: {result}"


def test_one_bug_report_stands_alone():
    store("out", FAULTS)
    finding = summary("out")["findings"][0]
    alone = report("out", "--finding", "1")
    assert alone == report("out", "--finding", "#1") == markdown("out", "--finding", finding["id"])
    assert alone in markdown("out") and alone in report("out", "--finding", "all")
    tree = parse(alone)
    sections = ["What happens", "What was expected", "How to reproduce", "Where", "Versions"]
    assert headings(tree) == [finding["summary"], *sections]
    assert blocks(tree, "sh") == [finding["strace"] + "\n"]
    assert "saved\n" in blocks(tree, "text") and items(tree)["Result"] == "out.txt is empty"
    assert items(tree)["Program and libraries"] == "not recorded"


def test_the_source_around_the_place_is_shown_with_its_line_marked():
    excerpt = {"path": "/src/app.c", "first_line": 6, "lines": ["{", "\twrite(fd); /* ``` */", "}"]}
    store("out", [FAULTS[2] | {"excerpt": excerpt}])
    expected = "     6  {\n>    7      write(fd); /* ``` */\n     8  }\n"
    assert expected in blocks(parse(report("out", "--finding", "1")), "text")


def test_a_servers_strace_line_from_an_earlier_release_is_not_offered():
    store("out", [FAULTS[2] | {"requests": {"ok": 1}}])
    text = report("out", "--finding", "1")
    assert "strace -e" not in text and "This needs sysfault" in text


def test_a_wrong_choice_of_finding_is_refused():
    store("out", FAULTS)
    assert "no such finding" in refused("report", "out", "--finding", "4", "-o", "bug.md")
    assert not Path("bug.md").exists()
    assert "writes markdown" in refused("report", "out", "--finding", "1", "--format", "json")
    assert "one campaign" in refused("report", "out", "out", "--finding", "1")


def test_several_campaigns_and_imported_results():
    store("calls", FAULTS)
    store("options", MUTANTS)
    write_results("result.csv", ("read_1", 0), ("read_2", 4))
    tree = parse(markdown("calls", "options", "result.csv"))
    assert headings(tree)[0] == "sysfault: 7 findings in 3 campaigns"
    assert len(rows(tree)) == headings(tree).count("What happens") == 7


@pytest.mark.parametrize("directory", ["faults", "mutants"])
def test_a_targets_bytes_make_no_markup(directory):
    nasty_store(directory)
    text = markdown(directory)
    assert not re.search("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", text)
    assert_only_own_markup(parse(text))


@pytest.mark.parametrize("seed", range(10))
def test_random_markup_is_shown_as_it_was_written(seed):
    draw = random.Random(seed)
    texts = [
        "".join(draw.choices(PIECES, k=draw.randrange(1, 14))).strip() or "a" for _ in range(20)
    ]
    records = [
        fault(
            "hang",
            effect=text,
            evidence=text,
            said=text,
            strace=text,
            stack=stack(text, offset=i * 16),
            finding=f"{i:x}",
        )
        for i, text in enumerate(texts)
    ]
    store("out", records, name=texts[0])
    findings, tree = summary("out")["findings"], parse(markdown("out"))
    assert_only_own_markup(tree)
    assert len(findings) == len(texts)

    def spaced(text):
        return " ".join(text.split())

    titles = [spaced(finding["summary"]) for finding in findings]
    assert [spaced(shown(h)) for h in tree.iter("heading") if h.get("level") == "2"][1:] == titles
    assert [spaced(row[2]) for row in rows(tree)] == [t.replace("\\|", "\\\\x7c") for t in titles]
    assert blocks(tree, "sh") == [finding["strace"] + "\n" for finding in findings]


@pytest.mark.parametrize("filler", ["word ", "`", "\x01|", "é"])
def test_everything_fits_a_comment_and_says_what_it_leaves_out(filler):
    long = filler * 2000
    deep = [
        frame | {"language": "python"} for frame in stack(*(f"{i}{long[:500]}" for i in range(30)))
    ]
    texts = dict.fromkeys(["effect", "evidence", "said", "strace", "shell"], long)
    records = [fault("hang", finding=f"{i:x}", **texts) for i in range(300)]
    records[0] |= dict.fromkeys(["stack", "crash_stack", "hang_stack"], deep)
    store("out", records)
    for inputs in (["out"], ["out"] * 3):
        text = markdown(*inputs)
        tree = parse(text)
        assert len(text.encode()) < COMMENT_LIMIT
        assert_only_own_markup(tree)
        assert len(rows(tree)) + sum(
            map(int, re.findall(r"leaves out (\d+) more", text))
        ) == 300 * len(inputs)
        left_out = int(re.search(r"(\d+) more bug reports did not fit", text)[1])
        assert headings(tree).count("Versions") + left_out == 300 * len(inputs)
    assert len(report("out", "--finding", "0").encode()) < COMMENT_LIMIT
