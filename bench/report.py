"""How a report grows from 10,000 to 100,000 trials, and whether the larger page stays quick."""

import tempfile
import time
from functools import partial
from pathlib import Path

from browser import Browser, chromium
from measure import SYSFAULT, figure, goal, heading, medians, seconds
from synthetic_store import make_store, random_faults

SMALL, LARGE = 10_000, 100_000
ACTIONS = {
    "search": "const box = document.querySelector('#trials input'); box.value = 'failed 7a';"
    "box.dispatchEvent(new Event('input'))",
    "click on a cell": "document.querySelector('[data-plot=call-by-verdict] .hit')"
    ".dispatchEvent(new Event('click'))",
    "sort by call": "[...document.querySelectorAll('#trials th button')]"
    ".find(button => button.textContent == 'call').click()",
}


def command(directory: Path, trials: int, form: str) -> list[str]:
    output = str(directory / f"{trials}.{form}")
    return [SYSFAULT, "report", str(directory / str(trials)), "--format", form, "-o", output]


def megabytes(argv: list[str], directory: Path) -> float:
    seconds(["time", "--format", "%M", "--output", str(directory / "peak"), *argv])
    return int((directory / "peak").read_text()) / 1024


def milliseconds(browser: Browser, action: str) -> float:
    """Until the page is laid out again. The table does nothing for the view that it has already."""
    browser.evaluate("document.querySelector('.filters > button').click()")
    timed = f"const start = performance.now(); {action}; document.body.offsetHeight;"
    return float(browser.evaluate(f"{{ {timed} performance.now() - start }}"))


def seconds_to_open(browser: Browser, page: Path) -> float:
    start = time.perf_counter()
    browser.open(page)
    return time.perf_counter() - start


def measure_writing(directory: Path, form: str) -> None:
    small, large = command(directory, SMALL, form), command(directory, LARGE, form)
    took = medians({"small": partial(seconds, small), "large": partial(seconds, large)}, 3)
    memory = megabytes(small, directory), megabytes(large, directory)
    figure(f"{form}: {SMALL:,} trials", took["small"], f"s, {memory[0]:.0f} MB")
    figure(f"{form}: {LARGE:,} trials", took["large"], f"s, {memory[1]:.0f} MB")
    goal(f"{form}: time, for ten times the trials", took["large"] / took["small"], "x", most=12)
    goal(f"{form}: memory, for ten times the trials", memory[1] / memory[0], "x", most=10)


def measure_page(page: Path) -> None:
    goal(f"page of {LARGE:,} trials", page.stat().st_size / 1e6, "MB", most=20)
    with chromium() as browser:
        opened = medians({"open": partial(seconds_to_open, browser, page)}, 3)["open"]
        goal("opening it in Chromium", opened, "s", most=3)
        actions = {name: partial(milliseconds, browser, text) for name, text in ACTIONS.items()}
        for name, took in medians(actions, 5).items():
            goal(name, took, "ms", most=200)
        if browser.complaints():
            raise SystemExit(f"the page logged errors: {browser.complaints()}")


def main() -> None:
    heading("Reports of made-up campaigns, with a log line of its own in each trial")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for trials in (SMALL, LARGE):
            make_store(SYSFAULT, directory / str(trials), random_faults(trials))
        for form in ("html", "csv", "text"):
            measure_writing(directory, form)
        measure_page(directory / f"{LARGE}.html")


if __name__ == "__main__":
    main()
