"""What a mutant costs against one bare start, workload and stop; and what a second core gives."""

import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from measure import BUILD, SYSFAULT, figure, free_port, goal, heading

GENERATORS = ["--generator", "ConfErr,ConfTest"]
Step = dict[str, Any]


def ask(step: Step, number: int, port: int, held: list[socket.socket]) -> bool:
    """One request of a target file, as plainly as Python can make it."""
    fresh = step.get("connection") == "fresh"
    expect = re.compile(step["expect"].replace("{i}", str(number)).encode(), re.DOTALL)
    error = re.compile(step["error"].encode(), re.DOTALL)
    body = Path(step["body"]).stat().st_size if "body" in step else 0
    if not fresh and not held:
        held.append(socket.create_connection(("127.0.0.1", port)))
    connection = socket.create_connection(("127.0.0.1", port)) if fresh else held[0]
    connection.sendall(step["send"].replace("{i}", str(number)).encode())
    reply = b""
    while not ((found := expect.match(reply)) and len(reply) >= found.end() + body):
        if not found and error.match(reply):
            break
        if not (piece := connection.recv(1 << 20)):
            raise SystemExit(f"no reply to {step['send']!r}")
        reply += piece
    if fresh:
        connection.close()
    return bool(found)


def bare_run(target: dict[str, Any]) -> float:
    """In the current directory, on a free port. Setting up is not timed."""
    port = free_port()
    for name, lines in target["files"].items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("\n".join([*lines, ""]).replace(str(target["port"]), str(port)))
    subprocess.run(target.get("setup", "true"), shell=True, check=True)
    config, held = target["config"], list[socket.socket]()
    start = time.perf_counter()
    if "check" in config:
        subprocess.run(config["check"]["run"], check=True)
    with subprocess.Popen(target["start"], stdout=subprocess.DEVNULL) as server:
        while server.poll() is None:
            try:
                if ask(target["ready"], 1, port, held):
                    break
            except ConnectionError:
                time.sleep(0.0005)
        for step in target["workloads"][config["workload"]] + target["checks"]:
            for number in range(1, step.get("repeat", 1) + 1):
                while not ask(step, number, port, held):
                    time.sleep(0.001)
        held.pop().close()
        server.terminate()
    return time.perf_counter() - start


def bare(name: str) -> float:
    target = json.loads((BUILD.parent / f"targets/{name}.json").read_text())
    home = Path.cwd()
    # In memory, as a sandbox's writes are.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        os.chmod(directory, 0o755)
        os.chdir(directory)
        took = bare_run(target)
        os.chdir(home)
    return took


def campaign(name: str, jobs: int) -> tuple[float, float]:
    """The seconds until the last mutant was tried, and until the findings were confirmed too."""
    shutil.rmtree("out", ignore_errors=True)
    argv = [SYSFAULT, "misconf", "-o", "out", "--target", name, f"-j{jobs}", *GENERATORS]
    start, tried = time.perf_counter(), 0.0
    with subprocess.Popen(
        argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        for line in process.stderr or []:
            if "confirming" in line:
                tried = time.perf_counter() - start
    if process.returncode not in (0, 1):
        raise SystemExit(f"the campaign of {name} exited with {process.returncode}")
    whole = time.perf_counter() - start
    return tried or whole, whole


def measure(name: str) -> None:
    heading(f"Configuration errors of {name}")
    one_run = statistics.median(bare(name) for _ in range(21))
    (_, on_two), (tried, whole) = campaign(name, 2), campaign(name, 1)
    lines = subprocess.check_output([SYSFAULT, "report", "out", "--format", "jsonl"], text=True)
    trials = [json.loads(line) for line in lines.splitlines()]
    served = statistics.median(trial["duration"] for trial in trials if trial["passed"])
    figure("bare check, start, workload and stop", one_run * 1e3, "ms")
    figure("a mutant that serves, within its sandbox", served * 1e3, "ms")
    figure(f"the mean of {len(trials)} mutants, all included", tried / len(trials) * 1e3, "ms")
    figure("confirming the findings, with long limits", whole - tried, "s")
    goal("a mutant against a bare run", tried / len(trials) / one_run, "times", most=1.5)
    goal("two cores against one", whole / on_two, "times", least=1.7)


def main() -> None:
    os.environ["PATH"] += ":/usr/sbin"
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name in ("redis", "nginx"):
            measure(name)


if __name__ == "__main__":
    main()
