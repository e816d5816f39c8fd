"""Chromium, for the tests of the page."""

from pathlib import Path

import pytest
from helpers.report import report

# isort: split
from browser import chromium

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
    assert set(browser.requests()) == {PAGE.resolve().as_uri()}
