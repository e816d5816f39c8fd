"""The same expressions under the real strace and under sysfault."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import NUMBERS, PATIENCE, WORKLOAD, call, refused, sysfault

YIELD = call("sched_yield")
CHDIR = call("chdir", "s=.")
STEPS = [
    f"handle={signal.SIGUSR1.value}",
    *["repeat=12", CHDIR, "repeat=3", YIELD, call("fchdir", -1)],
    *["pipe", call("write", "$", "s=12345678", 8), call("read", "$-1", "buffer", 4), "show"],
    *["thread", "repeat=4", CHDIR, "end", "join", "fork", "repeat=4", CHDIR, "end", "join"],
    *["exec", "repeat=2", CHDIR],
]

ON_EVERY_ENGINE = [
    "inject=chdir,,sched_yield:when=9:error=enospc::when=2..9+3",
    "inject=/^f?chdir$:retval=0x10:when=13+",
    f"fault={NUMBERS['chdir']}@64,?nothing:when=2+4",
    "inject=sched_yield:signal=sigusr1:error=EINTR:when=2",
]
ON_PTRACE = [
    pytest.param("inject=sched_yield:signal=USR1:error=ERESTARTSYS:when=2", marks=pytest.mark.x86),
    pytest.param("fault=chdir@32", marks=pytest.mark.x86),
    *(
        f"inject=chdir:error=EIO:when={when}"
        for when in ["3", "3..3", "3..5", "3..5+", "10+", "+1", "01", "1++2"]
    ),
    *(
        f"inject=chdir:retval={value}"
        for value in ["0", "010", "-1", "-4096", "18446744073709551615"]
    ),
    *(f"inject=chdir:error={error}" for error in ["1", "010", "4095", "ENOTSUPP", "EHWPOISON"]),
    *(
        f"inject=chdir:signal={name}:when=2"
        for name in ["10", "TERM", "SIGKILL", "RTMIN", "rt_2", "64"]
    ),
    *(f"fault={calls}" for calls in ["none", "!all", "!!chdir", "chdir:", "?9999", "??x", "%pure"]),
    *(f"inject=chdir:delay_enter={time}" for time in ["0", "1e3ns", ".5ms", "100", "0.001s"]),
    "inject=all:delay_exit=1",
    "inject=%file:error=EIO:when=5+2",
    "inject=!chdir,pwritev2,%memory,%process,%signal,futex:error=EIO:when=3",
    "inject=chdir:error=EIO:syscall=getpid:when=2",
    "inject=chdir:poke_enter=@arg1=7800:when=2",
    "inject=write:poke_enter=@arg2=5858",
    "inject=read:poke_exit=@arg2=5959,@arg7=00",
    "inject=read:retval=2:poke_exit=@arg2=5a5a",
    "inject=read:retval=2",
    "inject=execve:error=EIO",
]
BAD_SETS = """
    ! chdir,none 9999 500 chdir@16 ?chdir@16 socketcall@64 /^zz ?/( ALL CHDIR %File
""".split()
BAD_OPTIONS = """
    when=1 syscall=getpid error=0 error=4096 error=0x10 error=EFOO error=1:error=1
    error=1:retval=1 retval= retval=1x retval=18446744073709551616 signal=0 signal=65
    signal=1:signal=2 ERROR=1 delay_enter=-1 delay_enter=0x10 delay_enter=1:delay_enter=2
    error=1:syscall=chdir poke_enter= poke_enter=@arg1= poke_enter=@arg0=00 poke_enter=@arg8=00
    poke_enter=@arg1=0 poke_enter=@arg1=00,@arg1=01 poke_exit=@arg1=00:poke_exit=@arg2=00
    error=1:when=0 error=1:when=2..1 error=1:when=1.. error=1:when=1+0 error=1:when=x
    error=1:when=0:when=1
""".split()
BAD = [
    *(f"inject={calls}:error=EIO" for calls in ["", *BAD_SETS]),
    *(f"inject=chdir:{options}" for options in BAD_OPTIONS),
    *["inject=chdir", "fault=chdir:retval=1", "fault=chdir:signal=1"],
]
CLASSES = """
    %file %desc %memory %process %signal %ipc %net %network %creds %clock %pure %stat %lstat
    %fstat %%stat %statfs %fstatfs %%statfs file desc memory process signal ipc network
""".split()


def strace(*args):
    argv = ["strace", "-f", "-qq", "-o", "trace", *map(str, args)]
    return subprocess.run(argv, capture_output=True, text=True, timeout=PATIENCE)


def check_same(run, rule):
    theirs, ours = strace("-e", rule, WORKLOAD, *STEPS), run.steps(rule, *STEPS)
    assert "invalid" not in theirs.stderr
    assert ours.stdout == theirs.stdout
    assert ours.status == (theirs.returncode if theirs.returncode >= 0 else 128 - theirs.returncode)


@pytest.mark.parametrize("rule", ON_EVERY_ENGINE)
def test_the_program_sees_the_same(run, rule):
    check_same(run, rule)


@pytest.mark.host
@pytest.mark.parametrize("rule", ON_PTRACE)
def test_the_program_sees_the_same_for_the_whole_grammar(run, rule):
    check_same(run, rule)


@pytest.mark.parametrize("rule", BAD)
def test_both_refuse_the_same(rule):
    assert strace("-e", rule, "true").returncode == 1
    assert f"-e {rule}: " in refused("run", "-e", rule, "true")


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_has_the_same_calls(name):
    strace("-e", "raw=all", "-e", f"trace={name}", WORKLOAD, "sweep")
    theirs = set(re.findall(r"^\d+ +(\w+)\(", Path("trace").read_text(), re.MULTILINE))
    listed = sysfault("run", "--list", "-e", f"fault={name}").stdout.split()
    assert {call for call in listed if NUMBERS.get(call, 999) <= 450} == theirs & set(NUMBERS)
