"""The stacks that meet a condition on packets, and what their threads do next."""

import os
import signal
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from harness import IN_GUEST, validate, wait_until
from helpers.attach import Attached, Child, is_traced, needs_root, of_type, own_cgroup, within
from helpers.callers import build, container, place, place_of

pytestmark = needs_root

full = pytest.mark.full
TIMEOUT = 3 if IN_GUEST else 0.4


class Answers(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.contacts += 1
        if isinstance(self.request, tuple):
            self.request[1].sendto(b"!", self.client_address)
            return
        self.server.connection = self.request
        with suppress(OSError):
            while data := self.request.recv(64):
                self.server.contacts += 1
                if b"?" in data:
                    self.request.sendall(b"!")


@contextmanager
def serving(kind=socketserver.ThreadingTCPServer):
    with kind(("127.0.0.1", 0), Answers) as server:
        server.daemon_threads, server.block_on_close, server.contacts = True, False, 0
        server.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server():
    with serving() as tcp:
        yield tcp


@contextmanager
def running(server, command, contacts=3, **environment):
    """Yields the process, and the words that select it, once it has reached the server."""
    with (
        own_cgroup() as cgroup,
        Child([*within(cgroup), *command], env=os.environ | environment) as process,
    ):
        try:
            wait_until(lambda: server.contacts >= contacts)
            yield process, ["--cgroup", cgroup]
        finally:
            (cgroup / "cgroup.kill").write_text("1")


def asker(server, style, timeout=0, pause=0.02, **options):
    return running(server, [*build("asker.py"), style, server.port, timeout, pause], **options)


def tracing(where, condition, server, *more):
    rule = ["--condition", f"{condition}:peer=:{server.port}"]
    return Attached(*where, *rule, "--no-rates", *more, command="trace")


def await_records(trace, kind, count=1):
    wait_until(lambda: trace.path.read_text().count(f'"type": "{kind}"') >= count)


def stories_in(records):
    """Each sampled fault with its aftermath."""
    for record in records:
        validate(record, "trace")
    aftermaths = {record["fault"]: record for record in of_type(records, "aftermath")}
    faults = [fault for fault in of_type(records, "fault") if fault.get("sampled")]
    return [(fault, aftermaths[fault["id"]]) for fault in faults]


def stories(where, condition, server, *more, until="aftermath", count=1, linger=0):
    with tracing(where, condition, server, "--recovery", "1ms", *more) as trace:
        await_records(trace, until, count)
        time.sleep(linger)
        return stories_in(trace.stop())


def assert_gave_up(aftermath, timeout=TIMEOUT):
    assert aftermath["steps"][0] == "gave_up"
    assert 900 * timeout < aftermath["gave_up_after_ms"] < 1000 * timeout + 1500


@pytest.mark.also_in_guest
@pytest.mark.full_in_guest
def test_a_thread_without_a_time_out_is_still_waiting_at_its_line(server):
    with (
        serving() as other,
        asker(server, "pooled", OTHER_PORT=str(other.port)) as (target, where),
        tracing(where, "peer-silent", server) as trace,
    ):
        await_records(trace, "fault")
        time.sleep(0.3)
        assert not is_traced(target.pid)
        ((fault, aftermath),) = stories_in(trace.stop())
    assert place_of(fault) == place("asker.py", "RECEIVES")
    assert (fault["syscall"], fault["address"]) == ("recvfrom", f"127.0.0.1:{server.port}")
    assert (fault["tid"], aftermath["outcome"]) == (target.pid, "still_waiting")
    assert aftermath["still_waiting_ms"] >= 300


@full
def test_a_thread_that_waited_before_the_trace_began_is_found(server):
    with asker(server, "subscriber", contacts=1) as (target, where):
        wait_until(lambda: "sk_wait" in Path(f"/proc/{target.pid}/stack").read_text())
        with tracing(where, "peer-silent", server, "--recovery", "1ms") as trace:
            time.sleep(0.3)
            assert not trace.has_recorded("fault"), "no packet was dropped yet"
            server.connection.sendall(b"!")
            await_records(trace, "fault")
            ((fault, aftermath),) = stories_in(trace.stop())
    assert place_of(fault) == place("asker.py", "SUBSCRIBES")
    assert aftermath["outcome"] == "still_waiting"


def test_a_time_out_longer_than_a_second_is_measured_and_expires_on_time(server):
    with asker(server, "kernel_timeout", 1.2) as (target, where):
        assert target.stdout.readline() == "ready\n"
        found = stories(where, "peer-silent", server, until="fault", count=2)
        own_measure = float(target.stdout.readline())
    assert place_of(found[0][0]) == place("asker.py", "RECEIVES")
    assert found[0][1]["steps"] == ["gave_up", "retried"]
    assert abs(found[0][1]["gave_up_after_ms"] / 1000 - own_measure) < 0.25
    assert 1.2 <= own_measure < 1.7
    assert "still_waiting" not in [aftermath["outcome"] for _, aftermath in found]


@full
def test_the_reaction_to_a_time_out_is_told(server):
    with asker(server, "pooled", TIMEOUT) as (_, where):
        (first, aftermath), (second, _), *_ = stories(where, "peer-silent", server, count=2)
    assert place_of(first) == place("asker.py", "RECEIVES")
    assert (place_of(second), second["syscall"]) == (place("asker.py", "CONNECTS"), "connect")
    assert_gave_up(aftermath)
    assert aftermath["steps"] == ["gave_up", "logged", "retried", "closed"]
    assert aftermath["log"] == "no database: timed out"


@full
def test_polls_that_time_out_and_go_on_are_one_wait(server):
    with asker(server, "short_polls") as (_, where):
        ((fault, aftermath),) = stories(where, "peer-silent", server, until="fault", linger=1.3)
    assert place_of(fault) == place("asker.py", "POLLS")
    assert aftermath["outcome"] == "still_waiting" and aftermath["still_waiting_ms"] > 1300


@full
def test_a_sender_that_expects_no_answer_meets_no_silence(server):
    with (
        asker(server, "sender") as (_, where),
        tracing(where, "peer-silent", server, "--duration", "700ms") as trace,
    ):
        records = trace.finish()
    assert records[-1]["fired"] and not of_type(records, "fault")


@pytest.mark.also_in_guest
def test_a_reset_and_a_refusal_name_their_lines(server):
    with asker(server, "pooled") as (_, where), tracing(where, "peer-down", server) as trace:
        await_records(trace, "aftermath", 2)
        records = trace.stop()
    (reset, _), (refusal, aftermath), *_ = stories_in(records)
    assert place_of(reset) in [place("asker.py", mark) for mark in ("SENDS", "RECEIVES")]
    assert (reset["errno"], refusal["errno"]) == ("ECONNRESET", "ECONNREFUSED")
    assert place_of(refusal) == place("asker.py", "CONNECTS")
    assert aftermath["steps"] == ["logged", "retried", "closed"]
    assert "Connection refused" in aftermath["log"]
    assert of_type(records, "recovery")[0]["state"] == "recovered"


@full
def test_a_crash_after_a_reset_is_told(server):
    with asker(server, "exits") as (_, where):
        ((_, aftermath),) = stories(where, "peer-down", server)
    assert (aftermath["outcome"], aftermath["signal"]) == ("crashed", "SIGABRT")


@full
def test_short_lived_threads_give_a_few_samples(server):
    with asker(server, "threads", pause=0.002) as (_, where):
        found = stories(where, "peer-down", server, linger=0.5)
    refused = [fault for fault, _ in found if fault["errno"] == "ECONNREFUSED"]
    assert [place_of(fault) for fault in refused] == [place("asker.py", "CONNECTS")] * 3


@full
def test_a_slow_answer_is_timed(server):
    with asker(server, "pooled") as (_, where):
        fault, aftermath = stories(where, "peer-slow:delay=300ms", server)[0]
    assert place_of(fault) == place("asker.py", "RECEIVES")
    assert aftermath["outcome"] == "went_on" and 280 < aftermath["answered_after_ms"] < 1500


@full
def test_a_look_up_that_gets_no_datagram_gives_up():
    with serving(socketserver.UDPServer) as udp, asker(udp, "datagrams", TIMEOUT) as (_, where):
        fault, aftermath = stories(where, "dns-down", udp)[0]
    assert (place_of(fault), fault["address"]) == (
        place("asker.py", "LOOKS_UP"),
        f"127.0.0.1:{udp.port}",
    )
    assert_gave_up(aftermath)


def test_an_event_loop_is_named_by_its_request(server):
    with asker(server, "event_loop", TIMEOUT) as (_, where):
        fault, aftermath = stories(where, "peer-silent", server)[0]
    assert place_of(fault) == place("asker.py", "AWAITS_ANSWER")
    assert_gave_up(aftermath)


@full
@pytest.mark.parametrize("attempt", range(4))
def test_a_request_that_is_under_way_when_the_fault_begins_is_found(server, attempt):
    with asker(server, "event_loop", pause=0) as (_, where):
        delay = ["--start-after", f"{300 + 40 * attempt}ms"]
        ((fault, aftermath),) = stories(where, "peer-silent", server, *delay, until="fault")
    assert place_of(fault) == place("asker.py", "AWAITS_ANSWER")
    assert aftermath["outcome"] == "still_waiting"


@full
@pytest.mark.parametrize("timeout", [0, 1.5])
def test_a_target_too_busy_to_be_watched_throughout(server, timeout):
    with asker(server, "pooled", timeout, BUSY="1") as (_, where):
        fault, aftermath = stories(where, "peer-silent", server, until="fault", linger=3)[0]
    assert place_of(fault) == place("asker.py", "RECEIVES")
    assert aftermath["steps"][0] == ("gave_up" if timeout else "still_waiting")


@full
def test_a_condition_on_packets_mixes_with_a_rule_that_ptrace_injects(server):
    with asker(server, "pooled", TIMEOUT) as (_, where):
        more = ["-e", "inject=write:delay_enter=1ms", "--recovery", "1ms"]
        with tracing(where, "peer-silent", server, *more) as trace:
            wait_until(lambda: "gave_up" in trace.path.read_text())
            records = trace.stop()
    faults = of_type(records, "fault")
    assert len({fault["id"] for fault in faults}) == len(faults)
    assert place("asker.py", "no database") in map(place_of, faults)
    fault, aftermath = stories_in(records)[0]
    assert place_of(fault) == place("asker.py", "RECEIVES")
    assert_gave_up(aftermath)


@full
def test_sigkill_leaves_a_sampled_thread_as_it_was(server):
    with asker(server, "kernel_timeout", 1.5) as (target, where):
        assert target.stdout.readline() == "ready\n"
        with tracing(where, "peer-silent", server) as trace:
            await_records(trace, "fault")
            trace.send_signal(signal.SIGKILL)
        contacts = server.contacts
        wait_until(lambda: server.contacts > contacts + 3)
        assert not is_traced(target.pid)


@full
@pytest.mark.parametrize("name", ["asker.go", "Asker.java"])
@pytest.mark.parametrize("condition", ["peer-silent", "peer-down"])
def test_other_languages_in_a_container(server, name, condition):
    with container([*build(name, "/app"), server.port, TIMEOUT]) as identity:
        wait_until(lambda: server.contacts > 3)
        found = stories(["--container", identity], condition, server, count=2)
    (first, aftermath), (second, _), *_ = sorted(found, key=lambda story: story[0]["time"])
    assert place_of(first) in [place(name, mark) for mark in ("SENDS", "RECEIVES")]
    assert place_of(second) == place(name, "CONNECTS")
    if condition == "peer-silent":
        assert_gave_up(aftermath)
    else:
        assert second["errno"] == "ECONNREFUSED"
