"""The table of trials, in Chromium."""

import pytest
from helpers.page import choose, listed
from helpers.report import FAULTS, MUTANTS, fault, mutant, stack, store

pytestmark = pytest.mark.unsanitized


def test_the_table_is_searched_filtered_and_sorted(show):
    store("out", FAULTS)
    page = show("out")
    assert listed(page) == list(range(1, 9))
    page.type("#trials input", "WRITE journal")
    assert listed(page) == [5]
    page.click("tr.trial")
    assert page.texts(".detail code")[-1].endswith("out 5")
    choose(page, "verdict", "crash")
    assert page.texts("[role=status]") == ["No trial matches."]
    page.click("#trials button", "Clear")
    choose(page, "call", "read")
    assert listed(page) == [1, 6]
    page.click("#trials th button", "verdict")
    assert listed(page) == [6, 1]


def test_a_search_finds_the_starts_of_words_and_the_functions_of_headlines(show):
    saving = {"finding": "f1", "stack": stack("flushAppendOnlyFile", "main")}
    records = [
        fault("no_change", "fdatasync", said="unchanged (a+b) [x]"),
        fault("hang"),
        fault("crash", **saving),
        fault("crash", finding="f1"),
        fault("crash", finding="f1", stack=stack("load_index")),
    ]
    store("out", records)
    page = show("out")
    for words, trials in [
        ("hang", [2]),
        ("no change", [1]),
        ("flushappendonlyfile", [3, 4, 5]),
        ("AppendOnly", [3, 4, 5]),
        ("index", [5]),
        ("sync", [1]),
        ("(a+b) [x", [1]),
        ("\\", []),
    ]:
        page.type("#trials input", words)
        assert listed(page) == trials, words


def test_a_row_shows_that_it_opens_and_does_so_by_keyboard(show):
    store("out", FAULTS)
    page = show("out")
    arrow = "getComputedStyle(document.querySelector('.trial td'), '::before')"
    closed = page.evaluate(f"{arrow}.transform")
    assert page.evaluate(f"{arrow}.content") != "none"
    page.evaluate("document.querySelector('tr.trial').focus()")
    page.press(" ")
    assert len(page.texts(".trial[aria-expanded=true] + .detail")) == 1
    assert page.evaluate(f"{arrow}.transform") != closed
    page.press("Enter")
    assert page.texts(".detail, .trial[aria-expanded=true]") == []


def test_a_mutants_row_has_its_outcome_and_its_message(show):
    store("out", MUTANTS)
    page = show("out")
    assert page.texts("#trials th")[-2:] == ["outcome", "message"]
    assert page.texts("tr.trial:nth-child(2) td")[-2:] == [
        "fails to start without naming the culprit",
        "cannot start",
    ]


def test_long_outcomes_and_messages_fit_the_page(show):
    lines = [">>> 'size 0'", "the argument must be between 1 and 9 " * 5]
    long = {"text": "x" * 300, "mutant": "env_missing_parent", "said": lines[0], "key_lines": lines}
    option = "maxmemory-eviction-tenacity"
    store("out", [*MUTANTS, mutant("silently_overridden", option, "ConfDiagDetector", **long)])
    page = show("out")
    assert page.texts(".of-said")[-1] == " ".join(lines).strip()
    frame = "document.querySelector('#trials .scroll')"
    assert page.evaluate(f"{frame}.scrollWidth - {frame}.clientWidth") == 0
