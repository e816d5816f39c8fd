"""Each eBPF hook that the guest's kernel has. These also run on Debian's own kernels."""

import errno
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    AT_FDCWD,
    NUMBERS,
    PROGRAMS,
    ROOT,
    SYSFAULT,
    WORKLOAD,
    Runner,
    call,
    refused,
    sysfault,
    validate,
    wait_until,
)
from helpers.attach import CHDIR, HOOKS
from helpers.campaign import FLAWED, campaign, write_errorload, write_input

EDOM = -errno.EDOM
HERE = AT_FDCWD
BPF_RAW_TRACEPOINT_OPEN = 17

pytestmark = pytest.mark.guest

FILE, SOCKET, DIRECTORY, PIPE, COPY = 3, 4, 5, 7, 8
ARGUMENTS = {
    "open creat": ["s=new", os.O_CREAT],
    "openat": [HERE, "s=new", os.O_CREAT],
    "openat2": [HERE, "s=missing", "zeros", 24],
    "pipe pipe2": ["buffer", 0],
    "eventfd eventfd2 epoll_create1 timerfd_create fork vfork": [0, 0],
    "epoll_create": [1],
    "memfd_create": ["s=name", 0],
    "read pread64 write pwrite64": [FILE, "buffer", 4, 0],
    "getdents getdents64": [DIRECTORY, "zeros", 256],
    "readv preadv preadv2 writev pwritev pwritev2": [FILE, "iovec", 2, 0, 0, 0],
    "sendfile": [SOCKET, FILE, 0, 1],
    "copy_file_range": [FILE, 0, COPY, 0, 1, 0],
    "splice": [FILE, 0, PIPE, 0, 1, 0],
    "fallocate": [FILE, 0, 0, 100],
    "ioctl": [FILE, 0x541B, "buffer"],
    "flock": [FILE, 2],
    "mmap": [0, 4096, 3, 0x22, -1, 0],
    "mprotect": ["$", 4096, 1],
    "mkdir": ["s=new", 0o755],
    "mkdirat": [HERE, "s=new", 0o755],
    "rmdir unlink chdir truncate chmod access": ["s=file", 0],
    "unlinkat fchmodat faccessat faccessat2": [HERE, "s=file", 0, 0],
    "rename link symlink": ["s=file", "s=new"],
    "renameat renameat2 linkat": [HERE, "s=file", HERE, "s=new", 0],
    "symlinkat": ["s=file", HERE, "s=new"],
    "readlink stat lstat": ["s=missing", "zeros", 8],
    "readlinkat": [HERE, "s=file", "zeros", 8],
    "fstat": [FILE, "zeros"],
    "newfstatat": [FILE, "s=", "zeros", 0x1000],
    "statx": [HERE, "s=missing", 0, 0, "zeros"],
    "clone": [signal.SIGCHLD.value, 0, 0, 0, 0],
    "clone3": ["zeros", 64],
    "socket socketpair": [1, 1, 0, "buffer"],
    "bind connect": [SOCKET, "zeros", 16],
    "listen accept accept4 shutdown": [SOCKET, 0, 0, 0],
    "sendto recvfrom": [SOCKET, "buffer", 1, 0, 0, 0],
    "sendmsg recvmsg": [SOCKET, "message", 0],
    "sendmmsg recvmmsg": [SOCKET, "message", 1, 0, 0],
    "getsockname getpeername": [SOCKET, "zeros", "zeros"],
    "getsockopt setsockopt": [SOCKET, 1, 2, "zeros", 4],
}
CALLS = {
    name: args for names, args in ARGUMENTS.items() for name in names.split() if name in NUMBERS
}


def runner(hook):
    return Runner(hook, Path(f"../{Path.cwd().name}.jsonl").absolute())


def test_every_call_of_the_lsm_table_gets_its_errno_and_has_no_effect():
    source = (ROOT / "user/ebpf/hook_lsm.c").read_text().partition("table[] = {")[2]
    rows = re.findall(r'\{ "\w+",(.*?)\}', source.partition("\n};")[0], re.DOTALL)
    assert {name for row in rows for name in re.findall(r"\w+", row)} & set(NUMBERS) == set(CALLS)

    Path("file").write_text("content")
    Path("copy").touch()
    before = os.stat("file"), os.stat("copy")
    setup = [call("openat", HERE, "s=file", os.O_RDWR), call("socket", 1, 1, 0)]
    setup += [
        call("openat", HERE, "s=.", 0),
        "pipe",
        call("openat", HERE, "s=copy", os.O_WRONLY),
        call("mmap", *CALLS["mmap"]),
        "keep",
        call("prctl", 15, "s=due"),
    ]
    # The workload prints with pwritev2.
    rules = [f"inject={','.join(set(CALLS) - {'pwritev2'})}:error=EDOM:comm=due"]
    rules.append(f"inject=pwritev2:error=EDOM:arg1={FILE}")
    done = runner("lsm").steps(rules, *setup, *[call(name, *CALLS[name]) for name in CALLS])
    assert done.results[:4] == [FILE, SOCKET, DIRECTORY, COPY]
    assert dict(zip(CALLS, done.results[6:], strict=True)) == dict.fromkeys(CALLS, EDOM)
    assert [fault["syscall"] for fault in done.faults] == list(CALLS)
    assert sorted(os.listdir()) == ["copy", "file"]
    assert (os.stat("file"), os.stat("copy")) == before


def test_lsm_counts_only_the_faults_that_arrived():
    opening = call("openat", HERE, "s=new", os.O_CREAT)
    reads = [call("read", -1, "buffer", 1), "repeat=2", call("read", 0, "buffer", 1)]
    # The kernel answers ESTALE by trying again.
    rules = ["inject=read:error=EDOM:count=1", "inject=openat:error=ESTALE"]
    done = runner("lsm").steps(rules, *reads, opening)
    assert done.results == [-errno.EBADF, EDOM, 0, -errno.ESTALE]
    assert (done.summary["fired"], done.summary["rules"][0]["missed"]) == (2, 1)
    assert "1 call due for a fault ended before" in done.stderr
    validate(done.summary, "event")


def test_a_named_hook_refuses_what_it_cannot_do():
    for hook, rule, cause in (
        ("fmodret", "inject=unlinkat:retval=0", "result of 0"),
        ("lsm", "inject=write:retval=1", "errnos only"),
        ("lsm", "inject=write,fsync:error=EIO", "cannot fail fsync"),
    ):
        assert cause in refused("run", "--engine", hook, "-e", rule, "--", "true")


def test_auto_takes_the_first_hook_that_can_and_else_ptrace():
    auto = runner("auto")
    assert auto.steps("inject=chdir:error=EDOM", CHDIR).summary["hook"] == HOOKS[0]
    done = auto.steps("inject=fsync:retval=0", call("fsync", -1))
    assert (done.results, done.summary.get("hook")) == ([0], HOOKS[0] if HOOKS[1:] else None)


def test_doctor_tells_the_hooks_apart_and_leaves_no_program():
    report = json.loads(sysfault("doctor", "--json").stdout)
    validate(report, "doctor")
    works = [check["name"] for check in report["checks"] if check["works"]]
    assert works == ["cgroup", "tracepoints", "cgroup_skb", *HOOKS, "ptrace", "sandbox"]
    assert all(check["why"] and check["fix"] for check in report["checks"] if not check["works"])
    hooks = {condition["name"]: condition.get("hook") for condition in report["conditions"]}
    assert (hooks["no-processes"], hooks["disk-full"]) == (HOOKS[0], None)
    assert hooks["no-memory"] == (HOOKS[0] if HOOKS[1:] else None)
    wait_until(lambda: not subprocess.check_output(["bpftool", "link", "show"]))


@pytest.mark.x86
@pytest.mark.parametrize("hook", HOOKS)
def test_each_hook_reaches_a_call_inside_socketcall(hook):
    done = runner(hook).command("inject=recvfrom:error=EIO:fd=socket", PROGRAMS / "i386/talking")
    assert ("recv: EIO" in done.stdout, done.summary["fired"]) == (True, 1)


def test_a_kernel_without_io_uring_can_inject():
    """Such a kernel answers ENOENT when the first tracepoint is opened."""
    refusal = f"inject=bpf:error=ENOENT:arg1={BPF_RAW_TRACEPOINT_OPEN}:count=1"
    inner = runner(HOOKS[-1])
    argv = inner.argv("inject=chdir:error=EDOM", [WORKLOAD, CHDIR])
    done = Runner("ptrace", Path("outer")).command(
        refusal, SYSFAULT, *argv, env=os.environ | {"SYSFAULT_DEBUG": "1"}
    )
    assert "failed to attach to raw tracepoint 'io_uring_create'" in done.stderr
    assert done.results == [EDOM]


if "fmodret" in HOOKS:

    def test_fmodret_gives_values_and_signals_to_any_kind_of_call():
        rules = ["inject=chdir:retval=0x7fffffffffffffff:when=2", "inject=getppid:error=EDOM"]
        rules += ["inject=mkdirat:signal=KILL"]
        steps = ["repeat=2", CHDIR, call("getppid"), call("mkdirat", HERE, "s=new", 0)]
        done = runner("fmodret").steps(rules, *steps)
        assert (done.results, done.status) == ([0, 2**63 - 1, EDOM], 128 + signal.SIGKILL)
        assert not Path("new").exists()

    def test_auto_takes_fmodret_where_there_are_no_kprobes():
        script = 'mount -t tmpfs none /sys/bus/event_source/devices && exec "$@"'
        argv = ["--mount", "sh", "-c", script, "sh", SYSFAULT, "run", "-e", "fault=chdir"]
        result = sysfault(*argv, WORKLOAD, CHDIR, binary="unshare")
        assert (int(result.stdout), "(fmodret hook)" in result.stderr) == (-errno.ENOSYS, True)

    @pytest.mark.full
    def test_fmodret_refuses_more_calls_than_it_has_room_for():
        message = refused("run", "--engine", "fmodret", "-e", "fault=all:when=9999", "true")
        assert "at most 160 entries" in message


@pytest.mark.full
def test_an_attachment_that_fails_half_way_leaves_no_program():
    """Each try has more descriptors, so that it fails at a later step."""
    for most in range(16, 64, 2):
        argv = [f"--nofile={most}", SYSFAULT, "run", "--engine", "lsm", "-e", "fault=read,mkdirat"]
        result = sysfault(*argv, WORKLOAD, binary="prlimit")
        wait_until(lambda: "lsm_" not in subprocess.check_output(["bpftool", "prog"], text=True))
        if result.returncode == 0:
            break
        last_refusal = result.stderr
    assert result.returncode == 0 and "Too many open files" in last_refusal


@pytest.mark.full
def test_a_campaign_on_the_last_hook_finds_what_ptrace_finds():
    write_input()
    faults = write_errorload(
        values=[{"syscall": name, "errors": ["EIO"]} for name in ("read", "close")]
    )
    choice = "lsm" if HOOKS[1:] else "auto"
    done = campaign("--engine", choice, *faults, "--", FLAWED, "read")
    assert done.kinds == [("silent_corruption", "read")]
    engines = {(trial["syscall"], trial.get("engine")) for trial in done.trials}
    assert engines - {("close", "ptrace")} == {("read", "ebpf")}
