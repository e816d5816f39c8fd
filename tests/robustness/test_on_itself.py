"""sysfault's own campaigns on sysfault: no crash, no hang, and no silent wrong result."""

import random
import tempfile
from pathlib import Path

import pytest
from harness import SYSFAULT, sysfault
from helpers.campaign import FLAWED, ONLY_CALLS, campaign, only, write_errorload, write_input

pytestmark = pytest.mark.full
WHOLE_CAMPAIGN = 3600  # seconds after which it counts as hung


def summaries(done):
    return [f"{finding['summary']}: {finding.get('evidence')}" for finding in done.findings]


@pytest.mark.parametrize(
    "command",
    [
        "gen --offline --syscalls read,close -o more",
        "plan --faults values --profile profile.json --sample 5 -o plan.json",
        "plan --faults values --profile profile.json --sample 5 --format syscallm -o configs",
        "report inner",
        "report inner --format html -o page.html",
        "report inner --format jsonl",
        "merge -o merged inner",
    ],
)
def test_a_command_that_traces_nothing(command):
    write_input()
    campaign(ONLY_CALLS, "--", FLAWED, directory="inner")
    sysfault("profile", "-o", "profile.json", FLAWED)
    sysfault("gen", "--offline", "--syscalls", "read,close", "-o", "values")
    options = [ONLY_CALLS, "--ignore", "merged"]
    done = campaign(*options, SYSFAULT, *command.split(), timeout=WHOLE_CAMPAIGN)
    assert "error_exit" in done.verdicts
    assert summaries(done) == []


@pytest.fixture
def in_memory(monkeypatch):
    """Overlays stack only two deep, and the guest's /tmp is one already."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        monkeypatch.chdir(directory)
        yield


def assert_a_campaign_survives(rules):
    """On eBPF alone, and so by count and not by site, since ptrace does not nest."""
    write_input()
    inner = [SYSFAULT, "campaign", "-o", "inner", "-j1", "--engine=ptrace", "--status=0"]
    inner += [*only("read", "EIO"), "--sample=2", "--", FLAWED]
    Path("load.json").rename("inner.json")
    inner[inner.index("load.json")] = "inner.json"
    options = ["--engine=ebpf", "--ignore=inner", *write_errorload(rules=rules)]
    done = campaign(*options, "--", *inner, timeout=WHOLE_CAMPAIGN)
    assert done.report["verdicts"].get("not_triggered", 0) < len(rules) / 3
    assert "error_exit" in done.verdicts
    assert summaries(done) == []


def rule_for(fault, when):
    return f"inject={fault}:comm=sysfault:scope=all:when={when}"


@pytest.mark.guest
def test_a_campaign_whose_processes_fail_to_send(in_memory):
    assert_a_campaign_survives([rule_for("sendto:error=ENOBUFS", n) for n in range(1, 17)])


@pytest.mark.guest
def test_a_campaign(in_memory):
    faults = {
        "pwrite64:error=ENOSPC": 40,
        "fdatasync:error=EIO": 8,
        "pread64:error=EIO": 10,
        "write:error=ENOSPC": 20,
        "read:error=EIO": 100,
        "openat:error=EMFILE": 300,
        "mount:error=ENOMEM": 40,
        "mkdir:error=ENOSPC": 40,
        "clone,clone3:error=EAGAIN": 10,
        "socketpair,pipe2:error=EMFILE": 10,
        "sendto,recvfrom:error=ENOBUFS": 10,
        "memfd_create,signalfd4:error=EMFILE": 10,
    }
    dice = random.Random(1)
    assert_a_campaign_survives(
        [
            rule_for(fault, when)
            for fault, calls in faults.items()
            for when in dice.sample(range(1, calls + 1), 5)
        ]
    )
