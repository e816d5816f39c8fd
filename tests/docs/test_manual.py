"""The manual's examples give the results that it shows, and its options and links exist."""

import re

import pytest
from harness import ROOT, sysfault

from docs import examples

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LONG_EXAMPLES = {"campaigns", "durability", "errorloads", "fixing", "reports"}


def pages(selected):
    return pytest.mark.parametrize("page", selected, ids=lambda page: page.stem)


def anchors(page):
    """The anchors that GitHub generates for the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", examples.FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pages(
    [
        pytest.param(page, marks=pytest.mark.unsanitized if page.stem in LONG_EXAMPLES else ())
        for page in PAGES
        if re.search(r"(?m)^ *```console", page.read_text())
    ]
)
def test_the_examples_give_the_results_shown(page):
    if not examples.run(page.read_text()):
        pytest.skip("the page's examples show defects of Debian 12's programs")


@pages(PAGES)
def test_examples_are_well_formed_and_options_and_links_exist(page):
    text = page.read_text()
    examples.parse(text)
    for command, words in re.findall(r"\bsysfault ([a-z]+)((?: +(?!--? )[^\s`|#;']+)*)", text):
        options = set(re.findall(r" (--[a-z-]+)", words)) - {"--help"}
        if options:
            assert options <= set(re.findall(r"--[a-z-]+", sysfault(command, "--help").stdout))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
