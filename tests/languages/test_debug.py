"""replay --debug gives gdb the thread that met the fault."""

import os
import pty
import select
import shutil
import subprocess
import termios
import time
from pathlib import Path

import pytest
from harness import PATIENCE, SYSFAULT, refused, sysfault
from helpers.campaign import campaign, only, toy
from helpers.fixing import build_fixable, compile_c

THREADS = """
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
volatile int waits;
static void *idle(void *unused) { for (;;) pause(); }
static void *finish(void *unused) { return NULL; }
static void *show(void *unused)
{
    char text[8] = "";
    ssize_t got = read(open("in", O_RDONLY), text, 7);

    printf("got %zd\\n", got);
    while (waits)
        usleep(1000);
    return NULL;
}
int main(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, idle, NULL);
    pthread_create(&thread, NULL, show, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, finish, NULL);
    pthread_join(thread, NULL);
    usleep(200000); /* gdb fails if the process ends while it looks at a thread */
}
"""


def threads_campaign(*command, directory=".", **options):
    Path(directory, "in").write_text("text")
    Path(directory, "threads.c").write_text(THREADS)
    compile_c(Path(directory, "threads.c").absolute(), output=Path(directory, "threads"))
    load = only("read", "EIO")
    if directory != ".":
        shutil.copy("load.json", directory)
    assert campaign(*load, "-P", "in", "--", *command, **options).findings


def debug(name, *commands, **options):
    result = sysfault("replay", "--debug", "out", name, input="\n".join([*commands, ""]), **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.unsanitized
def test_gdb_stops_in_the_faulted_thread_of_a_child_and_can_go_on(tmp_path):
    threads_campaign("sh", "-c", f"./threads {tmp_path}; true")
    output = debug("#1", "frame function show", "list", "next", "next", "next", "continue")
    assert 'read(open("in", O_RDONLY), text, 7);' in output
    assert "exited normally" in output and "received signal" not in output
    assert output.endswith("stdout: got -1\n")
    debug("#1", "set var waits = 1", "detach")
    assert subprocess.run(["pgrep", "-f", f"threads {tmp_path}"]).returncode == 1
    assert "apt-get install gdb" in refused(
        "replay", "--debug", "out", "#1", env={"PATH": "/nonexistent"}
    )


@pytest.mark.full
def test_without_root(unprivileged):
    threads_campaign("./threads", directory=unprivileged["cwd"], **unprivileged)
    assert debug("#1", "continue", **unprivileged).endswith("stdout: got -1\n")


@pytest.mark.full
def test_on_a_terminal_ctrl_c_interrupts_the_program_and_no_timeout_ends_it():
    threads_campaign("./threads")
    pid, terminal = pty.fork()
    if not pid:
        termios.tcsetwinsize(0, (200, 80))  # or gdb pages a long backtrace
        script = '"$0" replay --debug out "#1"; read -r word; echo "status $? $word"'
        os.execvp("sh", ["sh", "-c", script, str(SYSFAULT)])

    def answer(prompt, keys):
        seen = b""
        while prompt not in seen:
            assert select.select([terminal], [], [], PATIENCE)[0], seen
            seen += os.read(terminal, 4096)
        os.write(terminal, keys)

    answer(b"(gdb)", b"set pagination off\nset confirm off\nset var waits = 1\ncontinue\n")
    answer(b"Continuing", b"")
    time.sleep(8)  # beyond the trial's timeout
    os.write(terminal, b"\x03")
    answer(b"SIGINT", b"quit\n")
    answer(b"detached", b"again\n")
    answer(b"status 0 again", b"")
    assert os.waitpid(pid, 0)[1] == 0


@pytest.mark.full
def test_an_allocation_a_condition_and_a_kill():
    build_fixable()
    trials = campaign("--kinds=alloc,condition,kill", "--", "./program").trials

    def trial(kind, verdict):
        return next(t["id"] for t in trials if (t["fault_kind"], t["verdict"]) == (kind, verdict))

    output = debug(trial("alloc", "crash"), "continue")
    assert "SIGSEGV" in output and "in use_memory" in output
    assert "No space left" in debug(trial("condition", "data_loss"), "continue")
    assert "--extract" in refused("replay", "--debug", "out", trial("kill", "data_loss"))
    build_fixable(READS=2)
    assert "recheck" in sysfault("replay", "--debug", "out", trial("alloc", "crash")).stderr


@pytest.mark.full
def test_a_server_can_answer_the_request_that_is_under_way():
    assert campaign(*only("write", "ENOSPC"), *toy("lose")).findings
    leave_write = ["frame function put", "down", "finish"]
    output = debug("#1", *leave_write, "tbreak send", "continue", "finish")
    assert "Value returned is $1 = -1" in output and "Value returned is $2 = 3" in output
