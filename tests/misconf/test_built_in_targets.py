"""Real servers."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, sysfault
from helpers.misconf import by_name, by_text, misconf, pick

LONG = 1800


@pytest.mark.unsanitized
def test_redis():
    chosen = pick(
        "hz databases port maxmemory", "boundary_large boundary_huge port_occupied num_string"
    )
    trials = by_text(misconf("--target", "redis", *chosen))
    clamped, panic = trials["hz 99999"], trials["databases 2000000000"]
    assert (clamped["verdict"], clamped["read_back"]) == ("silently_overridden", "500")
    # It asks for 160 GB. A machine that has so much lets it run into --max-memory.
    sizes = re.findall(r"(?:Mem|Swap)Total: +(\d+)", Path("/proc/meminfo").read_text())
    fits = sum(map(int, sizes)) * 1024 > 160e9
    assert (panic["verdict"], panic["named"]) == ("hang" if fits else "crash", False)
    assert trials["maxmemory 99999mb"]["verdict"] == "silently_accepted"
    assert trials["port 65535"]["verdict"] == "silently_accepted"
    assert trials["port 6789"]["verdict"] == trials["hz NotNum"]["verdict"] == "diagnosed"


@pytest.mark.unsanitized
def test_nginx():
    names = "boundary_zero bool_misconf option_1_port_occupied"
    chosen = pick("worker_processes gzip listen keepalive_requests", names)
    trials = by_text(misconf("--target", "nginx", *chosen))
    assert (trials["worker_processes 0;"]["verdict"], trials["worker_processes 0;"]["stage"]) == (
        "hang",
        "start",
    )
    assert trials["keepalive_requests 0;"]["verdict"] == "silently_accepted"
    assert trials["gzip confuuuuuuuuuuz;"]["stage"] == "check"
    assert trials["listen 127.0.0.1:6789;"]["verdict"] == "diagnosed"


@pytest.mark.parametrize("name", ["redis", "nginx"])
def test_a_sample_of_nonsense_is_applied_and_mostly_diagnosed(name):
    campaign = misconf("--target", name, "--generator", "ConfErr", "--sample", 25)
    assert "not_applied" not in campaign.verdicts
    assert campaign.report["verdicts"]["diagnosed"] > 12


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "option", "mutant", "verdict"),
    [
        ("httpd", "KeepAlive", "bool_misconf", "diagnosed"),
        ("mariadb", "innodb_page_size", "num_string", "diagnosed"),
        ("postgresql", "max_connections", "num_float", "silently_overridden"),
        ("squid", "mime_table", "path_nonexistent", "diagnosed"),
        ("vsftpd", "pam_service_name", "specstr_misconf", "silently_accepted"),
    ],
)
def test_debians_servers(name, option, mutant, verdict):
    chosen = misconf("--target", name, *pick(option, mutant), timeout=LONG)
    assert by_name(chosen)[option, mutant]["verdict"] == verdict
    sample = misconf(
        "--target", name, "--generator=ConfTest", "--sample=20", directory="s", timeout=LONG
    )
    assert "diagnosed" in sample.verdicts
    assert "not_applied" not in sample.verdicts
    options = ["--target", name, "--kinds=call", "--sample=3"]
    result = sysfault("campaign", "-o", "calls", *options, timeout=LONG)
    assert result.returncode in (0, 1), result.stderr


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "option", "verdict"),
    [
        ("hdfs", "dfs.namenode.handler.count", "diagnosed"),
        # It shows only a ClassCastException.
        ("alluxio", "alluxio.worker.tieredstore.levels", "undiagnosed"),
    ],
)
def test_java_servers(name, option, verdict):
    fetched = subprocess.run([ROOT / "tools/java-servers", name], capture_output=True, text=True)
    if fetched.returncode == 77:
        pytest.skip(fetched.stderr)
    chosen = pick(option, "num_string num_float")
    campaign = misconf("--target", name, "-j1", *chosen, timeout=LONG)
    assert [(trial["verdict"], trial["passed"]) for trial in campaign.trials] == [
        (verdict, False)
    ] * 2
