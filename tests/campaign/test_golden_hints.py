"""The hint that follows a golden run that has failed."""

import json
import os
import shutil
import socket
from pathlib import Path

import pytest
from harness import refused
from helpers.campaign import FLAWED, campaign, only, toy, write_input
from helpers.durability import PYTHON

STATUS = "if this exit status means success, give it with --status"


def hint(*args):
    return refused("campaign", "-o", "out", "-j1", *args).partition("sysfault: hint: ")[2].strip()


@pytest.mark.parametrize(
    "command",
    [
        ["false"],
        ["perl", "-e", "exit 2"],
        ["bash", "-c", "echo no; exit 3"],
        [*PYTHON, "-c", "import json; raise KeyError"],
    ],
)
def test_no_call_is_blamed_for_a_plain_failure(command):
    assert hint("--", *command) == STATUS


@pytest.mark.parametrize(
    "command",
    [
        ["cat", "missing"],
        ["sh", "-c", "cat missing 2>&-"],
        ["bash", "-c", "test -e missing"],
        [*PYTHON, "-c", "import json; open('missing')"],
    ],
)
def test_the_call_that_failed_is_named(command):
    said = hint("--", *command)
    assert f'("{Path.cwd()}/missing") failed with ENOENT (No such file or directory)' in said
    assert "network" not in said


@pytest.mark.parametrize("script", ["stty size", "test -t 0", "read line </dev/tty", "tty"])
def test_a_missing_terminal_is_named(script):
    assert "the sandbox has no terminal" in hint("sh", "-c", script)


def test_the_network_is_named_when_a_connection_has_failed():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        said = hint("bash", "-c", f": </dev/tcp/127.0.0.1/{port}")
    assert f'connect("127.0.0.1:{port}") failed with ECONNREFUSED' in said
    assert "no network but its own loopback" in said


def test_empty_input_is_named_only_if_it_was_read():
    assert "empty without --stdin" in hint("grep", "word")


def test_a_server_that_cannot_start_is_not_told_of_the_network():
    said = hint(*toy(start=["cat", "app.conf"]))
    assert 'app.conf") failed with ENOENT' in said
    assert "network" not in said


def test_a_failed_step_of_the_set_up_is_explained():
    target = {"version": 1, "start": ["true"], "setup": [{"run": "touch out/file"}]}
    Path("t.json").write_text(json.dumps(target))
    assert "the campaign's own directory is empty and read-only" in hint("--target", "t.json")


def test_a_working_directory_that_has_moved_is_named():
    Path("before").mkdir()
    write_input("before")
    done = campaign(*only("read", "EIO"), "--", FLAWED, "read", cwd=copy_errorload("before"))
    os.rename("before", "after")
    message = refused("replay", "out", done.trials[0]["id"], cwd="after")
    assert f"its working directory {Path.cwd()}/before does not exist" in message


def copy_errorload(directory):
    shutil.copy("load.json", directory)
    return directory
