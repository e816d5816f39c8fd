"""Defects of Debian 12's programs, and the shipped targets."""

import platform
import subprocess
from pathlib import Path

import pytest
from helpers.campaign import ONLY_CALLS, campaign, only, write_errorload

RELEASE = platform.freedesktop_os_release()
debian_12 = pytest.mark.skipif(
    (RELEASE["ID"], RELEASE.get("VERSION_ID")) != ("debian", "12"),
    reason="the defect is known in Debian 12's version",
)
WHOLE_CAMPAIGN = 3600  # seconds after which it counts as hung


@pytest.fixture(autouse=True)
def inputs(in_scratch_directory):
    Path("in").write_text("".join(f"{i} {i + 1}\n" for i in range(12000)))


def has(done, verdict, fault, **more):
    return any(
        finding["verdict"] == verdict and fault in finding["rule"] and finding | more == finding
        for finding in done.findings
    )


@debian_12
@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("cksum in", "read"),
        ("tsort in", "read"),
        ("openssl genpkey -algorithm ed25519 -out key", "write"),
    ],
)
def test_a_silent_defect_is_found_with_no_options(command, call):
    # OpenSSL also hangs when memory runs out, which takes seconds to confirm.
    options = [ONLY_CALLS] if "openssl" in command else []
    done = campaign(*options, "--", *command.split())
    assert done.kinds == [("silent_corruption", call)]
    assert "strace" in done.findings[0]


@pytest.mark.unsanitized
def test_sqlite_dumps_to_a_full_disk_in_silence():
    rows = "create table t(a); insert into t select value from generate_series(1, 500)"
    subprocess.run(["/usr/bin/sqlite3", "db", rows], check=True)
    done = campaign(ONLY_CALLS, "--", "/usr/bin/sqlite3", "db", ".dump")
    assert ("silent_corruption", "write") in done.kinds


@pytest.mark.parametrize("command", ["sha256sum in", "ls -l", "tar cf in.tar in"])
@pytest.mark.unsanitized
def test_a_sound_program_has_no_finding(command):
    assert campaign("--", *command.split()).findings == []


def test_gzip_has_no_finding_while_the_power_stays_on():
    """It unlinks its input before its output is synced."""
    assert campaign("--kinds=call,kill", "--", "gzip", "in").findings == []


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["memcached", "nginx", "python", "redis"])
def test_each_shipped_target_passes_its_golden_runs_and_meets_a_fault(name):
    done = campaign("--target", name, *write_errorload(rules=["inject=bind:error=EACCES"]))
    assert done.verdicts == {"error_exit"}


@pytest.mark.unsanitized
def test_nginx_answers_500_to_a_failed_open_and_that_is_no_finding():
    rule = {"rule": "inject=openat:error=EMFILE:when=3", "paths": ["www"]}
    (trial,) = campaign("--target", "nginx", *write_errorload(rules=[rule])).trials
    assert trial["verdict"] == "handled"
    assert "500" in trial["evidence"]


@pytest.mark.unsanitized
@debian_12
def test_redis_spins_and_floods_its_log_while_accept_fails():
    done = campaign("--target", "redis", *only("accept4", "EMFILE"))
    assert has(done, "degraded", "accept4:error=EMFILE", effect="spins and floods its log")


@pytest.mark.full
@debian_12
def test_the_whole_redis_campaign(engine):
    # With second faults, this takes more than half of the time that an emulated guest gets.
    options = ["--engine", engine, ONLY_CALLS, "--depth=1"]
    done = campaign(*options, "--target", "redis", timeout=WHOLE_CAMPAIGN)
    assert has(done, "no_recovery", "fdatasync:error=EIO", workload="everysec", fired=1)
    assert has(done, "degraded", "accept4:error=EMFILE")


@pytest.mark.full
@debian_12
def test_the_whole_nginx_campaign():
    done = campaign(ONLY_CALLS, "--target", "nginx", timeout=WHOLE_CAMPAIGN)
    assert has(done, "no_recovery", "clone:error=EAGAIN", step="a reload", fired=1)
    assert "openat" not in {finding["syscall"] for finding in done.findings}


@pytest.mark.full
@pytest.mark.parametrize("name", ["memcached", "python"])
def test_the_other_targets_run_to_their_end(name):
    assert "handled" in campaign(ONLY_CALLS, "--target", name, timeout=WHOLE_CAMPAIGN).verdicts
