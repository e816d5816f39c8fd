"""What a run in the sandbox can see and change."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, SYSFAULT, WORKLOAD, call, refused
from helpers.campaign import FLAWED, campaign, only, write_input
from helpers.sandbox import output_of

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def test_writes_are_thrown_away():
    Path("kept").write_text("mine")
    Path("tree/deep").mkdir(parents=True)
    script = "echo new > made; echo more >> kept; rm -r tree; touch /dev/shm/x; cat kept; ls"
    assert output_of(script) == "minemore\nkept\nload.json\nmade\nout\n"
    assert sorted(path.name for path in Path().iterdir()) == ["kept", "load.json", "out", "tree"]
    assert Path("kept").read_text() == "mine"


@needs_root
def test_root_can_write_anywhere_and_changes_nothing():
    name = f"/etc/sysfault-test-{os.getpid()}"
    assert output_of(f"echo x > {name}; cat {name}; test ! -w /proc/sys/vm/swappiness") == "x\n"
    assert not Path(name).exists()


def test_a_run_has_its_own_namespaces_and_does_not_see_the_store():
    kinds = ["mnt", "pid", "ipc", "net"]
    inside = output_of("ls out; cd /proc/self/ns; readlink " + " ".join(kinds)).split()
    assert len(inside) == len(kinds)
    assert not set(inside) & {os.readlink(f"/proc/self/ns/{kind}") for kind in kinds}


def test_a_run_cannot_reach_the_machines_loopback():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert output_of(f"bash -c ': </dev/tcp/127.0.0.1/{port}' || echo refused") == "refused\n"


def test_a_run_inherits_no_descriptor():
    with open("secret", "w") as file:
        assert output_of("ls /proc/self/fd", pass_fds=[file.fileno()]) == "0\n1\n2\n3\n"


def test_a_link_that_a_run_leaves_is_not_followed():
    os.mkfifo("trap")
    assert output_of("ln -s trap link; mkfifo pipe; echo done") == "done\n"


def test_a_directory_with_odd_characters_works(tmp_path, monkeypatch):
    odd = tmp_path / 'a, b:c\'s \\ "d"'
    odd.mkdir()
    monkeypatch.chdir(odd)
    write_input()
    (finding,) = campaign(*only("read", "EIO"), "--", FLAWED, "read").findings
    assert subprocess.run(finding["replay"], shell=True, timeout=PATIENCE).returncode == 1


@pytest.mark.also_in_guest
@pytest.mark.full_in_guest
def test_without_root_the_current_and_listed_directories_are_writable(unprivileged):
    script = "id -u; echo x > here; cat here; touch /var/tmp/x 2>&1 | grep -c Read-only || true"
    user = unprivileged.get("user", os.geteuid())
    assert output_of(script, **unprivileged) == f"{user}\nx\n1\n"
    assert (
        output_of(script, "--writable", "/var/tmp", directory="two", **unprivileged)
        == f"{user}\nx\n0\n"
    )
    assert not (unprivileged["cwd"] / "here").exists()
    assert "--writable" in refused("campaign", "-o", "three", "touch", "/var/tmp/x", **unprivileged)


@needs_root
def test_root_is_not_sent_to_writable_for_what_stays_read_only():
    message = refused("campaign", "-o", "out", "touch", "/sys/kernel")
    assert "have it write elsewhere" in message
    assert "--writable" not in message


@pytest.mark.also_in_guest
@pytest.mark.full_in_guest
def test_without_root_a_campaign_finds_the_same(unprivileged):
    write_input(unprivileged["cwd"])
    program = shutil.copy(FLAWED, unprivileged["cwd"])
    assert campaign("--", program, "read", **unprivileged).kinds == [("silent_corruption", "read")]


def test_where_namespaces_are_barred_it_says_how_to_go_on():
    limit = (
        "echo 0 > /proc/sys/user/max_user_namespaces; echo 0 > /proc/sys/user/max_net_namespaces"
    )
    argv = ["unshare", "-Ur", "sh", "-ec", f"{limit}; exec {SYSFAULT} campaign -o out true"]
    result = subprocess.run(argv, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 125
    assert "run it with sudo, or allow user namespaces" in result.stderr


def test_an_unpacked_image_can_be_the_root():
    Path("image/bin").mkdir(parents=True)
    shutil.copy(WORKLOAD, "image/bin")
    steps = [call("chdir", "s=/usr"), call("mkdirat", -100, "s=/made", 0o755)]
    Path("t.json").write_text(
        json.dumps({"version": 1, "root": "image", "start": ["/bin/workload", *steps]})
    )
    (finding,) = campaign("--target", "t.json", *only("mkdirat", "EIO")).findings
    assert finding["stdout"] == "-2\n-5\n"
    assert (
        finding["stack"][0] | {"module": "/bin/workload", "function": "syscall"}
        == finding["stack"][0]
    )
    assert [path.name for path in Path("image").iterdir()] == ["bin"]
