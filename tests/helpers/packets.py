"""A target with a network namespace and a cgroup of its own, and peers for it to talk to."""

import ast
import os
import socket
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import PATIENCE
from helpers.attach import Attached, Child, within
from helpers.power_cut import LIBC, checked, tool

CLONE_NEWNET = 0x40000000
BRIEFLY = 0.15

CLIENT = f"""
import errno, hashlib, os, socket, sys, threading, time

def family_of(host):
    return socket.AF_INET6 if ":" in host else socket.AF_INET

def tcp(host, port, timeout={PATIENCE}):
    connection = socket.socket(family_of(host))
    connection.settimeout(timeout)
    connection.connect((host, port))
    return connection

def udp(host):
    return socket.socket(family_of(host), socket.SOCK_DGRAM)

def echo(connection, timeout={PATIENCE}, to=None):
    connection.settimeout(timeout)
    connection.sendto(b"x", to) if to else connection.send(b"x")
    return connection.recv(1).decode()

def seconds(function, *args, **options):
    start = time.monotonic()
    function(*args, **options)
    return time.monotonic() - start

def echoes_intact(connection, size):
    data, received = os.urandom(size), bytearray()
    threading.Thread(target=connection.sendall, args=[data]).start()
    while len(received) < size and (more := connection.recv(size)):
        received += more
    return received == data

for line in sys.stdin:
    name, _, expression = line.partition(":=") if ":=" in line else ("", "", line)
    try:
        value = globals()[name.strip()] = eval(expression.strip())
        value = None if name else value
    except TimeoutError:
        value = "timeout"
    except OSError as error:
        value = errno.errorcode[error.errno]
    print(repr(value), flush=True)
"""


@contextmanager
def own_network():
    """Moves this thread, and all that it starts, into a new network namespace."""
    with open("/proc/thread-self/ns/net") as home:
        checked(LIBC.unshare(CLONE_NEWNET), "unshare")
        try:
            tool("ip", "link", "set", "lo", "up")
            yield
        finally:
            checked(LIBC.setns(home.fileno(), CLONE_NEWNET), "setns")


class Client(Child):
    """Evaluates each line that it is given, with the functions of CLIENT."""

    def __init__(self, cgroup=None):
        super().__init__([*(within(cgroup) if cgroup else []), sys.executable, "-ISc", CLIENT])
        self.cgroup = cgroup
        assert self("1") == 1

    def begin(self, line):
        print(line, file=self.stdin, flush=True)

    def result(self):
        """The value, "timeout", or the name of an errno. `NAME := ...` gives None."""
        return ast.literal_eval(self.stdout.readline())

    def __call__(self, line):
        self.begin(line)
        return self.result()

    def under(self, *conditions, options=(), **more):
        """sysfault runs in the machine's own network, as it does for a container."""
        words = [word for condition in conditions for word in ("--condition", condition)]
        prefix = ["nsenter", f"--net=/proc/{os.getppid()}/ns/net"]
        return Attached("--cgroup", self.cgroup, *words, *options, prefix=prefix, **more)


class Peer:
    """Echoes TCP and UDP on one port, at every address of the test's own network."""

    def __init__(self, port=0, host="::"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.listener = socket.create_server(
            (host, port), family=family, backlog=1024, dualstack_ipv6=host == "::"
        )
        self.port = self.listener.getsockname()[1]
        self.datagrams = socket.socket(family, socket.SOCK_DGRAM)
        self.datagrams.bind((host, self.port))
        self.resets = []
        for serve in self.accept, self.answer:
            threading.Thread(target=serve, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in self.listener, self.datagrams:
            with each, suppress(OSError):
                each.shutdown(socket.SHUT_RD)

    def accept(self):
        with suppress(OSError):
            while True:
                connection = self.listener.accept()[0]
                threading.Thread(target=self.echo, args=[connection], daemon=True).start()

    def echo(self, connection):
        try:
            with connection:
                while data := connection.recv(1 << 20):
                    connection.sendall(data)
        except ConnectionError as error:
            self.resets.append(error)

    def answer(self):
        with suppress(OSError):
            while (received := self.datagrams.recvfrom(1 << 16))[1]:
                self.datagrams.sendto(*received)


def relay_of(attached):
    children = Path(f"/proc/{attached.pid}/task/{attached.pid}/children").read_text().split()
    [pid] = [pid for pid in children if Path(f"/proc/{pid}/comm").read_text() == "relay\n"]
    return int(pid)
