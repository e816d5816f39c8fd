"""The conditions of peers, each beside a server that really fails in that way."""

import errno
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import wait_until
from helpers.attach import Attached, is_traced, needs_root, own_cgroup, within
from helpers.conditions import Probe, Server, differences, really, under
from helpers.power_cut import LIBC, checked, tool, with_private_mounts

pytestmark = [pytest.mark.host, pytest.mark.usefixtures("each_build_of_probe")]
CLONE_NEWNET = 0x40000000


@pytest.fixture
def other():
    with Server() as server:
        yield server.port


def with_real_failure(scenario, other, begin, end):
    with Server() as server, Probe(scenario, server.port, other) as probe:
        begin(server)
        seen = probe.go_on()
        end(server)
        return seen | probe.go_on()


@pytest.fixture(params=["ptrace", "ebpf"])
def carrier(request):
    return request.param


def while_attached(carrier, scenario, other, condition, end=Attached.stop):
    """The probe's results, and the errors that the server saw."""
    with (
        own_cgroup() as cgroup,
        Server() as server,
        Probe(scenario, server.port, other, prefix=within(cgroup)) as probe,
    ):
        text = f"{condition}:peer=:{server.port}"
        with Attached("--cgroup", cgroup, "--engine", carrier, "--condition", text) as attached:
            assert is_traced(probe.pid) == (carrier == "ptrace")
            seen = probe.go_on()
            end(attached)
            wait_until(lambda: not is_traced(probe.pid))
        return seen | probe.go_on(), server.errors


@needs_root
def test_peer_down_is_like_a_server_that_resets(carrier, other):
    real = with_real_failure("ended", other, Server.reset, Server.listen)
    assert (real["read"], real["SIGPIPE"], real["connect"]) == ("ECONNRESET", "1", "ECONNREFUSED")
    seen, errors = while_attached(carrier, "ended", other, "peer-down")
    assert differences(seen, real) == {}
    assert errors == [errno.ECONNRESET] * 4


def test_peer_down_from_the_start_is_like_a_closed_port(run, other):
    with Server() as server:
        seen = under(
            run, f"peer-down:peer=127.0.0.0/8:{server.port}", "refused", server.port, other
        )
        assert not server.connections
    assert differences(seen, really("refused", server.port, other)) == {}
    assert seen["its SO_ERROR"] == "ECONNREFUSED"


@needs_root
def test_peer_closed_is_like_a_shutdown(engine, other):
    real = with_real_failure("ended", other, Server.shut_down, lambda _: None)
    assert (real["read"], real["write after it"]) == ("0", "1")
    assert differences(while_attached("ptrace", "ended", other, "peer-closed")[0], real) == {}


@pytest.mark.parametrize("more", ["", ":count=1"])
def test_peer_closed_after_some_bytes_is_like_a_server_that_sends_no_more(run, other, more):
    with Server(limit=6) as server:
        real = really("cut-short", server.port, other)
    assert (real["bytes"], real["last read"]) == ("012345", "0")
    with Server() as server:
        condition = f"peer-closed:after=6:peer=:{server.port}{more}"
        assert differences(under(run, condition, "cut-short", server.port, other), real) == {}


@needs_root
@pytest.mark.parametrize("end", [Attached.stop, Attached.kill], ids=["stopped", "killed"])
def test_peer_silent_is_like_dropped_packets_and_ends_with_sysfault(carrier, other, end):
    real = with_real_failure("silent", other, Server.drop_packets, Server.take_packets)
    assert (real["read with a timeout"], real["the reply afterwards"]) == ("EAGAIN", "1")
    assert differences(while_attached(carrier, "silent", other, "peer-silent", end)[0], real) == {}


def test_peer_slow_is_like_a_slow_server(run, other):
    with Server(delay=0.1) as server:
        real = really("slow-peer", 100, server.port, other)
    assert (real["bytes"], real["read waited"]) == ("abcd", "1")
    # This one passes the end of file on, but is next to no slower.
    with Server(delay=1e-6) as server:
        condition = f"peer-slow:delay=100ms..120ms:peer=:{server.port}"
        assert differences(under(run, condition, "slow-peer", 100, server.port, other), real) == {}


@needs_root
@pytest.mark.parametrize("end", [Attached.stop, Attached.kill], ids=["stopped", "killed"])
def test_peer_slow_lets_timeouts_expire_and_loses_no_byte_at_the_end(carrier, other, end):
    real = with_real_failure("late", other, lambda s: s.awake.clear(), lambda s: s.awake.set())
    assert (real["read with a timeout"], real["the reply afterwards"]) == ("EAGAIN", "1")
    seen = while_attached(carrier, "late", other, "peer-slow:delay=1h", end)[0]
    assert differences(seen, real) == {}


@contextmanager
def udp_server(port, reply):
    def serve():
        while (received := server.recvfrom(512))[0]:
            if reply:
                server.sendto(reply(received[0]), received[1])

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", port))
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield server.getsockname()[1]
        server.sendto(b"", server.getsockname())
        thread.join()


def no_such_name(query):
    return query[:2] + b"\x81\x83" + query[4:]


@needs_root
@pytest.mark.unsanitized
def test_dns_down_is_like_a_mute_name_server(run):
    def in_own_network():
        checked(LIBC.unshare(CLONE_NEWNET), "unshare")
        tool("ip", "link", "set", "lo", "up")
        Path("resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:1 attempts:1\n")
        Path("nsswitch.conf").write_text("hosts: dns\n")
        for name in "resolv.conf", "nsswitch.conf":
            tool("mount", "--bind", name, f"/etc/{name}")
        with udp_server(0, bytes) as other:
            with udp_server(53, None):
                real = really("names", other)
            with udp_server(53, no_such_name):
                return real, really("names", other), under(run, "dns-down", "names", other)

    real, healthy, seen = with_private_mounts(in_own_network)
    assert set(differences(healthy, real)) == {"getaddrinfo", "events after a query"}
    assert differences(seen, real) == {}
