"""--slurm, on a Slurm of the test's own: one node, on loopback in a network namespace."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import SYSFAULT, sysfault, wait_until
from helpers.campaign import FLAWED, campaign, read_trials, write_input

pytestmark = pytest.mark.full

SLOW = ["--plan", "calls", "--", "sh", "-c", f"sleep 0.1; exec {FLAWED} read # it's $slow"]
CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MaxArraySize=5
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


@contextlib.contextmanager
def daemon(*argv):
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def output(*argv):
    return subprocess.run(argv, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def cluster(monkeypatch):
    """The words that put a command on the cluster's network."""
    if os.geteuid() != 0:
        pytest.skip("slurmd needs root")
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        home.chmod(0o755)
        (home / "key").touch(0o600)
        (home / "key").write_bytes(os.urandom(128))
        host = socket.gethostname().partition(".")[0]
        (home / "slurm.conf").write_text(CONFIG.format(home=home, host=host))
        monkeypatch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        # Slurm's name lookups want an address that is not the loopback's own.
        network = 'ip link set lo up && ip address add 192.0.2.1/32 dev lo && exec "$@"'
        files = [f"--{name}-file={home}/munge.{name}" for name in ("pid", "log", "seed")]
        munged = ["munged", "-Ff", f"--key-file={home}/key", f"--socket={home}/munge.socket"]
        holder = stack.enter_context(
            daemon("unshare", "--net", "sh", "-c", network, "sh", *munged, *files)
        )
        wait_until((home / "munge.socket").exists)
        inside = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        stack.enter_context(daemon(*inside, "slurmctld", "-D"))
        stack.enter_context(daemon(*inside, "slurmd", "-D"))
        wait_until(lambda: output(*inside, "sinfo", "-h", "-o", "%T") == "idle")
        stack.callback(subprocess.run, [*inside, "scancel", "--partition=all"])
        yield inside


def holder_of(lock):
    """The pid that has this campaign's directory locked."""
    inode = f":{lock.stat().st_ino}"
    rows = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
    pids = [int(row[4]) for row in rows if row[5].endswith(inode)]
    return next(pid for pid in pids if Path(f"/proc/{pid}/cwd").resolve() == Path.cwd())


def test_an_array_with_a_killed_task_gives_the_findings_of_a_single_run(cluster):
    write_input()
    whole = campaign(*SLOW, directory="whole")
    argv = [*cluster[1:], SYSFAULT, "campaign", "--slurm", "3", "-o", "o ut", "-j1", *SLOW]
    submitted = sysfault(*argv, binary=cluster[0])
    assert submitted.returncode == 0, submitted.stderr
    assert submitted.stdout.strip().isdigit()
    wait_until(lambda: read_trials("o ut/shard.1"))
    os.kill(holder_of(Path("o ut/shard.1/campaign.lock")), signal.SIGKILL)
    wait_until(lambda: not output(*cluster, "squeue", "-h"))
    assert "resuming" in Path("o ut/shard.1.log").read_text()
    merged = json.loads(sysfault("report", "o ut", "--format", "json").stdout)
    assert merged["complete"]
    assert merged["verdicts"] == whole.report["verdicts"]
    assert [f["id"] for f in merged["findings"]] == [f["id"] for f in whole.findings]
    assert "silent_corruption" in Path("o ut/report.txt").read_text()


def submit(cluster, *options):
    return sysfault(*cluster[1:], SYSFAULT, "campaign", *options, *SLOW, binary=cluster[0])


def test_more_shards_than_an_array_holds_are_refused_before_the_plan_is_made(cluster):
    write_input()
    refusal = submit(cluster, "--slurm", "5", "-o", "out")
    assert refusal.returncode == 125 and not Path("out").exists()
    assert "MaxArraySize allows at most 4 shards" in refusal.stderr
    assert submit(cluster, "--slurm", "4", "-o", "out").returncode == 0


@pytest.mark.parametrize(("options", "cpus"), [([], 1), (["-j2"], 2)])
def test_a_shard_has_as_many_workers_as_cpus(cluster, options, cpus):
    write_input()
    assert submit(cluster, "--slurm", "1", "-o", "out", *options).returncode == 0
    wait_until(lambda: not output(*cluster, "squeue", "-h"))
    assert output(*cluster, "squeue", "-h", "-tall", "-nsysfault-shard", "-o%C") == str(cpus)
    assert f"{cpus} at a time" in Path("out/shard.1.log").read_text()
