"""The plots of the HTML page, in Chromium."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import wait_until
from helpers.page import in_view, listed, plots
from helpers.report import (
    FAULTS,
    fault,
    mutant,
    random_faults,
    store,
    write_requests,
)

pytestmark = pytest.mark.unsanitized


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


def test_errorloads_alone_make_a_page(show):
    write_requests("values", "clean", "clean", "empty", "no_reply")
    page = show("values", "--price-in", "1000", "--price-out", "0")
    assert {"50.0%", "$4"} <= set(page.texts("svg text"))


def test_a_plot_is_one_tab_stop_whose_cells_the_arrows_reach(show):
    store("out", FAULTS)
    page = show("out")

    def after(*keys):
        for key in keys:
            page.press(key)
        return page.evaluate("document.activeElement.firstChild.textContent")

    page.evaluate("document.querySelector('[data-plot=call-by-verdict] button').focus()")
    assert after("Tab").startswith("write, silent corruption")
    assert after("ArrowRight").startswith("write, error exit")
    assert after("ArrowLeft", "ArrowDown").startswith("read, crash")
    page.press(" ")
    assert listed(page) == [6] and in_view(page, "tr.trial")
    page.go(-1)
    assert after("ArrowUp").startswith("write, silent corruption")
    page.press("Enter")
    assert listed(page) == [3, 4]
    page.go(-1)
    assert after("Tab") == "Save SVG"


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (
            [fault("no_change")],
            "call-by-verdict error-by-verdict invocation-by-verdict trials-by-call",
        ),
        ([mutant("diagnosed")], "option-by-verdict generator-by-verdict"),
    ],
    ids=["faults", "mutants"],
)
def test_a_page_without_findings_has_no_empty_plot(show, records, expected):
    store("out", records)
    page = show("out")
    assert plots(page) == ["verdict-shares", *expected.split()]
    assert page.texts("#findings h2") == ["Findings"]
    assert "findings come first" not in page.texts("#plots")[0]
