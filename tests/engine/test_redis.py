"""A real server gets one fault from a SyscaLLM file, while its twin beside it gets none."""

import json
import subprocess
from pathlib import Path

from harness import PATIENCE, free_port, read_lines, wait_until


def server(port):
    Path(str(port)).mkdir()
    settings = f"--bind 127.0.0.1 --port {port} --dir {port} --appendonly yes --appendfsync always"
    return ["redis-server", *settings.split()]


def ask(port, *words):
    argv = ["redis-cli", "-p", str(port), *words]
    return subprocess.run(argv, capture_output=True, text=True, timeout=PATIENCE).stdout.strip()


def test_redis_exits_when_a_chosen_fdatasync_fails(run):
    # Redis syncs twice as it starts, so this is the fourth SET.
    config = {"id": "fdatasync_6", "faults": ["inject=fdatasync:error=EIO:when=6..6"]}
    Path("fault.json").write_text(json.dumps({"syslog_monitor_config": config}))
    port, twin_port = free_port(), free_port()
    with (
        subprocess.Popen(server(twin_port), stdout=subprocess.DEVNULL) as twin,
        run.start([], *server(port), options=["--errorload", "fault.json"]) as target,
    ):
        try:
            wait_until(lambda: ask(port, "ping") == ask(twin_port, "ping") == "PONG")
            replies = [
                (ask(port, "set", "k", "v"), ask(twin_port, "set", "k", "v")) for _ in range(5)
            ]
            assert target.wait(PATIENCE) == 1
        finally:
            twin.terminate()
            target.terminate()
        log = target.stdout.read()
    assert replies == [("OK", "OK")] * 3 + [("", "OK")] * 2
    assert "Can't persist AOF for fsync error" in log
    fault, summary = read_lines(run.events)
    assert (fault["syscall"], fault["errno"], summary["fired"]) == ("fdatasync", "EIO", 1)
    assert fault["path"].endswith(".incr.aof")
