"""Which phases pass, on a server of the test's own."""

import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    SYSFAULT,
    free_port,
    read_lines,
    refused,
    state_of,
    sysfault,
    validate,
    wait_until,
)
from helpers.attach import Child, is_traced, needs_root
from helpers.experiment import RULE, SLOW, Running, experiment, phase, write

pytestmark = needs_root  # Yama lets others trace only their children
FAULT = {"rule": RULE}


def test_a_failure_passes_only_where_it_is_allowed(app):
    phases = [
        phase("before"),
        phase("allowed", FAULT, may_fail=["work"]),
        phase("not allowed", FAULT),
        phase("too harmless", FAULT, must_fail=["work", "idle"]),
        phase("after"),
    ]
    got = experiment([app.probe("work"), app.probe("idle")], phases, app=app.target)
    assert got.status == 1 and not got.saved["passed"] and not got.saved["aborted"]
    assert got.states == ["passed", "passed", "failed", "failed", "passed"]
    assert re.fullmatch(r"probe work: \d+ of \d+ .* status 503", got.reasons("not allowed"))
    assert re.fullmatch(r"probe idle: it must fail, but .*", got.reasons("too harmless"))
    assert got.tally("allowed", "work")["allowed"] and not got.tally("allowed", "idle")["failed"]
    (trace,) = got.phases["allowed"]["traces"]
    records = read_lines(Path("out", trace["file"]))
    for record in records:
        validate(record, "trace")
    assert records[-1]["fired"] == got.phases["allowed"]["faults"][0]["fired"] > 0
    assert not is_traced(app.process.pid)


def test_each_fault_of_a_phase_must_fire(app):
    phases = [phase("half", FAULT, {"rule": "inject=mkdir:error=EIO"}, may_fail="work")]
    got = experiment([app.probe("work")], phases, app=app.target)
    assert got.status == 1
    assert re.fullmatch(r"inject=mkdir:error=EIO on app never fired: .+", got.reasons("half"))


def test_a_fault_that_no_attempt_met_is_no_pass(app):
    pause = {"pause": "1ms", "after": "900ms"}
    probes = [app.probe("idle", every="1h")]
    got = experiment(probes, [phase("short", pause, length="1s")], app=app.target)
    waited = max(each["start"] + each["latency"] for each in got.saved["probes"][0]["attempts"])
    spans = got.phases["short"]["faults"][0]["spans"]
    assert got.status == (not spans or waited < spans[0]["start"])
    assert not spans or ("no probe made an attempt" in got.reasons("short")) == got.status


def test_faults_overlap_each_with_its_own_times(app):
    later = {"rule": "chdir:error=EACCES", "after": "600ms", "for": "600ms"}
    first = FAULT | {"for": "900ms"}
    phases = [phase("both", first, later, length="1800ms", may_fail="work")]
    got = experiment([app.probe("work", every="50ms", within="10s")], phases, app=app.target)
    assert got.status == 0
    (one,), (two,) = (fault["spans"] for fault in got.phases["both"]["faults"])
    assert one["start"] < two["start"] <= one["end"] < two["end"]
    records = read_lines("out/traces/1-1.jsonl")
    errors = [record["errno"] for record in records if record["type"] == "fault"]
    assert errors == sorted(errors, reverse=True) and set(errors) == {"EIO", "EACCES"}
    attempts = got.saved["probes"][0]["attempts"]
    assert {each.get("outcome", "ok") for each in attempts if each["start"] > two["end"]} == {"ok"}


@pytest.mark.parametrize(("broken", "state"), [(0.5, "passed"), (1000, "failed")])
def test_recover_within(app, broken, state):
    phases = [
        phase("fault", FAULT, must_fail="sticky"),
        phase("after", length="2s", recover_within="1500ms"),
    ]
    got = experiment([app.probe("sticky", f"/sticky?{broken}")], phases, app=app.target)
    assert got.states == ["passed", state]
    assert ("after the 1.5s for recovery: status 503" in got.reasons("after")) == got.status
    assert got.status or got.tally("after", "sticky").get("recovered_after", 0) < 1.5 + 0.2


def test_may_fail_ends_with_the_faults_if_the_phase_asks_for_recovery(app):
    limits = {"may_fail": "sticky", "recover_within": "100ms", "length": "1s"}
    phases = [phase("brief", FAULT | {"for": "400ms"}, **limits)]
    got = experiment([app.probe("sticky", "/sticky?1000")], phases, app=app.target)
    tally = got.tally("brief", "sticky")
    assert got.status == 1 and 0 < tally["allowed"] < tally["failed"]


def test_thresholds_on_errors_and_latency(app):
    probes = [
        app.probe("third", every="30ms", within="6s", max_errors="60%"),
        app.probe("sleep", "/sleep?0.05", p95=SLOW),
    ]
    phases = [
        phase("own"),
        phase("errors", thresholds={"third": {"max_errors": "10%"}}),
        phase("count", thresholds={"third": {"max_errors": 100}}),
        phase("latency", thresholds={"sleep": {"p50": "40ms"}}),
    ]
    got = experiment(probes, phases)
    assert got.states == ["passed", "failed", "passed", "failed"]
    assert "and 10% may: status 503" in got.reasons("errors")
    assert re.fullmatch(r"probe sleep: its p50 latency is \S+, above 40ms", got.reasons("latency"))
    assert got.tally("own", "sleep")["p50"] >= 0.05


def test_a_request_that_hangs_is_not_excused_by_the_next_phase(app):
    phases = [
        phase("fault", FAULT | {"after": "100ms"}, length="500ms"),
        phase("after", length="500ms", recover_within="100ms"),
    ]
    got = experiment([app.probe("stuck", within="2s")], phases, app=app.target)
    assert got.states == ["failed", "passed"] and "no answer within 2s" in got.reasons("fault")


def test_it_does_not_start_unless_the_probes_hold(app):
    probes = [app.probe("work"), {"name": "gone", "tcp": f"127.0.0.1:{free_port()}"}]
    got = experiment(probes, [phase("fault", {"kill": True})], app=app.target)
    assert got.status == 1 and got.states == ["not_run"]
    assert re.search("probe gone does not hold.*refused", got.saved["abort_reason"])
    assert app.get("/work") == 200


def test_a_probe_aborts_only_with_failures_that_are_not_allowed(app):
    phases = [
        phase("allowed", FAULT, length="700ms", may_fail="work"),
        phase("harmful", FAULT, length="1h"),
        phase("never", {"kill": True}),
    ]
    got = experiment([app.probe("work", abort_after=2)], phases, app=app.target)
    assert got.status == 1 and got.states == ["passed", "aborted", "not_run"]
    assert got.saved["abort_reason"] == "probe work failed 2 times in a row: status 503"
    assert app.get("/work") == 200 and not is_traced(app.process.pid)


def test_each_kind_of_probe_holds(app):
    Path("plans").mkdir()
    Path("plans/check").write_text("#!/bin/sh\nsleep 1000 & echo $! >>pids; echo fine\n")
    Path("plans/check").chmod(0o755)
    put = {"method": "put", "headers": {"X-Token": "a b"}, "body": "{}", "expect": "^PUT a b {}$"}
    tcp = {"tcp": f"127.0.0.1:{app.port}", "within": SLOW}
    probes = [
        app.probe("put", "/idle", **put),
        app.probe("post", "/idle", body="x", expect="^POST", status=[200, 204]),
        app.probe("unwell", f"/peer?{free_port()}", status=503),
        {"name": "connect"} | tcp,
        {"name": "talk", "send": "GET /idle HTTP/1.0\r\n\r\n", "expect": "GET None"} | tcp,
        {"name": "script", "run": ["./check"], "expect": "fine", "within": SLOW},
        {"name": "shell", "run": "test -x check", "within": SLOW},
    ]
    path = write(probes, [phase("calm", length="1ms")], "plans/plan.json")
    proxy = {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": "", "NO_PROXY": ""}
    result = sysfault("experiment", "-o", "out", path, env=os.environ | proxy)
    assert result.returncode == 0, result.stdout
    for pid in Path("plans/pids").read_text().split():
        wait_until(lambda pid=pid: not state_of(pid))


@pytest.mark.parametrize(
    ("probe", "reason"),
    [
        ({"http": "/idle", "status": 201}, "status 200"),
        ({"http": "/idle", "expect": "POST"}, 'unexpected reply "GET None "'),
        ({"http": "/sleep?1000", "within": "50ms"}, "no answer within 50ms"),
        ({"tcp": "", "send": "GET /idle\r\n\r\n", "expect": "no"}, 'unexpected reply "GET None "'),
        ({"tcp": "", "expect": ".", "within": "50ms"}, "no answer within 50ms"),
        ({"run": "echo a; printf 'b\\033[2J' >&2; exit 3"}, "exit status 3: b\\x1b[2J"),
        ({"run": "kill -SEGV $$"}, "killed by SIGSEGV"),
        ({"run": ["sleep", "1000"], "within": "50ms"}, "no answer within 50ms"),
        ({"run": ["./absent"]}, "cannot run ./absent: No such file or directory"),
    ],
)
def test_each_way_to_fail_is_named(app, probe, reason):
    address = {"http": app.url(probe["http"])} if "http" in probe else {}
    address |= {"tcp": f"127.0.0.1:{app.port}"} if "tcp" in probe else {}
    got = experiment([{"name": "it", "within": SLOW} | probe | address], [phase("calm")])
    assert got.saved["abort_reason"].endswith(f": {reason}")


def test_https_trusts_what_it_is_told_to(app):
    certificate = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"openssl req -x509 {certificate} {names}".split(), check=True)
    port = free_port()
    probe = {"http": f"https://127.0.0.1:{port}/", "within": SLOW}
    serve = f"openssl s_server -www -cert ca.pem -key key.pem -accept 127.0.0.1:{port}"
    with Child(serve.split()) as server:
        while "ACCEPT" not in (line := server.stdout.readline()):
            assert line
        trusted = [probe | {"name": "ca", "ca_file": "ca.pem"}]
        trusted += [probe | {"name": "any", "insecure": True}]
        assert experiment(trusted, [phase("calm")], app=app.target).status == 0
        for more, words in [({}, "not trusted"), ({"ca_file": "absent.pem"}, 'check "ca_file"')]:
            got = experiment([probe | more | {"name": "p"}], [phase("calm")], app=app.target)
            assert got.status == 1 and words in got.saved["abort_reason"]


def test_a_password_in_a_url_is_not_saved(app):
    url = app.url("/idle?a@b").replace("//", "//me:secret@")
    got = experiment([app.probe("idle", http=url)], [phase("calm", length="1ms")])
    assert got.saved["probes"][0]["description"] == f"GET {app.url('/idle?a@b')}"
    assert not any("secret" in path.read_text() for path in Path("out").glob("*.*"))


def test_a_signal_goes_to_the_named_process(app):
    phases = [phase("stop", {"kill": "term"}, may_fail="idle"), phase("again", {"kill": True})]
    got = experiment([app.probe("idle")], phases, app=app.target)
    assert app.process.wait() == -signal.SIGTERM
    assert got.states == ["passed", "failed"]
    assert "kill SIGKILL on app never fired: the target was not running" in got.reasons("again")
    assert "end" in got.saved["instances"][0]


def test_a_dry_run_touches_nothing(app):
    probes = [{"name": "mark", "run": ["touch", "marked"]}]
    disk = {"condition": "disk-full", "path": "/tmp", "after": "1s"}
    path = write(probes, [phase("all", {"kill": True}, disk, length="5s")], app=app.target)
    result = sysfault("experiment", "-o", "out", "--dry-run", path)
    assert result.returncode == 0, result.stderr
    for words in (f"{app.process.pid} python", "touch marked", "SIGKILL", "disk-full on /tmp"):
        assert words in result.stdout
    assert app.get("/work") == 200 and os.listdir() == [path]


def test_an_earlier_result_is_kept_and_a_foreign_one_is_refused():
    path = write([{"name": "true", "run": ["true"], "within": SLOW}], [phase("a", length="1ms")])
    for _ in range(2):
        earlier = [file.read_text() for file in Path("out").glob("experiment.json")]
        assert sysfault("experiment", "-o", "out", path).returncode == 0
    assert [Path("out/earlier/1/experiment.json").read_text()] == earlier
    Path("mine").mkdir()
    Path("mine/report.html").write_text("mine")
    assert "mine: it holds report.html" in refused("experiment", "-o", "mine", path)
    write([{"name": "true", "run": ["true"], "within": SLOW}], [phase("long", length="1h")])
    with Running(path) as first:
        first.wait_for("phase")
        assert "another experiment is using it" in refused("experiment", "-o", "out", path)


def test_a_target_that_includes_sysfault_is_refused():
    path = write([{"name": "true", "run": ["true"]}], [phase("a", FAULT)], me={"pid": os.getpid()})
    message = refused("experiment", "-o", "out", path)
    assert re.search(r"plan.json: line 5.* targets.me: process \d+ includes sysfault", message)
    assert not Path("out").exists()


def test_a_terminal_gets_a_table_that_is_gone_at_the_end(app):
    path = write([app.probe("idle")], [phase("calm \x1b[2J", length="500ms")])
    master, slave = pty.openpty()
    argv = [SYSFAULT, "experiment", "-o", "out", path]
    with subprocess.Popen(argv, stdout=slave, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(slave)
        shown = b""
        with pytest.raises(OSError):
            while True:
                shown += os.read(master, 4096)
    os.close(master)
    assert process.returncode == 0 and b"\x1b[2J" not in shown
    assert re.search(rb"phase 1 of 1, .*\r\nprobe +ok +failed.*\r\nidle +\d+ +0", shown)
    assert shown.rindex(b"\x1b[4A\x1b[J") > shown.rindex(b"latest attempts")
