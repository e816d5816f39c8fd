"""--start-after."""

import errno

import pytest
from harness import PROGRAMS, WORKLOAD, call, results_of, sysfault

PLUGIN_HOST = PROGRAMS / "plugin_host"
AFTER_LOADER = ["--start-after", "loader"]
CHDIR = call("chdir", "s=.")


def test_the_loader_is_spared_in_each_program_but_not_in_dlopen(run):
    rule = "inject=openat,mmap,mprotect,munmap,prlimit64:error=EIO"
    done = run.command(rule, "env", PLUGIN_HOST, options=AFTER_LOADER)
    assert (done.status, done.stdout) == (0, "not loaded\n")
    assert {fault["syscall"] for fault in done.faults} == {"openat"}
    assert done.summary["rules"][0]["matched"] == len(done.faults)


@pytest.mark.host
def test_a_static_program_has_no_loader_to_wait_for(run):
    assert run.steps("inject=chdir:error=EIO", CHDIR, options=AFTER_LOADER).results == [-errno.EIO]


@pytest.mark.parametrize("command", ["run", "trace"])
def test_a_death_in_the_loader_gets_a_hint(command):
    result = sysfault(command, "-e", "inject=%file:error=EIO", PLUGIN_HOST)
    assert result.returncode == 127
    assert "--start-after loader" in result.stderr
    unrelated = sysfault(command, "-e", "fault=chdir", "sh", "-c", "exit 127")
    assert unrelated.returncode == 127
    assert "--start-after" not in unrelated.stderr


def test_nothing_is_counted_before_the_time(run):
    script = f"{WORKLOAD} {CHDIR}; sleep 2; {WORKLOAD} {CHDIR} {CHDIR}"
    rule = "inject=chdir:error=EIO:when=1:scope=all"
    done = run.command(rule, "sh", "-c", script, options=["--start-after", "2s"])
    assert done.results == [0, -errno.EIO, 0]


def test_the_duration_of_a_trace_counts_from_the_start_of_the_faults():
    script = f"{WORKLOAD} {CHDIR}; sleep 1; {WORKLOAD} {CHDIR}; sleep 1.2; {WORKLOAD} {CHDIR}"
    options = ["--json", "-o", "trace", "--start-after", "1s", "--duration", "1s"]
    result = sysfault("trace", "-e", "inject=chdir:error=EIO", *options, "sh", "-c", script)
    assert results_of(result.stdout) == [0, -errno.EIO, 0]
