"""Target files, and the verdicts for a server whose flaws are known."""

import json
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, SYSFAULT, refused, validate
from helpers.campaign import ONLY_CALLS, PUT, campaign, only, toy, write_errorload


def one_trial(flaw, rule, *options, **changes):
    done = campaign(*options, *toy(flaw, **changes), *write_errorload(rules=[rule]))
    (trial,) = done.trials
    return trial


@pytest.mark.parametrize(
    ("flaw", "verdict", "evidence"),
    [
        ("", "handled", '"put item2" failed: error'),
        ("daemon", "handled", '"put item2" failed: error'),
        ("garble", "silent_corruption", '"put item2" got a wrong reply: what?'),
        ("stuck", "no_recovery", '"put probe" failed'),
        ("quit", "no_recovery", ""),
        ("exit", "error_exit", ""),
        ("leak", "degraded", "descriptors"),
        pytest.param("mute", "hang", '"put item2" got no answer', marks=pytest.mark.unsanitized),
    ],
)
def test_each_flaw_has_its_verdict(flaw, verdict, evidence):
    trial = one_trial(flaw, "inject=write:error=ENOSPC:when=2..4")
    assert trial["verdict"] == verdict
    assert evidence in trial.get("evidence", "")
    assert trial["step"] == "puts"
    assert ("hang_stack" in trial) == (verdict == "hang")


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("flaw", "verdict", "evidence"),
    [
        ("mute_at_restart", "hang", 'after a restart, "has item1" got no answer'),
        ("slow_at_restart", "no_recovery", "it cannot be started again"),
        ("exit_at_restart", "silent_corruption", "it cannot be started again"),
    ],
)
def test_a_timeout_after_a_restart_is_no_loss_of_data(flaw, verdict, evidence):
    trial = one_trial(flaw, "inject=write:error=ENOSPC:when=2")
    assert trial["verdict"] == verdict
    assert trial["evidence"].startswith(evidence)


@pytest.mark.parametrize(
    "other", [{"sleep": "1ms"}, {"send": "has nothing\n", "expect": "no\n"}], ids=["sleep", "query"]
)
def test_only_a_request_that_the_restart_checks_is_acknowledged_data(other):
    workload = [{**other, "name": "other"}, {**PUT, "name": "puts"}]
    trial = one_trial("exit_at_restart", "inject=write:error=ENOSPC", workload=workload)
    assert (trial["verdict"], trial["requests"]["error_reply"]) == ("no_recovery", 1)


def test_acknowledged_data_must_survive_a_restart(engine):
    trial = one_trial("lose", "inject=write:error=ENOSPC:when=4", "--engine", engine)
    assert trial["verdict"] == "silent_corruption"
    assert trial["evidence"].startswith('after a restart, "has item4" got a wrong reply')


@pytest.mark.guest
def test_a_client_that_gets_no_socket_does_not_blame_the_server():
    """The outer sysfault uses eBPF, since ptrace does not nest."""
    rule = "inject=socket:error=ENFILE:comm=sysfault:arg1=2:arg2=1/15"
    inner = [SYSFAULT, "campaign", "-o", "out", "--engine=ptrace", ONLY_CALLS, *toy()]
    message = refused("run", "--engine=ebpf", "-e", rule, "--", *inner)
    assert "cannot make a socket for the workload: Too many open files in system" in message


@pytest.mark.unsanitized
def test_a_daemon_is_followed_though_its_parent_outlasts_the_faults():
    start = f"setsid {PROGRAMS / 'toy_server'} '' & sleep 0.3"
    checks = [{"sleep": "600ms"}, {**PUT, "send": "put probe\n", "connection": "fresh"}]
    rule = "inject=write:error=ENOSPC:when=2..4"
    assert one_trial("", rule, start=start, checks=checks, grace="2s")["verdict"] == "handled"


def test_each_request_is_recorded():
    requests = one_trial("", "inject=recvfrom:error=ECONNRESET:when=4")["requests"]
    assert (requests["ok"], requests["reset"], sum(requests.values())) == (6, 1, 7)


def test_a_server_that_waits_out_a_fault_is_fine_and_one_that_spins_is_not():
    assert one_trial("", "inject=accept4:error=EMFILE:when=2+")["verdict"] == "no_change"
    done = campaign(*toy("spin"), *only("accept4", "EMFILE"), directory="spin")
    (finding,) = done.findings
    assert (finding["verdict"], finding["effect"]) == ("degraded", "spins and floods its log")


def test_the_workloads_programs_get_faults_only_when_asked():
    workload = [{"run": ["mkdir", "folder{i}"], "repeat": 2}]
    rule = "inject=mkdir,mkdirat:error=EIO"
    options = [*toy(workload=workload, after_restart=[]), *write_errorload(rules=[rule])]
    assert campaign(*options).verdicts == {"not_triggered"}
    assert campaign(*options, "--include", "clients", directory="clients").verdicts == {"handled"}


def test_a_target_without_readiness_is_a_command_with_its_files():
    target = {
        "version": 1,
        "files": {"dir/a": ["one", "two"]},
        "setup": "cp dir/a b",
        "env": {"NAME": "b"},
        "start": "cat $NAME",
    }
    Path("cat.json").write_bytes(
        b"\xef\xbb\xbf" + json.dumps(target, indent=1).replace("\n", "\r\n").encode()
    )
    done = campaign("--target", "cat.json", *write_errorload(rules=["fault=swapoff"]))
    assert done.trials[0]["stdout"] == "one\ntwo\n"
    assert sorted(path.name for path in Path().iterdir()) == ["cat.json", "load.json", "out"]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"needs": {"no-such-server": "its-package"}}, "apt-get install its-package"),
        ({"version": 2}, "version 2 is newer"),
        ({"check": []}, "did you mean checks?"),
        ({"port": 70000}, "port: 70000 is out of range"),
        ({"port": None}, 'send needs the target\'s "port"'),
        ({"ready": None}, "only a server has this"),
        ({"start": []}, "start: the command is empty"),
        ({"grace": "soon"}, 'grace: "soon" is not a length of time'),
        ({"checks": [{**PUT, "expect": "+OK"}]}, "checks[0].expect: bad pattern"),
        ({"checks": [{"send": "x"}]}, "checks[0].expect: a value is missing"),
        ({"checks": [{"sned": "x"}]}, "checks[0]: a step is"),
        ({"checks": [{**PUT, "of": "gets"}]}, 'has the name "gets"'),
        ({"stop": {"signal": "TREM"}}, "did you mean TERM?"),
        ({"root": "missing"}, "is not a directory"),
        ({"setup": "echo broken; exit 3"}, "broken"),
        ({"start": "echo no licence >&2; exit 4"}, "no licence"),
        ({"workload": [{**PUT, "expect": "fine\n"}], "after_restart": []}, "got a wrong reply: ok"),
    ],
)
def test_a_bad_target_is_refused_with_its_place(changes, complaint):
    assert complaint in refused("campaign", "-o", "out", *toy(**changes))
    assert not Path("out").exists()


def test_an_unknown_target_gets_the_nearest_name():
    assert "did you mean redis?" in refused("campaign", "-o", "out", "--target", "reddis")


@pytest.mark.parametrize(
    "path", sorted((ROOT / "targets").glob("*.json")), ids=lambda path: path.stem
)
def test_the_shipped_targets_fit_the_schema(path):
    validate(json.loads(path.read_text()), "target")


@pytest.mark.unsanitized
def test_a_first_request_that_gets_no_answer_is_no_failure_to_start():
    ready = {**PUT, "connection": "fresh"}
    trial = one_trial("mute", "inject=write:error=ENOSPC:when=1", ready=ready)
    assert trial["verdict"] == "hang"
    assert "though new requests get one" in trial["evidence"]


def test_every_call_is_planned_though_a_quicker_workload_has_the_site():
    slow = [{**PUT, "repeat": 9}, {"sleep": "50ms"}]
    target = json.loads(Path(toy(after_restart=[])[1]).read_text())
    del target["workload"]
    Path("toy.json").write_text(json.dumps(target | {"workloads": {"slow": slow, "quick": [PUT]}}))
    options = ["--target", "toy.json", *only("write", "EIO")]
    assert {trial["workload"] for trial in campaign(*options, directory="sites").trials} == {
        "quick"
    }
    assert len(campaign("--plan", "calls", *options).trials) >= 9
