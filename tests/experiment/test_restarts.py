"""A target that is started again gets the faults of the present phase."""

import sys

import pytest
from harness import IN_GUEST, free_port, wait_until
from helpers.attach import Child, needs_root, own_cgroup, within
from helpers.experiment import RULE, SERVER, SLOW, Running, Server, phase, write

pytestmark = needs_root


@pytest.mark.full_in_guest
def test_a_crash_loop_keeps_its_rule(engine):
    life = "15s" if IN_GUEST else "1s"  # the server must have time to start
    faults = [{"kill": True, "every": life, "after": life}, {"rule": RULE}]
    phases = [phase("loop", *faults, length="1h")]
    probes = [{"name": "none", "run": ["true"], "within": SLOW}]
    with own_cgroup() as cgroup:
        path = write(probes, phases, app={"cgroup": str(cgroup)})
        target = Server(free_port(), None)
        argv = [*within(cgroup), sys.executable, "-SB", SERVER, target.port]
        with Child(argv) as first:
            wait_until(lambda: target.get("/work") == 200)
            with Running(path, "--engine", engine) as running:
                assert first.wait() == -9
                met = 0
                while met < 2:
                    with Child(argv) as again:
                        wait_until(lambda: target.get("/work") == 503 or again.poll())
                        met += not again.poll()
                        assert again.wait() == -9
                running.terminate()
                got = running.finish()
    kills, rule = got.phases["loop"]["faults"]
    assert kills["fired"] == len(kills["spans"]) == len(got.saved["instances"]) >= 3
    assert rule["fired"] >= 2 and len(got.phases["loop"]["traces"]) == kills["fired"]
