"""The conditions of a peer are tried on each service first, and findings name the service."""

import json
import sys
from pathlib import Path

import pytest
from harness import sysfault, validate
from helpers.campaign import campaign
from helpers.fixing import compile_c, statuses
from helpers.services import CLI, MEMCACHED, REDIS, write_target

# One site talks to both services. A read that fails is taken for an empty reply.
CLIENT = r"""
#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	for (int port = 6400; port <= 6401; port++) {
		struct sockaddr_in to = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
		struct timeval patience = { 0, 500000 };
		int fd = socket(AF_INET, SOCK_STREAM, 0);
		char reply[99] = "";

		setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
		if (connect(fd, (struct sockaddr *)&to, sizeof(to)) < 0)
			return 1;
		if (send(fd, "get k\r\n", 7, MSG_NOSIGNAL) != 7)
			return 1;
		if (recv(fd, reply, 5, MSG_WAITALL) != 5 && port <= CHECKED_UP_TO)
			return 1;
		printf("%s", reply);
	}
	return fflush(stdout) != 0;
}
"""


# It takes a timeout, and nothing else, for a missing value.
SERVER = """
import http.server, socket, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = b"up"
        if self.path == "/value":
            with socket.create_connection(("127.0.0.1", 6400)) as cache:
                cache.settimeout(float(sys.argv[1]))
                cache.sendall(b"ping\\r\\n")
                try:
                    body = cache.makefile("rb").readline()
                except TimeoutError:
                    body = b"none\\n"
                assert body.endswith(b"\\n")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

http.server.HTTPServer(("127.0.0.1", 7000), Handler).serve_forever()
"""


def build_client(checked_up_to):
    Path("client.c").write_text(CLIENT)
    compile_c("client.c", f"-DCHECKED_UP_TO={checked_up_to}")


@pytest.mark.unsanitized
def test_each_service_gets_each_condition_first_and_the_finding_names_it():
    build_client(6400)
    done = campaign("--kinds=condition", *write_target(["./program"], REDIS, MEMCACHED))
    trials = sorted(done.trials, key=lambda trial: trial["id"])
    tried = [(trial["rule"].split(":")[0], trial.get("service")) for trial in trials]
    conditions = [f"condition=peer-{name}" for name in ("down", "closed", "silent", "slow")]
    wanted = [(condition, name) for condition in conditions for name in ("cache", "sessions")]
    assert list(dict.fromkeys(tried))[:8] == wanted
    assert all(trial["fired"] for trial in trials if "service" in trial)
    for trial in trials:
        validate(trial, "trial")

    finding = done.findings[0]
    assert 'exits 0 when the service "sessions" ' in done.stdout
    assert {t["service"] for t in trials if t["verdict"] == "silent_corruption"} == {"sessions"}
    assert "recv(" in CLIENT.splitlines()[finding["location"]["line"] - 1]

    bug = sysfault("report", "out", "--format", "markdown", "--finding", finding["id"]).stdout
    assert "- cache: `redis-server --port 6400 --appendonly yes`" in bug

    replayed = sysfault("replay", "out", finding["trial"])
    assert 'when the service "sessions"' in replayed.stdout
    assert "fixed" not in statuses()
    build_client(6401)
    assert set(statuses()) == {"fixed"}


@pytest.mark.full
def test_conditions_reach_a_unix_socket_and_an_unused_service_is_listed():
    """redis-cli has no timeout, and the other peer of the script must stay as it is."""
    local = {"name": "local", "start": "redis-server --port 0 --unixsocket s", "socket": "s"}
    script = f"redis-cli -s s ping; status=$?; {CLI} ping; exit $status"
    target = write_target(script, local, REDIS, MEMCACHED)
    sysfault("profile", "-o", "profile.json", *target)
    validate(json.loads(Path("profile.json").read_text()), "profile")

    done = campaign("--kinds=condition", *target)
    assert '"sessions" was never down, silent or slow, because the golden runs' in done.stdout
    seen = {
        (trial["rule"].split(":")[0].removeprefix("condition="), trial["verdict"], trial["stdout"])
        for trial in done.trials
        if trial.get("service") == "local"
    }
    assert seen == {
        ("peer-down", "error_exit", "PONG\n"),
        ("peer-closed", "error_exit", "PONG\n"),
        ("peer-silent", "hang", ""),
        ("peer-slow", "no_change", "PONG\nPONG\n"),
    }


@pytest.mark.full
@pytest.mark.parametrize(("timeout", "verdict"), [("2", "silent_corruption"), ("600", "no_change")])
def test_a_silence_lasts_until_a_servers_own_timeout(timeout, verdict):
    Path("server.py").write_text(SERVER)
    steps = {"ready": {"http": "/"}, "workload": {"http": "/value", "expect": "PONG"}}
    target = write_target([sys.executable, "server.py", timeout], REDIS, port=7000, **steps)
    done = campaign("--kinds=condition", *target, timeout=300)
    silences = [t for t in done.trials if "peer-silent" in t["rule"] and t["syscall"] == "sendto"]
    assert [trial["verdict"] for trial in silences] == [verdict]
    assert "a longer timeout was not tried" in done.stdout or verdict != "no_change"
