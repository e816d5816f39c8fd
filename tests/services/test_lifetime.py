"""Services start before the target, from the same state, and nothing of a trial reaches them."""

import subprocess
import sys
from pathlib import Path

import pytest
from harness import PROGRAMS, SYSFAULT, refused, sysfault, wait_until
from helpers.campaign import campaign, toy, write_errorload
from helpers.image import Image, busybox
from helpers.services import CLI, MEMCACHED, REDIS, trials_of, write_target

TWO_RULES = ["fault=swapoff", "fault=swapon"]


@pytest.mark.also_in_guest
@pytest.mark.full_in_guest
@pytest.mark.parametrize("as_root", [True, False], ids=["as_root", "without_root"])
def test_each_trial_starts_from_what_one_set_up_has_made(as_root, unprivileged):
    setup = "cat /proc/sys/kernel/random/uuid > made"
    service = {**REDIS, "folder": "/tmp/sysfault-test-cache", "setup": setup}
    script = f"{CLI} incr n; cat {service['folder']}/made >&2"
    first, second = trials_of(
        script,
        service,
        rules=TWO_RULES,
        prepare=f"{CLI} set n 40",
        setup=f"{CLI} incr n",
        options=None if as_root else unprivileged,
    )
    assert first["stdout"] == second["stdout"] == "42\n"
    assert first["stderr"] == second["stderr"] and len(first["stderr"]) == 37
    assert not Path(service["folder"]).exists()


def test_services_start_in_order_and_a_set_up_can_use_the_earlier_ones():
    setup = f"{CLI} rpush order 'set up'"
    second = {**MEMCACHED, "setup": setup, "env": {"WORD": "started"}}
    second["start"] = f"{CLI} rpush order $WORD && exec {MEMCACHED['start']}"
    second["ready"] = {"send": "version\r\n", "expect": "VERSION"}
    (trial,) = trials_of(f"{CLI} lrange order 0 -1; echo ${{WORD-unset}}", REDIS, second)
    assert trial["stdout"] == "set up\nstarted\nunset\n"


def test_the_target_sees_neither_the_processes_nor_the_files_of_a_service():
    script = f"{CLI} save; cat /proc/[0-9]*/comm | grep -c redis-server; ls | grep -c rdb; true"
    (trial,) = trials_of(script, REDIS)
    assert trial["stdout"] == "OK\n0\n0\n"


def test_a_service_has_the_files_of_the_target_and_may_go_to_the_background():
    files = {"cache.conf": ["port 6400", "daemonize yes", "maxmemory 12345678"]}
    service = {**REDIS, "start": "redis-server cache.conf"}
    (trial,) = trials_of(f"{CLI} config get maxmemory", service, files=files)
    assert trial["stdout"] == "maxmemory\n12345678\n"


@pytest.mark.parametrize(
    ("folder", "as_root"),
    [({}, False), ({"folder": "run"}, True)],
    ids=["alone_without_root", "in_a_shared_folder"],
)
def test_a_unix_socket_reaches_the_target(folder, as_root, unprivileged):
    service = {"name": "cache", "start": "redis-server --port 0 --unixsocket s", "socket": "s"}
    ask = f"redis-cli -s {folder.get('folder', '.')}/s incr n"
    options = None if as_root else unprivileged
    (trial,) = trials_of(ask, service | folder, prepare=f"{ask}; {ask}", options=options)
    assert trial["stdout"] == "3\n"


def test_the_target_cannot_write_where_its_files_would_not_be_compared():
    (trial,) = trials_of("ls data; touch data/x; true", {**REDIS, "folder": "data"})
    assert "appendonly" in trial["stdout"]
    assert "Read-only file system" in trial["stderr"]


def test_a_target_in_an_image_has_services_of_the_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("SYSFAULT_CACHE", str(tmp_path / "cache"))
    script = "(echo incr n; echo quit) | busybox nc 127.0.0.1 6400"
    (trial,) = trials_of(script, REDIS, image=Image(busybox()).save())
    assert trial["stdout"] == ":1\r\n+OK\r\n"


def test_no_fault_reaches_a_service(engine):
    rules = ["inject=fsync,fdatasync,rename:error=EIO"]
    (trial,) = trials_of(f"{CLI} save", REDIS, rules=rules, args=["--engine", engine])
    assert (trial["verdict"], trial["stdout"]) == ("not_triggered", "OK\n")


@pytest.mark.unsanitized
def test_limits_and_leak_checks_count_only_the_target():
    """Each Redis has five threads. The set-up lasts until the limits have been polled."""
    limits = ["--max-processes", "8"]
    services = [REDIS, {**REDIS, "name": "b", "port": 6402, "start": "redis-server --port 6402"}]
    rule = write_errorload(rules=["inject=write:error=ENOSPC:when=2..4"])
    done = campaign("-j1", *limits, *toy("leak", services=services, setup="sleep 0.06"), *rule)
    (trial,) = done.trials
    assert trial["verdict"] == "degraded"
    assert int(trial["evidence"].split()[2]) < 15


@pytest.mark.unsanitized
def test_waiting_for_a_slow_service_is_no_deadlock():
    (trial,) = trials_of(f"{CLI} blpop nothing 0.2; echo done", REDIS)
    assert trial["stdout"] == "\ndone\n"


@pytest.mark.unsanitized
def test_kills_and_power_cuts_spare_a_service_that_a_check_asks():
    target = write_target(f"{CLI} set k v; echo a > f; echo b > g", REDIS, setup=f"{CLI} set k v")
    done = campaign("--kinds=kill,power_cut", "--check", f"{CLI} get k | grep v", *target)
    assert {trial["fault_kind"] for trial in done.trials} == {"kill", "power_cut"}
    assert not done.findings and "error" not in done.verdicts


@pytest.mark.full_in_guest
def test_a_service_lives_through_the_restart_of_a_server(engine):
    keys = {
        "services": [{**REDIS, "start": "redis-server --port 6400 --save ''"}],
        "workload": [f"{CLI} set k v", {"send": "put item\n", "expect": "ok\n", "error": "e"}],
        "after_restart": {"run": f"{CLI} get k", "expect": "^v"},
    }
    rule = write_errorload(rules=["inject=write:error=ENOSPC"])
    assert campaign("-j1", "--engine", engine, *toy(**keys), *rule).verdicts == {"handled"}


@pytest.mark.full
def test_misconf_tests_a_server_that_has_a_service():
    """The port of the service is no sign that the server has begun to listen."""
    script = f". ./conf; {CLI} ping; [ $listen = yes ] || sleep 100; exec {PROGRAMS}/toy_server ''"
    config = {"file": "conf", "delimiter": "=", "options": [{"key": "listen", "type": "BOOL"}]}
    target = toy(start=script, services=[REDIS], files={"conf": ["listen=yes"]}, config=config)
    result = sysfault("misconf", "-o", "out", "--sample", "1", *target)
    assert "it never began to listen" in result.stdout, result.stderr


def test_a_change_to_the_script_of_a_service_makes_a_campaign_out_of_date():
    Path("cache.sh").write_text("exec redis-server --port 6400\n")
    trials_of("true", {**REDIS, "start": "sh cache.sh"})
    Path("cache.sh").write_text("exec redis-server --port 6400 --maxmemory 1\n")
    again = ["campaign", "-o", "out", "--faults", "load.json", "--target", "target.json"]
    assert "cache.sh" in refused(*again)


def test_no_service_outlives_a_campaign_that_is_killed(tmp_path):
    script = "import socket, time; s = socket.create_server(('127.0.0.1', 6400)); time.sleep(100)"
    mark = str(tmp_path / "mark")
    target = write_target("sleep 50", {**REDIS, "start": [sys.executable, "-c", script, mark]})

    def is_running():
        return subprocess.run(["pgrep", "-f", mark], capture_output=True).returncode == 0

    with subprocess.Popen([SYSFAULT, "campaign", "-o", "out", "-j1", *target]) as process:
        wait_until(is_running)
        process.kill()
    wait_until(lambda: not is_running())
