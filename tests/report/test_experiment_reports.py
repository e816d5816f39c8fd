"""`sysfault report` on an experiment's folder."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import refused
from helpers import markdown
from helpers.report import NASTY, report, summary
from helpers.saved import STILL_WAITING, Experiment, game_day, waiting_trace

SILENT = [{"text": "peer-silent:peer=:5432"}]
LINE = "load_orders (shop.py:41)"


def junit_cases(folder):
    suite = ElementTree.fromstring(report(folder, "--format", "junit")).find("testsuite")
    cases = {case.get("name"): case.find("*") for case in suite}
    assert int(suite.get("failures")) == len(list(suite.iter("failure")))
    return {name: None if child is None else child.tag for name, child in cases.items()}


def test_json_has_the_counts_and_the_line():
    result = summary(game_day().save())
    assert (result["passed"], result["aborted"]) == (False, False)
    assert [phase["fired"] for phase in result["phases"]] == [0, 40, 0, 43, 0, 1, 0]
    assert [phase["name"] for phase in result["phases"] if not phase["passed"]] == [
        "database silent"
    ]
    down, silent = result["phases"][1], result["phases"][3]
    assert {name: (p["ok"], p["failed"]) for name, p in down["probes"].items()} == {
        "orders": (0, 50),
        "health": (50, 0),
    }
    assert down["probes"]["orders"]["errors"] == [{"error": "no answer within 500ms", "count": 50}]
    assert down["not_seen"] == ["app: No trace shows which code met peer-down:peer=:5432."]
    assert silent["location"]["line"] == 41 and "location" not in down
    assert [(s["target"], s["first"]) for s in silent["stacks"]] == [("app", 20.2), ("app", 21)]


@pytest.mark.parametrize("form", ["text", "html", "junit", "markdown"])
def test_every_format_names_the_reason_and_the_line(form):
    text = report(game_day().save(), "--format", form)
    assert text.index("health: 50 attempts failed") < text.index(LINE)
    assert "still waiting" in text


def test_a_failed_recovery_names_the_code_of_the_phase_before():
    day = Experiment().phase("silent", 10, SILENT, {"orders": "allowed"}, waiting_trace())
    day.phase("after", 5, failing={"orders": "failed"}, recover_within=1)
    assert summary(day.save())["phases"][1]["location"]["line"] == 41
    assert f'{LINE} in app met the fault of "silent"' in report("out")


def test_no_code_is_named_for_a_fault_that_never_fired():
    faults = [*SILENT, {"text": "disk-full", "fired": 0, "unfired_reason": "nothing was written"}]
    Experiment().phase("both", 10, faults, trace=waiting_trace()).save()
    (phase,) = summary("out")["phases"]
    assert "location" not in phase and len(phase["stacks"]) == 2
    assert phase["not_seen"] == ["app: disk-full never fired, so it was not tested."]
    assert "never fired: nothing was written" in report("out")


def test_an_abort_leaves_phases_that_were_not_run():
    day = Experiment().phase("before", 2).phase("silent", 4, SILENT, {"health": "failed"}, [])
    day.abort("health failed 3 times in a row", "after").save()
    result = summary("out")
    assert result["aborted"] and result["phases"][2]["probes"]["health"]["ok"] == 0
    assert result["phases"][1]["not_seen"][0] == "The phase ran for only 4s of 60s."
    assert junit_cases("out") == {
        "before": None,
        "silent": "failure",
        "after": "skipped",
        "ran to its end": "failure",
    }
    for form in ("text", "html", "markdown"):
        text = report("out", "--format", form)
        assert "aborted in phase 2 of 3" in text and "3 times in a row" in text
        assert "not run" in text


def test_counts_that_a_killed_sysfault_never_saved_are_not_taken_for_zero():
    day = Experiment().phase("silent", 0, [SILENT[0] | {"fired": 0, "spans": []}], reasons=[])
    day.abort("sysfault was killed").save()
    for form in ("text", "html", "markdown", "junit"):
        text = report("out", "--format", form)
        assert "its counts are missing" in text
        assert "never fired" not in text and "no attempt" not in text


def test_junit_fails_exactly_when_the_experiment_does():
    day = Experiment().phase("calm", 1)
    assert set(junit_cases(day.save()).values()) == {None}
    day.result["passed"] = False
    assert "failure" in junit_cases(day.save()).values()


def test_a_lost_trace_does_not_stop_the_report():
    folder = game_day().save()
    trace = folder / "traces/4-app-1.jsonl"
    assert "would overwrite" in refused("report", folder, "-o", trace)
    trace.unlink()
    (gap,) = summary(folder)["phases"][3]["not_seen"]
    assert gap.startswith("app: Its trace cannot be read") and trace.name in gap


def test_what_only_campaigns_have_is_refused():
    folder = game_day().save()
    assert "junit or markdown" in refused("report", folder, "--format", "csv")
    assert "give it alone" in refused("report", folder, folder)
    assert "leave out --finding" in refused("report", folder, "--finding", "1")
    assert "give the directory" in refused("report", folder / "experiment.json")
    assert "would overwrite" in refused("report", folder, "-o", folder / "experiment.json")


def edges(page, selector):
    """Where each element starts and ends, in seconds of the game day."""
    return page.evaluate(f"""{{
        const track = document.querySelector('.track').getBoundingClientRect();
        const seconds = x => Math.round((x - track.left) / track.width * 43);
        [...document.querySelectorAll('{selector}')].map(node => node.getBoundingClientRect())
            .map(box => [box.left, box.right].map(seconds)) }}""")


def test_the_page_draws_everything_on_one_axis(show):
    page = show(game_day().save(), scripts=False)
    assert page.texts("h1") == ["shop: failed in 1 of 7 phases"]
    assert page.texts(".suspect code") == [LINE] and STILL_WAITING in page.texts(".suspect")[0]
    assert page.texts("header .gaps li") == ["Not everything was seen in database down."]
    assert edges(page, ".phases .label.failed") == edges(page, ".strip .failed") == [[20, 30]]
    assert edges(page, ".strip .fault") == [[5, 30], [20, 30]]
    assert edges(page, ".track .marker.kill") == edges(page, ".track .marker.exit") == [[36, 36]]
    assert edges(page, ".strip .allowed") == [[5, 38], [35, 38]]


def test_a_slow_failure_is_not_drawn_over_later_successes(show):
    day = game_day()
    for attempt in day.result["probes"][1]["attempts"]:
        attempt["latency"] = 5 if attempt.get("outcome") else attempt["latency"]
        attempt["start"] += 0.1 * (round(attempt["start"] * 5) % 2)
    assert edges(show(day.save()), ".strip .failed") == [[20, 30]]


def test_the_keyboard_leads_from_the_verdict_to_the_stack(show):
    page = show(game_day().save(), width=400, dark=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    for key in ("Tab", "Tab", "Enter"):
        page.press(key)
    assert page.texts(":target[open] .culprit b") == ["load_orders"]


def test_users_text_stays_text(show):
    nasty = NASTY.removesuffix("\udcff")
    day = Experiment(name=nasty, probes=[nasty])
    day.phase(nasty, 1, [{"text": nasty, "target": nasty}], {nasty: "failed"}, waiting_trace())
    day.result["instances"] = [{"target": nasty, "name": nasty, "start": 0.5}]
    day.result |= {"warnings": [nasty], "command": nasty, "host": nasty}
    page = show(day.abort(nasty, nasty).save())
    assert page.texts("script, img") == []
    assert list(summary("out")["phases"][0]["probes"]) == [nasty]
    assert len(junit_cases("out")) == 3
    tree = markdown.parse(report("out", "--format", "markdown"))
    assert not {node.tag for node in tree.iter()} & {"html_inline", "html_block", "link", "image"}
    assert [len(row) for row in markdown.rows(tree)] == [6, 6]
    assert "\x1b" not in report("out") + report("out", "--format", "markdown")


def test_an_hour_makes_a_small_page_that_hides_no_failure():
    day = Experiment()
    times = [{"instance": "shop", "start": t, "end": t} for t in range(3600)]
    day.phase("crash loop", 3600, [{"kind": "kill", "text": "kill", "spans": times}])
    day.result["instances"] = [
        {"target": "app", "name": "shop", "start": t + 0.5, "end": t + 1} for t in range(3600)
    ]
    day.result["probes"][0]["attempts"][9001] |= {"outcome": "failed", "error": "status 500"}
    report(day.save(), "-o", "page.html")
    page = Path("page.html").read_text()
    assert len(page) < 300_000
    assert page.count('<path class="failed" d="M300 0H301') == 1
