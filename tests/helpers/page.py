"""Reading and working the HTML page in Chromium."""

import json


def listed(page):
    """The ids in the table of one campaign."""
    return [int(text) for text in page.texts("tr.trial td:first-child")]


def plots(page):
    return page.evaluate("[...document.querySelectorAll('figure')].map(f => f.dataset.plot)")


def choose(page, label, value):
    page.evaluate(f"""{{ const select = document.querySelector('select[aria-label="{label}"]');
        select.value = {json.dumps(value)}; select.dispatchEvent(new Event('change')) }}""")


def in_view(page, selector):
    """Whether the element's first line is in the window, below the bar of links."""
    return page.evaluate(f"""{{
        const {{top}} = document.querySelector({json.dumps(selector)}).getBoundingClientRect();
        top >= document.querySelector('nav').offsetHeight && top < innerHeight - 20 }}""")
