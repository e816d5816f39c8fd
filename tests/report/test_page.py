"""The HTML page, in Chromium."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import wait_until
from helpers.report import (
    FAULTS,
    MUTANTS,
    TWO_FAULTS,
    fault,
    mutant,
    nasty_store,
    random_faults,
    report,
    store,
    write_requests,
    write_results,
)

# isort: split
from browser import chromium

pytestmark = pytest.mark.unsanitized

PAGE = Path("page.html")


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def show(browser):
    """Whatever a test does with a page, it must log nothing and ask for nothing."""

    def open_page(*args, status=0, **view):
        report(*args, "-o", PAGE, status=status)
        browser.open(PAGE, **view)
        return browser

    yield open_page
    assert browser.complaints() == []
    assert browser.requests() == [PAGE.resolve().as_uri()]


def listed(page):
    """The ids in the table of one campaign."""
    return [int(text) for text in page.texts("tr.trial td:first-child")]


def plots(page):
    return page.evaluate("[...document.querySelectorAll('figure')].map(f => f.dataset.plot)")


def choose(page, label, value):
    page.evaluate(f"""{{ const select = document.querySelector('select[aria-label="{label}"]');
        select.value = {json.dumps(value)}; select.dispatchEvent(new Event('change')) }}""")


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


def test_a_click_on_a_plot_or_a_finding_filters_the_table(show):
    store("out", FAULTS)
    page = show("out")
    for selector, tip, trials in [
        ("[data-plot=call-by-verdict] .hit", "write, silent corruption: 2 trials", [3, 4]),
        ("[data-plot=error-by-verdict] .hit", "EIO, silent corruption", [4]),
        ("[data-plot=invocation-by-verdict] .hit", "3 to 9, hang", [2]),
        ("[data-plot=failures-by-call] .hit", "write, error exit: 1 of 3", [5]),
        ("[data-plot=value-by-call] .hit", "to 18446744073709551615", [6]),
        (".tally a", "not triggered", [7]),
        (".finding[open] [data-finding]", "2 trials", [3, 4]),
    ]:
        page.click(selector, tip)
        assert listed(page) == trials
    page.click(".chips button")
    assert len(listed(page)) == len(FAULTS)
    page.click(".finding[open] .command button")
    wait_until(lambda: page.texts(".finding[open] .command button")[0] != "Copy")
    assert page.evaluate("String(getSelection())").strip().endswith("out 3")


@pytest.mark.parametrize("view", [{}, {"width": 360, "dark": True}], ids=["wide", "narrow"])
def test_each_plot_has_axes_and_a_legend_and_fits(show, view):
    store("out", random_faults(600))
    write_requests("values", "clean", "invalid")
    page = show("out", "values", **view)
    expected = """verdict-shares findings-over-trials call-by-verdict failures-by-call
        error-by-verdict invocation-by-verdict value-by-call value-by-invocation
        failures-over-trials corruption-by-call trials-by-call errorload-validity errorload-cost"""
    assert plots(page) == expected.split()
    assert (
        page.evaluate("""[...document.querySelectorAll('figure')].filter(figure => {
        const picture = figure.querySelector('svg'), box = picture.getBBox();
        return !picture.querySelector('.legend') || !picture.querySelector('.quiet') ||
            box.x < -1 || box.x + box.width > picture.width.baseVal.value + 1;
        }).map(figure => figure.dataset.plot)""")
        == []
    )
    assert page.evaluate("document.documentElement.scrollWidth") == view.get("width", 1200)
    page.click(".pager button", "Next")
    assert page.texts("[role=status]") == ["51 to 100 of 600 trials"]


def test_a_plot_is_saved_with_its_colours(show):
    store("out", FAULTS)
    page = show("out", dark=True)
    page.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(Path.cwd()))
    page.click("[data-plot=call-by-verdict] button", "Save")
    saved = Path("call-by-verdict.svg")
    wait_until(lambda: saved.exists() and saved.stat().st_size)
    picture = ElementTree.parse(saved).getroot()
    assert {"Verdicts of each call", "write", "crash"} <= set(picture.itertext())
    fills = {node.get("fill") for node in picture.iter()}
    assert {"rgb(26, 30, 36)", "rgb(240, 127, 60)"} <= fills and "var(" not in saved.read_text()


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


def test_errorloads_alone_make_a_page(show):
    write_requests("values", "clean", "clean", "empty", "no_reply")
    page = show("values", "--price-in", "1000", "--price-out", "0")
    assert {"50.0%", "$4"} <= set(page.texts("svg text"))
