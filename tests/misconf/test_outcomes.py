"""One option's mutants are grouped by what happened."""

import json
import sys
from pathlib import Path

import pytest
from harness import sysfault
from helpers.misconf import misconf, pick

SERVER = """
import signal, socket, sys
workers = int(open("app.conf").read().split("=")[1])
signal.signal(signal.SIGTERM, signal.SIG_IGN if workers > 100 else lambda *_: sys.exit())
listener = socket.create_server(("127.0.0.1", 7000))
while not workers:
    signal.pause()
while True:
    with listener.accept()[0] as client:
        client.recv(99)
        client.sendall(b"PONG\\n")
"""


def standings(known):
    Path("known.json").write_text(json.dumps(known))
    result = sysfault("report", "out", "--known", "known.json", "--format", "json")
    report = json.loads(result.stdout)
    assert report["fixed"] == report["unseen"] == []
    return {finding["text"]: finding["standing"] for finding in report["findings"]}


@pytest.mark.full
@pytest.mark.unsanitized
def test_a_server_that_does_not_stop_is_not_one_that_never_answers():
    Path("app.conf").write_text("workers=4\n")
    target = {
        "format": "sysfault-target",
        "version": 1,
        "start": [sys.executable, "-S", "-c", SERVER],
        "port": 7000,
        "ready": {"send": "PING\n", "expect": "PONG\n", "connection": "fresh"},
        "config": {"file": "app.conf"},
    }
    Path("app.json").write_text(json.dumps(target))
    mutants = pick("workers", "boundary_zero boundary_large")
    campaign = misconf("--target", "app.json", "-j", "2", *mutants)
    assert {found["text"]: found["outcome"] for found in campaign.findings} == {
        "workers=0": "never answers",
        "workers=99999": "answers, but then does not stop",
    }
    assert 'does not stop when its configuration says "workers=99999"' in campaign.stdout


def test_each_outcome_is_known_by_itself_or_by_an_earlier_versions_entry():
    Path("app.conf").write_text("workers=4\n")
    script = (
        ". ./app.conf; case $workers in 0) kill -FPE $$;; 99999|2000000000) kill -SEGV $$; esac"
    )
    mutants = pick("workers", "boundary_zero boundary_large boundary_huge")
    campaign = misconf("--config", "app.conf", *mutants, "--", "sh", "-c", script)
    assert {found["outcome"]: found["trials"] for found in campaign.findings} == {
        "crashes with SIGFPE": 1,
        "crashes with SIGSEGV": 2,
    }
    known = json.loads(sysfault("report", "out", "--format", "known").stdout)
    assert set(standings(known).values()) == {"known"}
    known["findings"] = [entry for entry in known["findings"] if "=0" in entry["summary"]]
    assert standings(known) == {"workers=0": "known", "workers=99999": "new"}
    # Earlier versions wrote one entry for both, without an outcome.
    del known["findings"][0]["signature"]["step"]
    assert set(standings(known).values()) == {"known"}
