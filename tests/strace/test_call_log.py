"""Lines that were written for strace, run by strace and by sysfault."""

import errno
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PATIENCE, SYSFAULT, WORKLOAD, call, refused, sysfault, wait_until
from helpers.attach import Attached, Child, Puppet

FILES = "trace=openat,read,write,close,fsync,rename,renameat,renameat2,unlinkat,mkdir,mkdirat"
COPY = "dd if=in of=out bs=40 conv=fsync status=none"
EIO = "-e inject=write:error=EIO:when=2"


def prepare(directory):
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    (directory / "in").write_bytes(
        b'plain "text"\t\\ that is forty bytes long\n\x01\x011\xff\n' * 2
    )
    (directory / "folder").mkdir()
    for name in ("out", "folder/a", "folder/b", "a <b>\n"):
        (directory / name).write_text("text")


def both(line):
    """For each tool: the status, the output, and the log without what differs from run to run."""
    results = []
    here = Path("here").absolute()
    for tool in (["strace"], [SYSFAULT, "run"]):
        prepare(here)
        with open("printed", "w") as printed:
            done = subprocess.run(
                [*tool, *shlex.split(line)],
                cwd=here,
                env={"PATH": "/usr/bin:/bin"},
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.DEVNULL,
                timeout=PATIENCE,
            )
        logs = sorted(path.read_text() for path in here.glob("log*"))
        text = "\0".join(logs).replace(str(here), "/HERE")
        text = re.sub(r"0x[0-9a-f]{7,}", "ADDRESS", text)
        text = re.sub(r"(^|\0|si_pid=|kill\()\d+ *", r"\1PID ", text, flags=re.MULTILINE)
        status = done.returncode if done.returncode >= 0 else 128 - done.returncode
        results.append((status, Path("printed").read_text(), text))
    return results


def squeezed(result):
    """The width of a pid or an address moves the padding."""
    return (*result[:2], re.sub(" += ", " = ", result[2]))


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-y",
        "-qq -a 70",
        "-qqq -s 5 -x",
        "--quiet=exit --strings-in-hex=all --string-limit=100",
        "-xx -y --columns 0",
        "--strings-in-hex=non-ascii-chars -s 99",
        "-z",
        "-Z",
        "-e status=!successful --decode-fds=path",
        "-n -qq",
        "-P out -P in",
        "-v -e abbrev=none -e verbose=all --seccomp-bpf -I1",
    ],
)
def test_the_log_is_straces_byte_for_byte(options):
    theirs, ours = both(f"-o log {options} -e {FILES} {EIO} {COPY}")
    assert ours == theirs
    assert ours[0] == 1
    assert ("(INJECTED)" in ours[2]) == (options != "-z")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"-f -yy -P /dev/null -P in -e {FILES} dd if=in of=/dev/null status=none", "<char 1:3>"),
        (f"-y -e {FILES} cat 'a <b>\n'", r"</HERE/a \74b\76\n>"),
        (f"-e trace=read,write -e raw=write {EIO} {COPY}", "write(0x1, ADDRESS, 0x28)"),
        (f"-e read --fault=read:error=EINTR:when=2 {COPY}", "read(0, ADDRESS, 40)"),
        (f"-f -e trace=write -e inject=write:signal=KILL:when=2 {COPY}", "+++ killed by SIGKILL"),
        (f"-e trace=write -e signal=none -e inject=write:signal=TERM {COPY}", "write(1, "),
        (f"-e trace=fsync -e inject=fsync:retval=0:delay_exit=1 {COPY}", "(INJECTED) (DELAYED)"),
        (f"-e trace=read -P in -e inject=read:poke_exit=@arg2=41 {COPY}", "(INJECTED: args)"),
        (f"-e trace=read {EIO} {COPY}", "+++ exited with 0 +++"),
        ("-e trace=execve,exit_group -s 3 env A=1 true", '["env", "A=1", "tru"...]'),
        ("-v -e trace=execve -E A=1 --env=B=2 -E PATH printenv", '["A=1", "B=2"]'),
        ("-e trace=kill sh -c 'kill -USR1 $$'", "--- SIGUSR1 {si_signo=SIGUSR1, si_code=SI_USER"),
        ("-e trace=/^rename,/^mkdir,/^symlink,unlinkat mv in new", "RENAME_NOREPLACE"),
        ("-ff -e trace=write -e signal=!CHLD sh -c 'cat folder/a; echo b'", "\0"),
        ("-f -e trace=write -e signal=none sh -c 'cat folder/a; echo b'", 'PID write(1, "b\\n"'),
        ("-qq -e trace=write -e signal=none sh -c 'cat folder/a; echo b'", 'write(1, "b\\n"'),
    ],
)
def test_other_lines_give_what_strace_gives(line, expected):
    theirs, ours = both(f"-o log {line}")
    assert sorted(squeezed(ours)[2].split("\0")) == sorted(squeezed(theirs)[2].split("\0"))
    assert ours[:2] == theirs[:2]
    assert expected in ours[2]


@pytest.mark.parametrize(
    "options",
    [
        "-t",
        "-tt -T",
        "-ttt",
        "-r",
        "-r -t",
        "--timestamps=unix,ns --syscall-times=ms",
        "--absolute-timestamps=format:time,precision:ms --relative-timestamps=s",
    ],
)
def test_times_have_straces_form(options):
    def form(text):
        return re.sub(r"\d", "0", text.replace("PID ", "0" * 10, 1).replace("PID ", "0" * 10))

    theirs, ours = both(f"-o log -a0 {options} -e trace=fsync {COPY}")
    assert form(ours[2]) == form(theirs[2])


@pytest.mark.parametrize("when", [1, 2, 3])
def test_exact_paths_count_as_strace_does(engine, when):
    rule = f"-f -P folder -e inject=openat:error=EIO:when={when}"
    command = "sh -c 'read a < folder/a; echo $a; exec tar -cf - folder' 2>&1"
    prepare(Path("here"))
    Path("here/folder/c").write_text("text")

    def outcome(tool):
        line = f"{tool} -qqq -o /dev/null {rule} {command}"
        return subprocess.run(line, shell=True, cwd="here", stdout=-1, timeout=PATIENCE).stdout

    run = f"{SYSFAULT} run --engine {engine}"
    exact = outcome(f"{run} --exact-paths")
    names = ["folder", *(f"folder/{entry.name}" for entry in os.scandir("here/folder"))]
    assert exact.startswith(f"text\ntar: {names[when - 1]}: Cannot open: Input/output".encode())
    assert exact == re.sub(b"^strace: Requested path.*\n", b"", outcome("strace"))
    assert b"--exact-paths selects only those on the folder" in outcome(run)


def test_a_folder_gets_a_warning_only_where_it_matters():
    def warns(*args, script="true"):
        return "--exact-paths" in sysfault("run", *args, "sh", "-c", script).stderr

    Path("file").touch()
    assert warns("-P", ".", "-e", "fault=write:when=2")
    assert warns("-P", "made", "-e", "fault=write:when=2", script="mkdir made")
    assert warns("-P", ".", "-qq", "-o", "log", "-e", "fault=write")
    assert not warns("-P", ".", "-e", "fault=write")
    assert not warns("-P", "file", "-e", "fault=write:when=2")
    assert not warns("-P", ".", "-q", "-e", "fault=write:when=2")


def test_the_time_of_a_call_includes_its_wait():
    sysfault("run", "-o", "log", "-T", "-r", "-e", "trace=clock_nanosleep", "sleep", "0.2")
    slept, exited = Path("log").read_text().splitlines()
    assert float(re.search(r"<(.*)>$", slept)[1]) >= 0.2
    assert float(exited.split()[0]) >= 0.2


def test_a_socket_shows_its_address_and_its_ends():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        code = f"import socket; s = socket.socket(); s.connect(('127.0.0.1', {port})); "
        code += "import os; os.writev(s.fileno(), [b'a', b'bc'])"
        command = shlex.join([sys.executable, "-IS", "-c", code])
        results = both(f"-o log -yy -a0 -e trace=connect,writev {command}")
    theirs, ours = (re.sub(r"\[\d+\]|:\d+->", "", result[2]) for result in results)
    assert ours == theirs
    assert f"127.0.0.1:{port}]>" in ours


def test_a_call_that_another_interrupts_is_resumed():
    script = "(until grep -q 'read(0' log; do :; done; echo x) | read line"
    sysfault("run", "-f", "-o", "log", "-e", "trace=read,write", "sh", "-c", script)
    pattern = r'^(\d+) +read\(0,  <unfinished \.\.\.>$.*^\1 +<\.\.\. read resumed>"x", 1\) += 1$'
    assert re.search(pattern, Path("log").read_text(), re.MULTILINE | re.DOTALL)


def test_the_log_goes_to_a_command_to_the_end_of_a_file_or_to_standard_error():
    line = ["-qq", "-e", "trace=chdir", "-e", "inject=chdir:error=EIO", WORKLOAD, call("chdir", 0)]
    expected = f"{'chdir(NULL)':39} = -1 EIO (Input/output error) (INJECTED)\n"
    assert sysfault("run", *line).stderr == expected
    assert sysfault("run", "-o", "|sleep 0.1; cat >log", *line).returncode == 0
    sysfault("run", "-A", "-o", "log", *line)
    assert Path("log").read_text() == expected * 2
    sysfault("run", "--output=log", *line)
    assert Path("log").read_text() == expected
    assert "cannot write the call log to /dev/full" in sysfault("run", "-o/dev/full", *line).stderr


def test_it_says_where_strace_would_have_done_otherwise():
    def said(*args):
        return sysfault("run", "-qq", "-o/dev/null", "-e", "fault=write", *args).stderr

    assert "strace leaves alone without -f" in said("sh", "-c", "/bin/echo; true")
    assert said("-f", "sh", "-c", "/bin/echo; true") == said("echo") == ""
    assert "cannot fire" in said("-e", "trace=read", "true")


def test_a_discarded_log_works_on_each_engine(engine):
    line = f"run --engine {engine} -f -qqq -o /dev/null -e trace=write -e fault=write,close echo"
    result = sysfault(*line.split())
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("-e trace=read -e trace=write", "strace would use only the last"),
        ("--trace=read -e write", "given twice"),
        ("-z -Z", "given twice"),
        ("-E A=1 -E A=2", "given twice"),
        ("-e trace=raed", 'unknown system call "raed"'),
        ("-e signal=NOPE", "signal="),
        ("-e status=good", "successful failed"),
        ("-e write=1", "not supported"),
        ("-s x", "-s: "),
        ("-ff -o |cat", "cannot be a command"),
        ("-o no/log", "cannot write the call log to no/log"),
        ("-ff -o no/log", "cannot write the call log to no/log"),
        ("-o log --engine ebpf", "needs the ptrace engine"),
        ("-c", "unknown option -c"),
        ("--exact-paths", "needs -P"),
    ],
)
def test_what_cannot_be_done_is_refused(options, complaint):
    assert complaint in refused("run", *options.split(), "touch", "ran")
    assert not Path("ran").exists()


@pytest.mark.parametrize("output", ["log", "|cat >log"])
def test_attaching_logs_as_strace_does(output):
    options = ["-e", "trace=chdir", "-e", "inject=chdir:error=EIO:when=2", "-o", output]
    with Puppet() as puppet, Attached("-f", "-p", puppet.pid, *options) as attached:
        assert [puppet.ask(), puppet.ask()] == [0, -errno.EIO]
        wait_until(lambda: Path("log").exists() and "INJECTED" in Path("log").read_text())
        attached.stop()
        assert puppet.ask() == 0
    assert f"Process {puppet.pid} attached" in attached.said
    start = f'{puppet.pid:<5} chdir(".")'.ljust(39)
    assert Path("log").read_text().splitlines() == [
        f"{start} = 0",
        f"{start} = -1 EIO (Input/output error) (INJECTED)",
    ]


def test_a_reader_that_stalls_does_not_stop_a_running_target():
    steps = ["repeat=3000", call("chdir", "s=" + "./" * 50)]
    reader = "|until [ -e go ]; do sleep 0.05; done; cat >log"
    argv = [WORKLOAD, call("read", 0, "buffer", 1), *steps]
    with (
        Child(argv, stdout=subprocess.DEVNULL) as target,
        Attached("-p", target.pid, "-e", "trace=chdir", "-o", reader) as attached,
    ):
        target.communicate("x", timeout=PATIENCE)
        Path("go").touch()
        attached.finish()
    assert Path("log").read_text().count("chdir(") == 3000
