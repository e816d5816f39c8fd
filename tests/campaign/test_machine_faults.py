"""Conditions in the default plan, and failed calls with their real side effects."""

import json
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAMS, sysfault, validate
from helpers.campaign import HANDLING, ONLY_CALLS, campaign, functions, only, write_errorload

FETCHING = str(PROGRAMS / "fetching")
CONDITIONS = "--kinds=condition"


def target(**keys):
    Path("t.json").write_text(json.dumps({"format": "sysfault-target", "version": 1, **keys}))
    return ["--target", "t.json"]


def client(flaw):
    return target(setup=[{"run": [FETCHING, "daemon"]}], start=[FETCHING, flaw])


def conditions_of(trials):
    texts = [trial["faults"][0] for trial in trials if trial["fault_kind"] == "condition"]
    return {text.removeprefix("condition=").split(":")[0] for text in texts}


def test_a_full_disk_fails_the_retry_too_and_the_shell_command_shows_it():
    done = campaign("--", HANDLING, "blind_retry")
    (finding,) = done.findings
    assert (finding["verdict"], finding["fault_kind"]) == ("silent_corruption", "condition")
    assert finding["summary"].endswith('when the disk fills at write on "saved"')
    assert conditions_of(done.trials) == {
        "disk-full",
        "disk-broken",
        "read-only",
        "disk-slow",
        "no-descriptors",
    }
    assert done.trials[0]["faults"][0].startswith("condition=disk-full")
    assert sysfault("replay", "out", finding["id"]).returncode == 1
    subprocess.run(finding["shell"], shell=True, check=True)
    assert Path("saved").read_text() == ""
    for trial in done.trials:
        validate(trial, "trial")


def test_a_short_write_on_a_filling_disk_replaces_the_file():
    Path("saved").write_text("old")
    (finding,) = campaign(CONDITIONS, "--", HANDLING, "one_write").findings
    assert finding["faults"][0].startswith("condition=disk-full:after=3000:")
    assert (finding["verdict"], finding["evidence"].split()[0]) == ("silent_corruption", "saved")


def test_a_condition_that_begins_earlier_joins_the_finding_of_the_call_that_is_to_blame():
    done = campaign("--kinds=call,condition", "--", HANDLING, "cache_first")
    (finding,) = done.findings
    assert (finding["fault_kind"], finding["path"]) == ("call", "saved")
    joined = {(trial["fault_kind"], trial["path"]) for trial in done.trials if "finding" in trial}
    assert {("condition", "/tmp/handling.cache"), ("condition", "saved")} <= joined


def test_output_that_is_lost_on_a_full_disk_is_shown_with_dev_full():
    (finding,) = campaign(CONDITIONS, "--", "sh", "-c", "echo word; true").findings
    assert finding["shell"] == "sh -c 'echo word; true' > /dev/full"


def test_memory_runs_out_for_brk_and_mmap_at_once(engine):
    done = campaign(CONDITIONS, "--engine", engine, "--", HANDLING, "unchecked_heap")
    assert done.kinds == [("crash", "brk")]
    assert "ulimit -d" in done.findings[0]["shell"]


@pytest.mark.parametrize("link", [[], ["-static"]])
def test_a_program_that_checks_its_memory_has_no_finding(link):
    source = Path(__file__).parent.parent / "programs/handling.c"
    subprocess.run(["cc", *link, "-o", "handling", source], check=True)
    done = campaign(CONDITIONS, "--", "./handling", "checked_heap")
    assert done.findings == []
    assert done.verdicts == {"error_exit"}


def test_an_errno_for_brk_becomes_its_real_refusal():
    done = campaign(*only("brk", "ENOMEM"), "--", HANDLING, "checked_heap")
    assert done.findings == []
    assert "condition" in {trial["fault_kind"] for trial in done.trials if trial["fired"]}


def test_a_time_that_a_slow_disk_changes_is_no_wrong_result():
    done = campaign(CONDITIONS, "--", HANDLING, "timed")
    assert done.findings == []
    slowed = [trial for trial in done.trials if "disk-slow" in trial["faults"][0]]
    assert slowed and {trial["verdict"] for trial in slowed} == {"no_change"}


@pytest.mark.unsanitized
def test_a_program_that_waits_for_space_does_not_hang():
    done = campaign(*write_errorload(rules=[{"condition": "disk-full"}]), "--", HANDLING, "patient")
    assert done.verdicts == {"no_change"}
    assert any("condition was ended" in note for note in done.report["not_covered"])


def test_an_errorload_has_conditions():
    load = write_errorload(rules=[{"condition": "disk-full", "paths": ["sav*"]}])
    done = campaign(*load, "--", HANDLING, "blind_retry")
    assert [(trial["fault_kind"], trial["path"]) for trial in done.trials] == [
        ("condition", "saved")
    ]
    assert done.kinds == [("silent_corruption", "write")]


def test_a_careful_client_has_no_finding():
    done = campaign(*client("none"))
    assert done.findings == []
    assert conditions_of(done.trials) >= {"peer-down", "peer-closed", "peer-silent", "peer-slow"}
    assert "not_triggered" not in done.verdicts


def test_a_reply_that_ends_early_is_found():
    (finding,) = campaign(CONDITIONS, *client("takes_any_end")).findings
    assert finding["verdict"] == "silent_corruption"
    assert "the peer closes early" in finding["summary"]


@pytest.mark.unsanitized
def test_a_client_with_no_timeout_hangs_on_a_silent_peer():
    (finding,) = campaign(CONDITIONS, *client("no_timeout")).findings
    assert (finding["verdict"], finding["hang"]) == ("hang", "blocked")
    assert "fetch" in functions(finding["hang_stack"])


@pytest.mark.unsanitized
def test_a_timeout_longer_than_the_trial_is_no_hang():
    done = campaign(CONDITIONS, *client("long_timeout"))
    assert done.findings == []
    assert any("silence was ended" in note for note in done.report["not_covered"])


@pytest.mark.parametrize(
    ("how", "kinds"),
    [("half_checks_port", [("silent_corruption", "connect")]), ("checks_port", [])],
)
def test_a_connection_in_progress_is_refused_only_later(how, kinds):
    assert campaign(ONLY_CALLS, *client(how)).kinds == kinds


def test_a_dead_socket_stays_dead_and_a_process_is_not_its_own_failing_peer():
    done = campaign("--", FETCHING, "itself")
    assert done.findings == []
    assert any(":reset" in trial["faults"][0] and trial["fired"] for trial in done.trials)
    assert not any(name.startswith("peer") for name in conditions_of(done.trials))


def test_a_unix_socket_is_reset():
    assert campaign(ONLY_CALLS, "--", FETCHING, "pair").kinds == [("silent_corruption", "recvfrom")]


@pytest.mark.parametrize(
    ("how", "effects"), [("server", []), ("server_unguarded", ["crashes with SIGPIPE"])]
)
def test_a_broken_pipe_raises_sigpipe_unless_the_call_forbids_it(how, effects):
    request = {"send": "?", "expect": "r{599}\n"}
    server = target(
        start=[FETCHING, how],
        port=7100,
        grace="200ms",
        ready={**request, "connection": "fresh"},
        workload=[{**request, "repeat": 3}],
    )
    done = campaign(*only("sendto", "EPIPE"), *server)
    assert [finding["effect"] for finding in done.findings] == effects
    assert all(trial["fired"] for trial in done.trials)


@pytest.mark.parametrize(
    ("how", "count"), [("restarting_handler", 1), ("wait_after_exec", 0), ("wait_blocked", 0)]
)
def test_poll_is_interrupted_only_where_a_handler_can_run(how, count):
    done = campaign(ONLY_CALLS, "--", HANDLING, how)
    assert len(done.findings) == count
    assert any("EINTR" in trial["faults"][0] for trial in done.trials) == bool(count)


@pytest.mark.parametrize(
    ("rule", "command", "is_lie"),
    [
        ("flock:error=EINTR:when=1", ["flock", "lock", "true"], False),
        ("recvfrom:retval=0", [FETCHING, "pair"], False),
        ("write:error=EAGAIN:when=1:fd=socket", [FETCHING, "pair"], False),
        ("write:error=EAGAIN:when=1:fd=file", [FETCHING, "pair"], True),
        ("brk:error=ENOMEM:when=3", [HANDLING, "checked_heap"], True),
    ],
)
def test_ordinary_faults_are_no_lies(rule, command, is_lie):
    (trial,) = campaign(*write_errorload(rules=[f"inject={rule}"]), "--", *command).trials
    assert trial["fired"]
    assert (trial["realism"] == "lie") == is_lie
