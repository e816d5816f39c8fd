"""peer= and local=."""

import errno
import json
import socket
import sys

from harness import free_port

CLIENT = """
import json, os, sys
from _socket import *

port, near, four, reset = map(int, sys.argv[1:])
results = {}

def attempt(name, function, *args):
    try:
        function(*args)
        results[name] = 0
    except OSError as error:
        results[name] = error.errno

def udp(family=AF_INET):
    return socket(family, SOCK_DGRAM)

attempt("connect", socket().connect, ("127.0.0.1", port))
attempt("connect, mapped", socket(AF_INET6).connect, ("::ffff:127.0.0.1", port))
attempt("connect, other network", udp().connect, ("127.1.0.1", port))
attempt("connect, other port", udp().connect, ("127.0.0.1", near))
attempt("sendto", udp().sendto, b"x", ("127.0.0.2", port))
attempt("sendmsg", udp().sendmsg, [b"x"], [], 0, ("127.0.0.1", port))
attempt("sendto, IPv6", udp(AF_INET6).sendto, b"x", ("::1", port))
six = udp(AF_INET6)
six.connect(("::1", port))
attempt("send, IPv6", six.send, b"x")
attempt("write", os.write, four, b"x")
attempt("write, reset", os.write, reset, b"x")
attempt("sendfile", os.sendfile, four, os.open(sys.executable, os.O_RDONLY), 0, 1)
reader, writer = os.pipe()
attempt("write, pipe", os.write, writer, b"x")
attempt("splice", os.splice, reader, four, 1)
attempt("bind, IPv6", udp(AF_INET6).bind, ("::1", near))
listener = socket()
attempt("bind", listener.bind, ("127.0.0.1", near))
listener.listen()
listener.setblocking(False)
attempt("accept", listener._accept)
print(json.dumps(results))
"""


def test_rules_match_the_ends_of_new_and_established_connections(run):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as reset,
    ):
        port, near = server.getsockname()[1], free_port()
        reset.send(b"unread, so that the close resets")
        with server.accept()[0] as accepted:
            accepted.recv(1)
        with socket.create_connection(server.getsockname()) as four:
            rules = [
                f"inject=connect,sendto,sendmsg:peer=127.0.0.0/16:{port}:error=EDOM",
                f"inject=write,sendfile,splice:error=EDOM:peer=:{port}:local=127.0.0.1",
                f"inject=sendto:error=ERANGE:peer=[::]/127:{port}",
                f"inject=bind:error=ERANGE:local=[::1]:{near}",
                f"inject=accept4:error=EDOM:local=127.0.0.1:{near}",
                "inject=accept4,bind:error=EIO:peer=[::]/0",
            ]
            fds = [four.fileno(), reset.fileno()]
            command = [sys.executable, "-IS", "-c", CLIENT, port, near, *fds]
            done = run.command(rules, *command, pass_fds=fds)
    assert done.status == 0, done.stderr
    spared = ["connect, other network", "connect, other port", "write, pipe", "bind"]
    results = json.loads(done.stdout)
    assert len(results) == 16
    assert results == {
        name: 0 if name in spared else errno.ERANGE if "IPv6" in name else errno.EDOM
        for name in results
    }
