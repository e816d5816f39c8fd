"""However an experiment ends, its targets are as they were, and nothing else was touched."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, state_of, sysfault, wait_until
from helpers.attach import hierarchy, is_traced, needs_root, own_cgroup, within
from helpers.experiment import RULE, SLOW, Running, phase, server, write

pytestmark = needs_root
ALARM = {"name": "alarm", "run": "! test -e alarm", "every": "200ms", "within": SLOW}


def programs_on(cgroup):
    return subprocess.check_output(["bpftool", "cgroup", "show", cgroup]).strip()


def is_frozen(cgroup):
    return (cgroup / "cgroup.freeze").read_text() == "1\n"


def read_proc(pid, name):
    try:
        return Path(f"/proc/{pid}/task/{pid}/{name}").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def descendants(pid):
    children = map(int, read_proc(pid, "children").split())
    return [each for child in children for each in (child, *descendants(child))]


def injector_of(running):
    return next(pid for pid in descendants(running.pid) if read_proc(pid, "comm") == "injector\n")


ENDINGS = {
    "abort": lambda running: Path("alarm").touch(),
    "Ctrl-C": lambda running: running.signal_group(signal.SIGINT),
    "hang-up": lambda running: running.signal_group(signal.SIGHUP),
    "SIGKILL": lambda running: running.signal_group(signal.SIGKILL),
    "injector killed": lambda running: os.kill(injector_of(running), signal.SIGKILL),
}
STATUSES = {"SIGKILL": -signal.SIGKILL, "injector killed": 125}


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_kind_of_fault_ends(ending, app):
    faults = [{"rule": RULE}, {"condition": f"peer-down:peer=:{app.port}"}, {"pause": True}]
    phases = [phase("all", *faults, length="1h"), phase("never")]
    with own_cgroup() as cgroup, server(within(cgroup)) as target:
        path = write([ALARM | {"abort_after": 1}], phases, it={"cgroup": str(cgroup)})
        with Running(path) as running:
            running.wait_for(": pause")
            assert is_frozen(cgroup) and is_traced(target.process.pid) and programs_on(cgroup)
            assert app.get("/work") == app.get(f"/peer?{app.port}") == 200
            ENDINGS[ending](running)
            got = running.finish()
        wait_until(lambda: not is_frozen(cgroup) and not programs_on(cgroup))
        assert not is_traced(target.process.pid)
        assert target.get("/work") == target.get(f"/peer?{app.port}") == 200
    assert got.status == STATUSES.get(ending, 1), got.said
    assert got.saved["aborted"] and got.states == ["aborted", "not_run"]
    report = json.loads(sysfault("report", "out", "--format", "json").stdout)
    assert report["aborted"] and not report["passed"]


def test_a_stopped_process_goes_on_after_sysfault_is_killed(app):
    path = write([ALARM], [phase("pause", {"pause": True}, length="1h")], app=app.target)
    with Running(path) as running:
        running.wait_for(": pause")
        wait_until(lambda: state_of(app.process.pid) == "T")
        os.kill(injector_of(running), signal.SIGKILL)
        running.signal_group(signal.SIGKILL)
    assert app.get("/idle") == 200


@pytest.mark.skipif(not hierarchy("freezer"), reason="no v1 freezer is mounted")
def test_a_v1_freezer_pauses_too():
    with own_cgroup("freezer") as cgroup, server(within(cgroup)) as target:
        path = write(
            [ALARM], [phase("a", {"pause": True}, length="1h")], it={"cgroup": str(cgroup)}
        )
        with Running(path) as running:
            running.wait_for(": pause")
            wait_until(lambda: (cgroup / "freezer.state").read_text() == "FROZEN\n")
        assert target.get("/idle") == 200


def test_faults_end_on_time_while_sysfault_is_stopped(app):
    phases = [phase("brief", {"rule": RULE}, {"pause": True}, length="500ms")]
    with Running(write([ALARM], phases, app=app.target)) as running:
        running.wait_for(": pause")
        running.signal_group(signal.SIGSTOP)
        wait_until(lambda: app.get("/work") == 200 and not is_traced(app.process.pid))
        running.signal_group(signal.SIGCONT)
        running.wait(PATIENCE)


def test_no_process_of_the_experiment_outlives_it(app):
    stuck = {"name": "stuck", "run": "test -e once || exec touch once; touch on; sleep 1000"}
    probes = [stuck | {"within": "100s"}, app.probe("hang", "/stuck")]
    with Running(write(probes, [phase("a", {"rule": RULE}, length="1h")], a=app.target)) as running:
        running.wait_for("fault")
        wait_until(Path("on").exists)
        processes = descendants(running.pid)
    assert len(processes) > 4
    wait_until(lambda: not any(map(state_of, processes)))
