"""Links, Back and reloading, in Chromium."""

import pytest
from harness import wait_until
from helpers.page import in_view, listed
from helpers.report import FAULTS, fault, store

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize(
    ("selector", "trials"),
    [
        (".finding[open] [data-finding]", [3, 4]),
        (".tally [data-verdict=hang]", [2]),
        ("[data-plot=call-by-verdict] .hit", [3, 4]),
    ],
    ids=["seen-in", "tally", "cell"],
)
def test_back_returns_to_where_the_table_was_called_from(show, selector, trials):
    store("out", FAULTS)
    page = show("out", height=500)
    page.click(selector)
    assert listed(page) == trials and in_view(page, "tr.trial") and not in_view(page, selector)
    page.type("#trials input", "e")
    page.go(-1)
    wait_until(lambda: in_view(page, selector))
    assert len(listed(page)) == len(FAULTS)
    page.go(1)
    wait_until(lambda: in_view(page, "tr.trial"))
    assert listed(page) == trials


def test_a_finding_has_a_link_that_unfolds_it(show):
    store("out", (fault("crash", path=f"file{i}") for i in range(40)))
    page = show("out")
    links = page.evaluate("[...document.querySelectorAll('a.place')].map(link => link.hash)")
    assert len(set(links)) == 40

    def is_shown(link):
        return in_view(page, link) and page.texts(f"{link}[open]") != []

    for _ in range(2):
        page.click(f"{links[3]} a.place")
        assert page.evaluate("location.hash") == links[3] and is_shown(links[3])
        page.click(f"{links[3]} .sentence")
        assert not is_shown(links[3])
    page.evaluate(f"location.hash = '{links[35]}'")
    wait_until(lambda: is_shown(links[35]))
    page.click("#findings h2 button", "Open all")
    page.click(f"{links[20]} a.place")
    page.reload()
    wait_until(lambda: is_shown(links[20]))
    assert show("out", fragment=links[36]) and is_shown(links[36])


def test_the_view_of_the_table_survives_a_reload(show):
    store("out", FAULTS)
    page = show("out")
    page.type("#trials input", "write & EIO")
    page.type("#trials input", "write error=EIO")
    page.click("#trials th button", "trial")
    page.click("#trials th button", "trial")
    link = page.evaluate("location.hash")
    page.reload()
    assert listed(page) == [5, 4]
    wait_until(lambda: in_view(page, "tr.trial"))
    page.click("nav a", "Coverage")
    page.reload()
    assert listed(page) == [5, 4]
    assert page.evaluate("document.querySelector('#trials input').value") == "write error=EIO"
    assert listed(show("out", fragment=link)) == [5, 4]


def test_back_from_a_finding_finds_the_row_still_open(show):
    store("out", FAULTS)
    page = show("out", height=500)
    page.type("#trials input", "accept4")
    page.click("tr.trial")
    page.click(".detail a")
    assert not in_view(page, ".detail")
    page.go(-1)
    wait_until(lambda: in_view(page, ".detail"))
    assert listed(page) == [2]


def test_an_address_with_nonsense_shows_every_trial(show):
    store("out", FAULTS)
    page = show("out", fragment="#trials?sort=-none&__proto__=1&colour=%ff<b>")
    assert len(listed(page)) == len(FAULTS)
