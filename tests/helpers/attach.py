"""Running targets, and sysfault attached to them."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import PATIENCE, PROGRAMS, SYSFAULT, WORKLOAD, call, read_lines, wait_until

CHDIR = call("chdir", "s=.")
READ = call("read", 0, "buffer", 1)
RULE = ["-e", "inject=chdir:error=EIO"]
KERNEL = os.environ.get("SYSFAULT_GUEST")
HOOKS = ["override", "fmodret", "lsm"] if KERNEL in (None, "guest") else ["lsm"]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


class Child(subprocess.Popen):
    """A process that is killed when its `with` block ends."""

    def __init__(self, argv, **options):
        options = {"stdin": -1, "stdout": -1, "text": True} | options
        super().__init__([str(word) for word in argv], **options)

    def __exit__(self, *failure):
        self.kill()
        super().__exit__(*failure)

    def prompt(self):
        print(file=self.stdin, flush=True)


class Puppet(Child):
    """Makes one call each time that it is asked to."""

    def __init__(self, step=CHDIR, prefix=(), first=(), **options):
        super().__init__([*prefix, WORKLOAD, *first, call("getpid"), *[READ, step] * 20], **options)
        self.own_pid = int(self.stdout.readline())

    def ask(self):
        self.prompt()
        assert self.stdout.readline() == "1\n"
        return int(self.stdout.readline())


class Storm(Child):
    def __init__(self, *words, prefix=()):
        super().__init__([*prefix, PROGRAMS / "storm", *words])
        self.score()

    def score(self):
        """Rounds, failed writes and wrong results."""
        self.prompt()
        return [int(word) for word in self.stdout.readline().split()]

    def goes_on(self):
        rounds = self.score()[0]
        return wait_until(lambda: self.score()[0] > rounds + 2)


class Attached(Child):
    """`sysfault attach` or `trace`, once it has said that it is armed."""

    def __init__(self, *args, command="attach", **options):
        records = ["--events"] if command == "attach" else ["--json", "-o"]
        self.path = Path("records.jsonl").absolute()
        argv = [*options.pop("prefix", ()), SYSFAULT, command, *records, self.path, *args]
        super().__init__(argv, stderr=-1, **options)
        self.said = ""
        while "armed" not in self.said:
            line = self.stderr.readline()
            assert line, self.said
            self.said += line

    def __exit__(self, *failure):
        self.kill()
        self.stderr.read()  # ends once the keeper has detached
        super().__exit__(*failure)

    def finish(self):
        """Waits for its end, and returns its records."""
        assert self.wait(PATIENCE) == 0, self.stderr.read()
        self.said += self.stderr.read()
        return read_lines(self.path)

    def stop(self):
        self.send_signal(signal.SIGINT)
        return self.finish()

    def has_recorded(self, kind, count=1):
        lines = self.path.read_text().split("\n")[:-1]
        return sum(json.loads(line)["type"] == kind for line in lines) >= count


def of_type(records, kind):
    return [record for record in records if record["type"] == kind]


def is_traced(pid):
    return "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text()


def hierarchy(controller=None):
    """Where the v2 hierarchy is mounted, or a controller's v1 one; or None."""
    for line in Path("/proc/mounts").read_text().splitlines():
        _, point, kind, options, *_ = line.split()
        if kind == "cgroup" and controller in options.split(","):
            return Path(point)
        if kind == "cgroup2" and not controller:
            return Path(point)
    return None


def remove_cgroup(path):
    for directory, _, _ in os.walk(path, topdown=False):
        wait_until(lambda directory=directory: try_rmdir(directory))


def try_rmdir(directory):
    try:
        os.rmdir(directory)
    except OSError:
        return False
    return True


@contextmanager
def own_cgroup(controller=None):
    path = hierarchy(controller) / f"sysfault-test-{os.getpid()}"
    path.mkdir()
    try:
        yield path
    finally:
        remove_cgroup(path)


def within(cgroup):
    """What to put before a command to run it in the cgroup, which is made if need be."""
    cgroup.mkdir(parents=True, exist_ok=True)
    return ["/bin/sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup]


def only_programs(**scripts):
    """An environment whose PATH holds just these, so that no runtime of the machine is asked."""
    directory = Path("bin").absolute()
    directory.mkdir(exist_ok=True)
    for name, script in scripts.items():
        (directory / name).write_text(f"#!/bin/sh\n{script}\n")
        (directory / name).chmod(0o755)
    return os.environ | {"PATH": str(directory)}
