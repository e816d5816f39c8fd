"""The HTML page, in Chromium."""

from pathlib import Path

import pytest
from helpers.page import choose, listed, plots
from helpers.report import (
    FAULTS,
    MUTANTS,
    TWO_FAULTS,
    fault,
    mutant,
    nasty_store,
    stack,
    store,
    write_results,
)

pytestmark = pytest.mark.unsanitized


def test_findings_come_first_and_need_no_script(show):
    store("out", FAULTS, unfinished=2)
    page = show("out", scripts=False)
    assert page.texts("h1") == ["app: 3 findings"]
    assert "8 of 10 planned faults" in page.texts(".partial")[0]
    assert page.texts(".finding .verdict") == ["silent corruption", "crash", "hang"]
    assert page.texts(".finding .tag") == ["a lie"]
    assert page.texts(".finding[open] .culprit") == ["save app.c:7"]
    card = page.texts(".finding[open]")[0]
    for words in ('write on "out.txt" fails with ENOSPC', "went on regardless", "out.txt is empty"):
        assert words in card
    assert "Real systems give this fault" in card and f"replay {Path.cwd()}/out 3" in card
    assert page.texts(".figures b") == ["4", "1", "0"]


def test_configurations_are_shown_by_option_and_generator(show):
    store("out", MUTANTS)
    page = show("out")
    assert {"option-by-verdict", "option-by-generator", "generator-by-verdict"} <= set(plots(page))
    assert page.texts(".finding[open] dd:first-of-type > *") == [
        "app.conf:3",
        "80",
        "threads 65536",
    ]
    page.click("[data-plot=option-by-generator] .hit", "dir, ConfTest: 1 of 1")
    assert listed(page) == [2]


def test_a_finding_says_how_many_of_its_mutants_are_not_listed(show):
    store("out", [mutant("crash", text=f"port {number}") for number in range(20)])
    listed_mutants = show("out").texts(".card dd pre:not(.added)")[0].strip().splitlines()
    assert listed_mutants == [*(f"port {number}" for number in range(1, 12)), "... and 8 more"]


def test_a_finding_and_its_trial_show_every_fault(show):
    store("out", [TWO_FAULTS])
    page = show("out")
    first = "inject=write:error=ENOSPC (fired 3 times)"
    second = "inject=fsync:retval=0 (fired once; a lie: it did not run)"
    assert page.texts(".card .faults li") == [first, second]
    page.evaluate("document.querySelector('tr.trial').click()")
    assert f"1. {first}; 2. {second}" in page.texts("tr.detail dd")


def test_campaigns_are_compared(show):
    store("model", FAULTS)
    store("random", FAULTS[:2] + FAULTS[4:5])
    store("options", MUTANTS)
    write_results("result.csv", ("read_1", 0), ("read_2", 4))
    page = show("model", "random", "options", "result.csv")
    assert page.texts("#comparison .total td") == "3 1 3 1 8 3 6 2".split()
    assert page.texts("[data-campaign='0'] .tag")[0] == "only here"
    assert page.texts("[data-campaign='1'] .tag") == ["in 2 of 4"]
    assert "failure-rate" in plots(page) and plots(page).count("call-by-verdict") == 2
    page.click("[data-plot=difference] .hit", "write, error exit: model 33.3%, random 100.0%")
    assert page.texts("tr.trial td:first-child") == ["model", "random"]
    choose(page, "Second campaign", 2)
    assert "option-by-generator" in plots(page)


@pytest.mark.parametrize("directory", ["faults", "mutants"])
def test_a_targets_bytes_stay_text(show, directory):
    nasty_store(directory)
    page = show(directory)
    page.click("tr.trial td")
    assert page.evaluate("[document.images.length, document.scripts.length]") == [0, 2]
    assert "</script><!--<img" in page.texts(".sentence")[0]
    assert r"\x1b[2J\xc2\x9b\x7f\u202e" in page.texts(".sentence")[0]
    assert "</script><!--<img" in page.texts(".detail")[0]


def test_a_flood_of_findings_is_folded_and_a_trial_leads_to_its_own(show):
    store("out", (fault("crash", path=f"file{i}") for i in range(40)))
    page = show("out")
    assert page.texts("#findings .more > summary") == ["10 more"]
    page.click("tr.trial", "file39")
    page.click(".detail a")
    assert "file39" in page.texts(".more[open] .finding[open] .sentence")[0]


def test_a_campaign_with_no_trial_claims_nothing(show):
    store("out", [], unfinished=3)
    page = show("out")
    assert page.texts("h1") == ["app: nothing was tested"]
    page.click("#trials input")
    assert plots(page) == listed(page) == []


def test_the_first_replay_command_needs_no_scrolling_on_a_laptop(show):
    deep = {"stack": stack(*(f"step{i}" for i in range(30))), "path": "some/long/path/" * 8}
    store("out", [*FAULTS[:2], fault("silent_corruption", **deep), *FAULTS[4:]], unfinished=2)
    page = show("out", width=1366, height=657)
    command = "document.querySelector('.finding[open] .command code')"
    assert " replay " in page.evaluate(f"{command}.textContent")
    assert page.evaluate(f"{command}.getBoundingClientRect().bottom") < 657
