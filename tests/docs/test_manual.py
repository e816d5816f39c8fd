"""The manual's examples work, and its links lead somewhere.

A page's ```sh blocks run in order, in one empty folder. A block marked `sh full` runs only in
`make test-full`, and one marked `sh not-run` is only checked for options that do not exist.
"""

import os
import re
import subprocess

import pytest
from harness import BUILD, ROOT, sysfault

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Status 1 only says that there are findings, or that the program met its fault.
PRELUDE = 'set -e; sysfault() { command sysfault "$@" || [ $? = 1 ]; }\n'


def blocks(page, *marks):
    found = re.findall(r"^```sh ?(\S*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for mark, text in found if mark in marks]


def examples():
    for page in PAGES:
        if blocks(page, ""):
            yield pytest.param(blocks(page, ""), id=page.stem)
        if blocks(page, "full"):
            yield pytest.param(
                blocks(page, "", "full"), id=f"{page.stem}-full", marks=pytest.mark.full
            )


@pytest.mark.unsanitized
@pytest.mark.parametrize("script", list(examples()))
def test_the_examples_run(script):
    result = subprocess.run(
        ["bash", "-c", PRELUDE + "".join(script)],
        env=os.environ | {"PATH": f"{BUILD}:/usr/bin:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=1800,
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_options_and_links_exist(page):
    text = page.read_text()
    for command, words in re.findall(r"\bsysfault ([a-z]+)((?: +(?!--? )[^\s`|#;']+)*)", text):
        options = set(re.findall(r" (--[a-z-]+)", words)) - {"--help"}
        if options:
            assert options <= set(re.findall(r"--[a-z-]+", sysfault(command, "--help").stdout))
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists()
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
