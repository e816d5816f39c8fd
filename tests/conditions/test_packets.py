"""The conditions of peers on cgroup BPF. test_peers.py compares them with the real thing."""

import os
import signal
import socket
import subprocess
import sys

import pytest
from harness import PATIENCE, read_lines, refused, state_of, sysfault, validate, wait_until
from helpers.attach import is_traced, needs_root, own_cgroup
from helpers.packets import BRIEFLY, Client, Peer, own_network, relay_of
from helpers.power_cut import tool

pytestmark = [needs_root, pytest.mark.full_in_guest]
in_guest_too = pytest.mark.also_in_guest
each_family = pytest.mark.parametrize(
    ("host", "address"),
    [
        pytest.param("127.0.0.1", "127.0.0.1", id="ipv4"),
        pytest.param("::1", "[::1]", id="ipv6"),
        pytest.param("::ffff:127.0.0.1", "127.0.0.0/8", id="mapped", marks=pytest.mark.unsanitized),
    ],
)
HOST = "127.0.0.1"


@pytest.fixture
def client():
    with own_network(), own_cgroup() as cgroup, Client(cgroup) as target:
        yield target


@pytest.fixture
def peer(client):
    with Peer() as server:
        yield server


@pytest.fixture
def other(client):
    with Peer() as server:
        yield server


def connect(client, name, server, host=HOST):
    assert client(f"{name} := tcp({host!r}, {server.port})") is None
    assert client(f"echo({name})") == "x"


def fired(attached):
    summary = attached.stop()[-1]
    validate(summary, "event")
    assert "could not be" not in attached.said
    return [rule["fired"] for rule in summary["rules"]]


def programs_on(cgroup):
    return subprocess.check_output(["bpftool", "cgroup", "show", cgroup], text=True).strip()


@in_guest_too
@each_family
def test_peer_down_resets_and_refuses_only_the_target_and_that_peer(
    client, peer, other, host, address
):
    with Client() as neighbour:
        for each in client, neighbour:
            connect(each, "pooled", peer, host)
        connect(client, "unrelated", other, host)
        with client.under(f"peer-down:peer={address}:{peer.port}") as attached:
            assert not is_traced(client.pid)
            wait_until(lambda: peer.resets)
            assert client("pooled.recv(1)") == "ECONNRESET"
            assert client(f"tcp({host!r}, {peer.port})") == "ECONNREFUSED"
            assert client("echo(unrelated)") == neighbour("echo(pooled)") == "x"
            connect(neighbour, "new", peer, host)
            assert fired(attached) == [2]
        assert len(peer.resets) == 1
    connect(client, "new", peer, host)


def test_peer_down_resets_a_whole_pool_before_it_says_armed(client, peer):
    client(f"pool := [tcp({HOST!r}, {peer.port}) for _ in range(300)]")
    with client.under(f"peer-down:peer=:{peer.port}") as attached:
        errors = client("{each.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) for each in pool}")
        assert (errors, fired(attached)) == ({104}, [300])


@in_guest_too
@each_family
@pytest.mark.parametrize("condition", ["peer-down", "peer-silent"])
def test_one_peer_of_a_udp_socket_falls_silent(client, peer, other, condition, host, address):
    client(f"shared := udp({host!r})")
    with client.under(f"{condition}:peer={address}:{peer.port}") as attached:
        assert client(f"echo(shared, {BRIEFLY}, ({host!r}, {peer.port}))") == "timeout"
        assert client(f"echo(shared, to=({host!r}, {other.port}))") == "x"
        assert fired(attached) == [1]
    assert client(f"echo(shared, to=({host!r}, {peer.port}))") == "x"


@in_guest_too
@each_family
def test_peer_slow_delays_one_peer_and_changes_no_byte(client, peer, other, host, address):
    connect(client, "slow", peer, host)
    client(f"datagrams := udp({host!r})")
    with client.under(f"peer-slow:delay=20ms..30ms:peer={address}:{peer.port}") as attached:
        assert client("seconds(echo, slow)") >= 0.02
        assert client(f"seconds(tcp, {host!r}, {peer.port})") >= 0.02
        assert client(f"seconds(echo, datagrams, to=({host!r}, {peer.port}))") >= 0.02
        assert client("echoes_intact(slow, 1000001)")
        assert fired(attached)[0] > 10


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL], ids=["stopped", "killed"])
def test_peer_slow_holds_nothing_else_and_delivers_all_in_order_at_the_end(
    client, peer, other, end
):
    client(f"datagrams := udp({HOST!r})")
    with Client() as neighbour, client.under(f"peer-slow:delay=1h:peer=:{peer.port}") as attached:
        client(f"[datagrams.sendto(b'%d' % n, ({HOST!r}, {peer.port})) for n in range(50)]")
        assert client(f"echo(datagrams, to=({HOST!r}, {other.port}))") == "x"
        assert client(f"echo(datagrams, {BRIEFLY}, ({HOST!r}, {peer.port}))") == "timeout"
        connect(client, "unrelated", other)
        connect(neighbour, "same_peer", peer)
        attached.send_signal(end)
        client(f"datagrams.settimeout({PATIENCE})")
        assert client("[int(datagrams.recv(9)) for _ in range(50)]") == list(range(50))


def test_peer_slow_keeps_datagrams_apart_that_arrive_as_one(client):
    udp_segment, udp_gro = 103, 104
    client(f"datagrams := udp({HOST!r})")
    client(f"datagrams.bind(({HOST!r}, 7000))")
    client(f"datagrams.setsockopt(socket.SOL_UDP, {udp_gro}, 1)")
    with client.under("peer-slow:delay=1ms"), socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.setsockopt(socket.SOL_UDP, udp_segment, 3)
        sender.sendto(b"onetwo3", (HOST, 7000))
        assert client("[datagrams.recv(9) for _ in range(3)]") == [b"one", b"two", b"3"]


@pytest.mark.parametrize(
    ("condition", "outcome"),
    [("peer-down", ConnectionResetError), ("peer-silent", TimeoutError)],
)
def test_local_chooses_the_clients_of_a_server(client, other, condition, outcome):
    client(f"server := socket.create_server(({HOST!r}, 7000))")
    timeout = BRIEFLY if outcome is TimeoutError else PATIENCE
    with client.under(f"{condition}:local=:7000") as attached:
        with pytest.raises(outcome), socket.create_connection((HOST, 7000), timeout) as caller:
            caller.send(b"x")
            caller.recv(1)
        connect(client, "unrelated", other)
        assert fired(attached)[0] > 0


def redirect(port, server):
    """As Docker does for its name server at 127.0.0.11."""
    for protocol in "tcp", "udp":
        match = ["-p", protocol, "-d", "127.0.0.11", "--dport", str(port)]
        target = ["-j", "DNAT", "--to-destination", f"127.0.0.11:{server.port}"]
        tool("iptables", "-t", "nat", "-A", "OUTPUT", *match, *target)


def test_the_address_is_the_one_that_the_program_uses_in_spite_of_nat(client):
    to = "('127.0.0.11', 53)"
    with Peer(host="127.0.0.11") as resolver:
        redirect(53, resolver)
        client(f"datagrams := udp({HOST!r})")
        client(f"pooled := tcp(*{to})")
        with client.under("peer-slow:delay=20ms:peer=127.0.0.11:53"):
            for function in "echo, pooled", f"tcp, *{to}", f"echo, datagrams, to={to}":
                assert client(f"seconds({function})") >= 0.02
        with client.under("dns-down"):
            assert client(f"echo(datagrams, {BRIEFLY}, {to})") == "timeout"
            assert client(f"tcp(*{to}, {BRIEFLY})") == "timeout"
        with client.under("peer-down:peer=127.0.0.11:53"):
            assert client("pooled.recv(1)") == "ECONNRESET"
            assert client(f"tcp(*{to})") == "ECONNREFUSED"
            wait_until(lambda: resolver.resets)


def test_for_ends_the_condition_while_sysfault_stays(client, peer):
    with client.under(f"peer-down:peer=:{peer.port}:for=300ms") as attached:
        wait_until(lambda: client(f"new := tcp({HOST!r}, {peer.port})") is None)
        assert (client("echo(new)"), attached.poll()) == ("x", None)


def test_a_link_local_peer(client, peer):
    tool("ip", "link", "add", "near", "up", "type", "veth", "peer", "far")
    tool("ip", "link", "set", "far", "up")
    tool("ip", "address", "add", "fe80::1/64", "dev", "near", "nodad")
    client(f"pooled := socket.create_connection(('fe80::1%near', {peer.port}), {PATIENCE})")
    with client.under("peer-slow:delay=20ms:peer=[fe80::1]"):
        assert client("seconds(echo, pooled)") >= 0.02
    with client.under("peer-down:peer=[fe80::1]"):
        assert client("pooled.recv(1)") == "ECONNRESET"


def test_a_process_that_joins_later_is_reached_in_its_own_network(client):
    with (
        client.under("peer-down:peer=:7000", "peer-slow:delay=20ms:peer=:7001"),
        own_network(),
        Peer(7000),
        Peer(7001),
        Client(client.cgroup / "child") as late,
    ):
        assert late(f"tcp({HOST!r}, 7000)") == "ECONNREFUSED"
        assert late(f"seconds(tcp, {HOST!r}, 7001)") >= 0.02


def test_the_harsher_of_two_conditions_wins(client, peer, other):
    with client.under(f"peer-down:peer=:{peer.port}", "peer-slow:delay=20ms") as attached:
        assert client(f"tcp({HOST!r}, {peer.port})") == "ECONNREFUSED"
        assert client(f"seconds(tcp, {HOST!r}, {other.port})") >= 0.02
        assert fired(attached)[0] == 1


def test_a_rule_on_calls_works_beside_it_and_each_keeps_its_count(client, peer, engine):
    options = ["-e", "inject=chdir:error=EIO", "--engine", "auto" if engine == "ptrace" else engine]
    with client.under(f"peer-down:peer=:{peer.port}", options=options) as attached:
        assert [client("os.chdir('.')") for _ in range(3)] == ["EIO"] * 3
        assert client(f"tcp({HOST!r}, {peer.port})") == "ECONNREFUSED"
        rules = attached.stop()[-1]["rules"]
    assert [(rule["fired"], rule["mechanism"] == "cgroup_skb") for rule in rules] == [
        (1, True),
        (3, False),
    ]


def test_other_traffic_is_no_hit(client, peer, other):
    connect(client, "idle", peer)
    with client.under(f"peer-silent:peer=:{peer.port}", "peer-down:peer=10.0.0.0/8") as attached:
        connect(client, "unrelated", other)
        assert fired(attached) == [0, 0]
    assert "no packet arrived" in attached.said and "had no connection" in attached.said


@pytest.mark.parametrize("option", ["when=2", "count=1", "prob=0.5", "comm=python3"])
def test_an_option_of_calls_leaves_the_rule_to_ptrace(client, option):
    words = ["attach", "--cgroup", client.cgroup, "--condition", f"peer-down:{option}"]
    why = f"does not support {option.partition('=')[0]}="
    shown = sysfault(*words, "--condition", "dns-down", "--dry-run").stdout
    assert [line.split()[1] for line in shown.splitlines() if line.startswith("  by")] == [
        "ptrace",
        "cgroup_skb",
    ]
    assert why in shown and why in refused(*words, "--engine=ebpf")


def test_a_socket_from_another_cgroup_leaves_the_rule_to_ptrace(client, peer):
    with Client() as moved:
        connect(moved, "pooled", peer)
        (client.cgroup / "cgroup.procs").write_text(str(moved.pid))
        with client.under("dns-down"):
            assert not is_traced(moved.pid)
        with client.under(f"peer-down:peer=:{peer.port}") as attached:
            assert "was made in another cgroup" in attached.said
            assert moved("echo(pooled)") == "ECONNRESET"


def test_a_network_without_loopback_leaves_the_rule_to_ptrace(client):
    tool("ip", "link", "set", "lo", "down")
    with client.under("peer-down") as attached:
        assert "loopback interface" in attached.said and is_traced(client.pid)


def test_run_takes_it_too_and_ptrace_without_privileges(client, peer, unprivileged):
    script = f"import socket; print(socket.socket().connect_ex(({HOST!r}, {peer.port})))"
    words = ["run", "--events", "events", "--condition", "peer-down"]
    done = sysfault(*words, "--", sys.executable, "-ISc", script)
    summary = read_lines("events")[-1]
    assert (done.stdout, summary["hook"], summary["fired"]) == ("111\n", "cgroup_skb", 1)
    done = sysfault(*words, "--", "/usr/bin/python3", "-ISc", script, **unprivileged)
    assert done.stdout == "111\n" and "engine ptrace: eBPF needs root" in done.stderr


def test_a_relay_that_is_killed_ends_its_conditions_and_is_reported(client, peer):
    connect(client, "pooled", peer)
    with client.under("peer-slow:delay=1h") as attached:
        os.kill(relay_of(attached), signal.SIGKILL)
        assert client("echo(pooled)") == "x"
        attached.stop()
    assert '"relay" was killed' in attached.said


@pytest.mark.parametrize(
    "rounds", [pytest.param(2, marks=in_guest_too), pytest.param(100, marks=pytest.mark.full)]
)
def test_nothing_remains_after_sysfault(client, peer, other, rounds):
    conditions = [f"peer-down:peer=:{peer.port}", f"peer-slow:delay=1h:peer=:{other.port}"]
    devices = socket.if_nameindex()
    for number in range(rounds):
        with client.under(*conditions, "dns-down") as attached:
            relay = relay_of(attached)
            assert programs_on(client.cgroup)
            assert client(f"tcp({HOST!r}, {peer.port})") == "ECONNREFUSED"
            attached.send_signal(signal.SIGKILL if number % 2 else signal.SIGINT)
            wait_until(lambda relay=relay: not programs_on(client.cgroup) and not state_of(relay))
        connect(client, "first", peer)
        connect(client, "second", other)
    assert socket.if_nameindex() == devices
