"""--http: finding the port, and taking the golden replies as the expectation."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from harness import refused, sysfault
from helpers.campaign import campaign, read_trials
from helpers.http_target import PAGE, SERVER, assert_passes, http_target, one_trial

READ = "inject=readv:error=EIO"
WRITE = "inject=write:error=ENOSPC"
ITEMS = ["POST /items first", "POST /items second", "/items"]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def http(requests, *flaws):
    Path("page").write_text(PAGE)
    return [*(word for request in requests for word in ("--http", request)), "--", SERVER, *flaws]


@pytest.mark.parametrize(
    "how",
    [
        ["ipv6"],
        ["any_port", "metrics"],
        pytest.param(["mute_port", "metrics", "ipv6"], marks=pytest.mark.full),
    ],
    ids=" ".join,
)
def test_the_port_is_found(how):
    trial = one_trial(READ + ":when=1", "-j1", *http(["/health", "/page"], *how))
    assert trial["evidence"].startswith('"GET /page" failed with 500')
    assert ("to which no request went" in str(trial.get("not_covered"))) == ("metrics" in how)


@pytest.mark.full
def test_each_request_goes_to_the_port_that_has_its_page_even_in_a_child():
    options = http(["/metrics", "/page"])[:-1]
    script = f"{SERVER} metrics any_port & wait"
    trial = one_trial(READ + ":when=1", *options, "sh", "-c", script)
    assert trial["evidence"].startswith('"GET /page" failed with 500')
    assert not trial.get("not_covered")


def test_a_named_port_is_used_even_on_ipv6():
    assert_passes("--port", "6001", *http(["/metrics"], "metrics", "ipv6"))
    message = refused("profile", "-o", "p", "--port=6001", *http(["/metrics", "/page"], "metrics"))
    assert '"GET /page" failed with 404' in message


@pytest.mark.full
def test_a_target_needs_no_port_and_its_set_up_is_not_the_server():
    steps = [{"http": "/page", "golden": True}, {"run": "echo {port}", "expect": r"^[1-9]\d{4}$"}]
    target = http_target("any_port", setup=f"{SERVER} >/dev/null & sleep 0.1", workload=steps)
    document = json.loads(Path("http.json").read_text())
    del document["port"]
    Path("http.json").write_text(json.dumps(document))
    assert_passes(*target)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ([], "listens on no TCP port"),
        slow(["mute_port"], "answers HTTP on none of its ports: 6000"),
    ],
)
def test_a_server_without_a_port_for_http_is_an_error(how, message):
    options = http(["/health"], "no_port", *how)
    assert message in refused("profile", "-o", "p", "--timeout=600ms", *options)


@pytest.mark.full
def test_a_wrong_port_is_an_error_that_names_the_right_one():
    message = refused("profile", "-o", "p", "--port=7001", *http(["/health"]), timeout=300)
    assert "was refused on port 7001; it listens on port 7000" in message


@pytest.mark.full
def test_the_port_is_found_although_an_unknown_page_is_slow():
    Path("health").write_text("up")
    Path("slow.py").write_text(
        "import http.server as h, time\n"
        "class Slow(h.SimpleHTTPRequestHandler):\n"
        "    def send_error(self, *args):\n"
        "        time.sleep(1.5)\n"
        "        super().send_error(*args)\n"
        "h.ThreadingHTTPServer(('127.0.0.1', 0), Slow).serve_forever()\n"
    )
    assert_passes("--http", "/health", "--", sys.executable, "slow.py")


def test_an_error_is_not_taken_as_the_expected_reply():
    message = refused("profile", "-o", "p", "--port=7000", *http(["/health", "/typo"]))
    assert '"GET /typo" failed with 404 Not Found' in message
    assert "correct the request" in message


@pytest.mark.full
def test_an_error_in_the_first_request_ends_the_wait_for_the_start():
    assert '"GET /typo" failed with 404' in refused("profile", "-o", "p", *http(["/typo"]))


@pytest.mark.parametrize(
    ("requests", "flaws", "rule", "effect"),
    [
        # Only the request that tests for readiness meets this fault.
        slow(["/page"], ["swallow"], READ + ":when=1", "gives a wrong reply"),
        slow(["/health", "/page"], ["remember"], READ + ":when=1", "gives a wrong reply"),
        slow(["/health", "/page"], ["stuck"], READ + ":when=1", "does not recover"),
        (["/health", "/page"], ["cut"], READ + ":when=1", "fails a request openly, and recovers"),
        slow(["/health", "/status"], ["swallow"], READ, "gives a wrong reply"),
        slow(
            ["/status"],
            [],
            "inject=accept:delay_enter=1100ms:when=2",
            "behaves as in the golden run",
        ),
        (["/status"], [], READ + ":when=1", "behaves as in the golden run"),
        (ITEMS, [], WRITE + ":when=1", "fails a request openly, and recovers"),
        slow(ITEMS, ["swallow"], WRITE + ":when=2", "loses acknowledged data"),
        slow(["POST /items a", "/page"], ["swallow"], READ + ":when=2", "gives a wrong reply"),
        (ITEMS, ["swallow", "cache"], WRITE + ":when=2", "loses acknowledged data"),
        (ITEMS[:1], [], WRITE, "fails a request openly, and recovers"),
    ],
)
def test_replies_are_compared_with_the_golden_ones(requests, flaws, rule, effect):
    trial = one_trial(rule, "--port=7000", *http(requests, *flaws))
    assert trial["effect"] == effect


def test_only_an_acknowledged_write_can_be_lost_in_a_crash():
    """The server never syncs."""
    done = campaign("--kinds=kill,power_cut", "--port=7000", *http(ITEMS))
    lost = [trial for trial in done.trials if trial["verdict"] != "no_change"]
    assert {(trial["fault_kind"], trial["verdict"]) for trial in lost} == {
        ("power_cut", "not_durable")
    }
    assert any('the reply to "GET /items"' in trial["evidence"] for trial in lost)


@pytest.mark.full
def test_the_other_commands_work_on_such_a_campaign():
    body = """{"it's": "`x` {i}"}"""
    requests = ["/page", f"POST /echo {body}"]
    options = ["--kinds=call", "-Ppage", "--http-header", "X-Key: a b"]
    options += http(requests, "swallow", "any_port")
    done = campaign(*options)
    assert done.verdicts >= {"silent_corruption"}
    trial = next(trial for trial in done.trials if trial["verdict"] == "silent_corruption")
    assert "silent_corruption" in sysfault("replay", "out", trial["id"]).stdout
    assert sysfault("recheck", "out").returncode == 1
    assert campaign(*options).trials == done.trials
    assert "--fresh" in refused("campaign", "-o", "out", "--http=/health", *options)

    report = sysfault("report", "out", "--format", "markdown").stdout
    curl = shlex.split(re.search(r"^curl .*/echo$", report, re.M)[0])
    assert curl[curl.index("--data-raw") + 1] == body.replace("{i}", "1")
    assert "X-Key: a b" in curl
    printed = shlex.split(re.search(r"^sysfault campaign .*", report, re.M)[0])
    assert sysfault(*printed[1:]).returncode == 1
    assert len(read_trials("sysfault-out")) == len(done.trials)
    assert requests == [printed[i + 1] for i, word in enumerate(printed) if word == "--http"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--http", "orders"], '--http "orders": http: "orders" is no request'),
        (["--http", "post /orders"], "a method in capitals"),
        (["--http", "/a b"], "a body needs a method"),
        (["--http", "/{captured:id}"], 'captures "id"'),
        (["--http", "/", "--http-header", "X"], "write it as 'NAME: VALUE'"),
        (["--port", "80"], "need --http"),
    ],
)
def test_bad_options_are_refused(options, message):
    assert message in refused("profile", "-o", "p", *options, "--", SERVER)


def test_a_target_has_steps_instead():
    assert "--http needs a command" in refused("profile", "-o", "p", "--http=/", *http_target())
