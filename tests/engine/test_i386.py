"""Rules on 32-bit programs, whose C library makes some calls through socketcall and ipc."""

from pathlib import Path

import pytest
from harness import PROGRAMS
from helpers.conditions import seen_in

pytestmark = pytest.mark.x86
TALKING = PROGRAMS / "i386/talking"
HEALTHY = {"bind": "0", "listen": "0", "connect": "0", "accept": "0", "send": "6"}
HEALTHY |= {"sendmsg": "6", "recv": "12", "shmget": "0", "mmap": "0"}


def changes(done):
    return {label: seen for label, seen in seen_in(done.stdout).items() if seen != HEALTHY[label]}


def test_a_rule_reaches_a_call_inside_socketcall_or_ipc_with_its_arguments(run):
    rules = [
        "inject=accept:error=EMFILE",
        "inject=sendto:error=EIO:peer=127.0.0.1",
        "inject=sendmsg:error=EIO:peer=127.0.0.2",
        "inject=shmget:error=ENOSPC:arg2=8192",
        "inject=mmap:error=ENOMEM:arg2=12288",
    ]
    done = run.command(rules, TALKING)
    failed = {"accept": "EMFILE", "send": "EIO", "shmget": "ENOSPC", "mmap": "ENOMEM"}
    assert changes(done) == failed | {"recv": "EBADF"}
    assert [fault["syscall"] for fault in done.faults] == ["accept", "sendto", "shmget", "mmap"]
    assert {fault["abi"] for fault in done.faults} == {"32"}


def test_a_rule_may_still_name_socketcall_itself(run):
    done = run.command("inject=socketcall:error=EIO:arg1=10", TALKING)  # SYS_RECV
    assert changes(done) == {"recv": "EIO"}
    assert [fault["syscall"] for fault in done.faults] == ["socketcall"]


@pytest.mark.host
def test_a_call_that_a_set_leaves_out_is_not_failed_as_socketcall(run):
    done = run.command("inject=!recvfrom,%file,%memory,%process:error=EIO:arg1=10", TALKING)
    assert (changes(done), done.faults) == ({}, [])


@pytest.mark.host
def test_a_transfer_inside_socketcall_can_be_short(run):
    done = run.command(["inject=sendto:short=2", "inject=sendmsg:short=4"], TALKING)
    assert changes(done) == {"send": "2", "sendmsg": "4", "recv": "6"}


def test_a_full_disk_reads_both_halves_of_an_offset(run):
    Path("in").write_text("content")
    done = run.command("condition=disk-full", TALKING, "disk", options=["-P", "in"])
    free = "0" if run.engine == "ptrace" else "1"
    assert seen_in(done.stdout) == {"overwrite": "1", "write at 4 GB": "ENOSPC", "free": free}


def test_an_address_above_2_gb_is_no_negative_result(run):
    done = run.command("inject=shmget:error=EIO", TALKING, options=["--calls"])
    results = [event["retval"] for event in done.events if event.get("syscall") == "mmap2"]
    assert min(results) > 0 and max(results) > 1 << 31


@pytest.mark.host
def test_a_rule_that_names_only_the_64_bit_call_gets_a_hint(run):
    done = run.command("inject=ftruncate:error=EIO", TALKING)
    assert "for ftruncate, a 32-bit program may call ftruncate64" in done.stderr
