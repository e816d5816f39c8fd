"""A service that fails, or is described wrongly, gives an error and never a finding."""

import json

import pytest
from harness import sysfault
from helpers.campaign import read_trials, write_errorload
from helpers.services import CLI, REDIS, error_of, write_target


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"start": "echo no room >&2; exit 3"}, "(exit status 3)\n    its output:\n    no room"),
        ({"start": ["no-such-database"]}, "no-such-database: command not found"),
        ({"start": "sleep 9", "timeout": "50ms"}, "did not begin to listen on port 6400"),
        ({"start": "yes"}, "it printed more than"),
        ({"setup": "seq 500; exit 1"}, "499\n    500"),
        pytest.param(
            {"ready": "false", "timeout": "2s"},
            'never became ready: "sh -c false"',
            marks=pytest.mark.full,
        ),
    ],
    ids=["exits", "missing", "deaf", "runs_away", "setup", "unready"],
)
def test_a_service_that_does_not_start_is_named_with_its_last_output(changes, words):
    said = error_of(REDIS | changes)
    assert 'error: the service "cache" failed: ' in said and words in said


@pytest.mark.full
def test_a_service_that_ignores_the_request_to_stop_cannot_be_saved():
    service = {**REDIS, "stop": {"signal": "HUP"}, "timeout": "2s"}
    assert "it does not stop" in error_of(service, prepare="true")


def test_a_service_that_dies_in_a_golden_run_is_blamed_for_it():
    said = error_of(REDIS, start=f"{CLI} shutdown; {CLI} ping")
    assert 'the service "cache" failed: it ended during the run' in said
    assert "Redis is now ready to exit" in said and "golden run of" not in said


@pytest.mark.parametrize("rest", ["", "; sleep 100"], ids=["alone", "under_a_shell"])
def test_a_service_that_dies_in_a_trial_makes_no_finding_and_spoils_no_other_trial(rest):
    service = {**REDIS, "start": f"redis-server --port 6400{rest}"}
    script = f"mkdir d || {CLI} shutdown nosave; {CLI} ping; true"
    rules = write_errorload(rules=["inject=mkdir,mkdirat:error=EIO", "fault=swapoff"])
    result = sysfault("campaign", "-o", "out", "-j1", *rules, *write_target(script, service))
    assert result.returncode == 125 and "1 trial could not be run" in result.stderr
    assert 'the service "cache" failed: it ' in result.stdout
    assert [trial["stdout"] for trial in read_trials()] == ["PONG\n"]
    assert not json.loads(sysfault("report", "out", "--format", "json").stdout)["findings"]


@pytest.mark.parametrize(
    ("services", "words"),
    [
        ([{"start": "x", "port": 1}], "services[0].name"),
        ([{"name": "a", "port": 1}], "services[0].start"),
        ([{"name": "a", "start": "x"}], "services[0]: a service needs an address"),
        ([{**REDIS, "prot": 1}], "did you mean port"),
        ([{**REDIS, "timeout": "0s"}], "services[0].timeout"),
        ([{**REDIS, "setup": {"http": "/"}}], "services[0].setup: the service is not running"),
        ([{**REDIS, "port": 7000}], "the target itself has the port 7000"),
        ([REDIS, {**REDIS, "port": 1}], 'services[1]: another service has the name "cache"'),
        ([REDIS, {**REDIS, "name": "b"}], '"cache" has the port 6400 already'),
    ],
)
def test_a_wrong_service_is_refused_with_its_place(services, words):
    assert words in error_of(*services, port=7000)
