"""Experiments, and a small server to run them on."""

import json
import os
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from harness import PATIENCE, SYSFAULT, free_port, sysfault, validate, wait_until
from helpers.attach import Child

SERVER = Path(__file__).parent.parent / "experiment/server.py"
SLOW = f"{PATIENCE // 4}s"  # for a probe that must not fail on a loaded machine
RULE = "chdir:error=EIO"  # fails /work


class Server:
    def __init__(self, port, process):
        self.port, self.process = port, process

    def url(self, path):
        return f"http://127.0.0.1:{self.port}{path}"

    def get(self, path):
        try:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return opener.open(self.url(path), timeout=PATIENCE).status
        except urllib.error.HTTPError as error:
            return error.code
        except OSError:
            return None

    def probe(self, name, path=None, **more):
        url = self.url(path or f"/{name}")
        return {"name": name, "http": url, "every": "200ms", "within": SLOW} | more

    @property
    def target(self):
        return {"pid": self.process.pid}


@contextmanager
def server(prefix=()):
    port = free_port()
    with Child([*prefix, sys.executable, "-SB", SERVER, port], process_group=0) as process:
        running = Server(port, process)
        wait_until(lambda: running.get("/idle"))
        yield running


def phase(name, *faults, length="300ms", **more):
    return {"name": name, "for": length, "faults": list(faults)} | more


def write(probes, phases, path="plan.json", **targets):
    document = {"format": "sysfault-experiment", "version": 1, "targets": targets}
    document |= {"probes": probes, "phases": phases}
    validate(document, "experiment")
    Path(path).write_text(json.dumps(document, indent=1))
    return path


class Outcome:
    def __init__(self, status, said, folder="out"):
        self.status, self.said = status, said
        self.saved = json.loads(Path(folder, "experiment.json").read_text())
        self.phases = {phase["name"]: phase for phase in self.saved["phases"]}

    @property
    def states(self):
        return [phase["state"] for phase in self.phases.values()]

    def tally(self, phase, probe):
        names = [probe["name"] for probe in self.saved["probes"]]
        return self.phases[phase]["probes"][names.index(probe)]

    def reasons(self, phase):
        return "\n".join(self.phases[phase]["reasons"])


def experiment(probes, phases, *options, **targets):
    result = sysfault("experiment", "-o", "out", *options, write(probes, phases, **targets))
    assert result.returncode in (0, 1), result.stderr
    return Outcome(result.returncode, result.stdout)


class Running(Child):
    """An experiment in its own process group."""

    def __init__(self, path, *options, prefix=(), **more):
        argv = [*prefix, SYSFAULT, "experiment", "-o", "out", *options, path]
        super().__init__(argv, stderr=subprocess.STDOUT, process_group=0, **more)
        self.said = ""
        self.watchdog = threading.Timer(PATIENCE, self.kill)
        self.watchdog.start()

    def __exit__(self, *failure):
        self.watchdog.cancel()
        super().__exit__(*failure)

    def wait_for(self, words):
        while words not in (line := self.stdout.readline()):
            assert line, self.said
            self.said += line
        self.said += line

    def signal_group(self, number):
        os.killpg(self.pid, number)

    def finish(self):
        """Waits until every process of the experiment has closed its output."""
        self.said += self.stdout.read()
        return Outcome(self.wait(PATIENCE), self.said)
