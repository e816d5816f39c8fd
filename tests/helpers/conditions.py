"""Running tests/programs/probe.c, and the real things that conditions are compared with."""

import ctypes
import os
import shutil
import socket
import struct
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import PATIENCE, PROGRAMS
from helpers.attach import Child
from helpers.power_cut import tool

PROBE = PROGRAMS / "probe"
PAGE = 4096
SO_ATTACH_FILTER, SO_DETACH_FILTER = 26, 27
BPF_RET = 6


def seen_in(output):
    """The probe's results by label."""
    return dict(line.rsplit(": ", 1) for line in output.splitlines() if ": " in line)


def differences(seen, real):
    """What the probe saw, where that is not what it saw under the real thing."""
    assert list(seen) == list(real)
    return {label: result for label, result in seen.items() if result != real[label]}


class Probe(Child):
    """The probe, once it has prepared."""

    def __init__(self, *args, prefix=()):
        super().__init__([*prefix, PROBE, *args])
        assert self.stdout.readline() == "ready\n"

    def go_on(self):
        """Its results up to its next pause, or its end."""
        self.prompt()
        output = ""
        while (line := self.stdout.readline()) not in ("done\n", ""):
            output += line
        assert line or self.wait(PATIENCE) == 0, output
        return seen_in(output)


def really(*args, event=lambda: None):
    """What the probe sees without sysfault, if `event` happens once it has prepared."""
    with Probe(*args) as probe:
        event()
        return probe.go_on()


def under(run, condition, *args, options=()):
    """The same under the condition, which comm= keeps from the preparations."""
    done = run.command(f"condition={condition}:comm={args[0]}", PROBE, *args, options=options)
    assert done.status == 0, done.stderr
    return seen_in(done.stdout)


def prepare_files(root=Path()):
    disk, outside = root / "disk", root / "outside"
    for directory in disk / "sub", outside:
        directory.mkdir(parents=True)
    (disk / "old").write_bytes(bytes(2 * PAGE))
    (disk / "victim").write_bytes(bytes(PAGE))
    (disk / "sparse").write_bytes(bytes(PAGE))
    os.truncate(disk / "sparse", 256 * PAGE)
    (outside / "source").write_bytes(bytes(PAGE))


@contextmanager
def own_disk(kind="tmpfs"):
    """Mounts a new file system with the probe's files. The mounts must be private."""
    Path("disk").mkdir()
    if kind == "tmpfs":
        tool("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", "disk")
    else:
        with open("image", "wb") as image:
            image.truncate({"ext4": 2 << 20, "xfs": 300 << 20}[kind])
        tool(f"mkfs.{kind}", "-q", *["-b", str(PAGE), "-m", "0"] * (kind == "ext4"), "image")
        tool("mount", "-o", "loop", "image", "disk")
    try:
        prepare_files()
        yield
    finally:
        tool("umount", "--lazy", "disk")
        Path("image").unlink(missing_ok=True)
        shutil.rmtree("outside")
        Path("disk").rmdir()


def fill_disk(leave=0):
    with open("disk/filler", "wb", buffering=0) as filler:
        # ext4 gives back what it had set aside for delayed writes, once they are on the disk.
        for _ in range(3):
            with suppress(OSError):
                while True:
                    filler.write(bytes(PAGE))
            os.fsync(filler.fileno())
        filler.truncate(filler.tell() - leave)


class Server:
    """Echoes on a loopback port, until it is told to fail in some real way."""

    def __init__(self, limit=None, delay=0):
        self.limit, self.delay = limit, delay
        self.connections, self.threads = [], []
        self.errors = []  # that its own reads got
        self.awake = threading.Event()
        self.awake.set()
        self.port = 0
        self.listen()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.awake.set()
        self.reset()

    def start(self, function, *args):
        self.threads.append(threading.Thread(target=function, args=args, daemon=True))
        self.threads[-1].start()

    def listen(self):
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.port = self.listener.getsockname()[1]
        self.start(self.accept)

    def accept(self):
        with suppress(OSError):
            while True:
                self.connections.append(self.listener.accept()[0])
                self.start(self.echo, self.connections[-1])

    def echo(self, connection):
        try:
            while data := connection.recv(PAGE):
                time.sleep(self.delay)
                self.awake.wait()
                with suppress(BrokenPipeError):
                    connection.sendall(data[: self.limit])
                if self.limit:
                    connection.shutdown(socket.SHUT_WR)
            if self.delay:
                connection.shutdown(socket.SHUT_WR)
        except OSError as error:
            self.errors.append(error.errno)

    def reset(self):
        """Leaves what a server does that is killed with requests unread."""
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RD)
        self.threads[0].join()
        for connection in self.connections:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)
        for thread in self.threads:
            thread.join()
        for each in self.listener, *self.connections:
            each.close()
        self.connections, self.threads = [], []

    def shut_down(self):
        for connection in self.connections:
            connection.shutdown(socket.SHUT_WR)

    def drop_packets(self):
        keep_nothing = ctypes.create_string_buffer(struct.pack("HBBI", BPF_RET, 0, 0, 0))
        program = struct.pack("HP", 1, ctypes.addressof(keep_nothing))
        for each in self.listener, *self.connections:
            each.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)

    def take_packets(self):
        for each in self.listener, *self.connections:
            each.setsockopt(socket.SOL_SOCKET, SO_DETACH_FILTER, 0)
