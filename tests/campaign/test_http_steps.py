"""The http step: its requests, the framing of replies, and its verdicts."""

import re
from pathlib import Path

import pytest
from harness import refused
from helpers.http_target import assert_passes, http_target, one_trial

OK = "HTTP/1.1 200 OK\r\n"
CHUNKED = OK + "Transfer-Encoding: chunked\r\n\r\n"
POSTS = {"name": "posts", "repeat": 3, "http": "POST /items", "body": "item {i}", "status": 201}
GET_BACK = {"of": "posts", "http": "/items/{captured:id}", "expect": "^item {i}\n$"}
KEEP_ID = {"capture": {"id": "/item/id"}}


def test_each_framing_of_a_reply_is_read_whole_and_in_pieces():
    """The server keeps the connection for files named "open", so only the framing ends those."""
    hello, nothing = {"expect": r"^hello\z"}, {"expect": r"^\z"}
    replies = {
        "open_length": ("GET", OK + "content-length: 5\r\n\r\nhello", hello),
        "open_chunked": ("GET", CHUNKED + "2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\nSum: 1\r\n\r\n", hello),
        "until_close": ("GET", "HTTP/1.0 200 OK\r\n\r\nhello", hello),
        "bare_newlines": ("GET", "HTTP/1.0 200 OK\nServer: x\n\nhello", hello),
        "open_head": ("HEAD", OK + "Content-Length: 5\r\n\r\n", nothing),
        "open_head_chunked": ("HEAD", CHUNKED, nothing),
        "open_204": ("DELETE", "HTTP/1.1 204 No Content\r\n\r\n", nothing),
        "open_304": ("GET", "HTTP/1.1 304 X\r\nContent-Length: 5\r\n\r\n", {"status": "3xx"}),
        "open_interim": (
            "POST",
            "HTTP/1.0 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
            + OK
            + "Empty:\r\nContent-Length: 5\r\n\r\nhello",
            hello,
        ),
        "expected_404": ("GET", "HTTP/1.0 404 X\r\n\r\nhello", {"status": [200, 404], **hello}),
    }
    steps = []
    for name, (method, reply, keys) in replies.items():
        Path(name).write_bytes(reply.encode())
        steps += [{"http": f"{method} /{pace}/{name}", **keys} for pace in ("raw", "slow")]
    assert_passes(*http_target(workload=steps))


@pytest.mark.parametrize(
    ("reply", "verdict", "evidence"),
    [
        ("HTTP/1.1 503 X\r\n\r\nbusy", "handled", "failed with 503 Service Unavailable: busy"),
        ("HTTP/1.1 404 X\r\n\r\nhello", "handled", "failed with 404 Not Found"),
        (OK + "\r\noops", "handled", "failed: oops"),
        (OK + "Content-Length: 9\r\n\r\nhello", "handled", "lost its connection after 5 bytes"),
        (CHUNKED + "5\r\nhello\r\n", "handled", "lost its connection after 5 bytes"),
        (OK + "Content-Le", "handled", "lost its connection: HTTP/1.1 200"),
        ("<html>hello", "handled", "got a reply that is not valid HTTP"),
        (OK + "\r\nhel", "silent_corruption", "got a wrong reply: hel"),
        (OK + "Content-Length: 0\r\n\r\n", "silent_corruption", "got a 200 reply with an empty"),
        ("HTTP/1.1 302 X\r\n\r\nhello", "silent_corruption", "got the wrong status 302 Found"),
    ],
)
def test_only_a_wrong_reply_that_looks_right_is_silent(reply, verdict, evidence):
    Path("good").write_text("HTTP/1.0 200 OK\n\nhello")
    Path("bad").write_bytes(reply.encode())
    # The server gets the bad reply to send if its write has failed.
    steps = [
        {"http": "POST /items", "body": "x"},
        "if test -s items; then cp good reply; else cp bad reply; fi",
        {"http": "/raw/reply", "expect": "hello", "error": "oops"},
    ]
    trial = one_trial("inject=write:error=ENOSPC", *http_target("swallow", workload=steps))
    assert trial["verdict"] == verdict
    assert f'"GET /raw/reply" {evidence}' in trial["evidence"]


def test_a_request_has_its_method_headers_and_body():
    def echo(lines, **keys):
        expect = "".join(f"(?=.*{re.escape(line)})" for line in lines).replace(r"\{i\}", "{i}")
        return {"http": "POST /echo", "expect": expect, **keys}

    steps = [
        echo(["GET /echo/a%20b?q={i} HTTP/1.1\r\n"], http="/echo/a b?q={i}", repeat=2),
        echo(["Host: 127.0.0.1:7000\r\n", "Content-Length: 0\r\n", "Connection: close\r\n"]),
        echo(["Type: application/json\r\n", '"n": "1"'], body={"n": "{i}"}),
        echo(["Type: application/json\r\n", "Length: 3\r\n\r\n[1]"], body="[{i}]"),
        echo(["Type: application/x-www-form-urlencoded\r\n"], body="a=1&b=2"),
        echo(["Type: text/plain\r\n", "Length: 2\r\n"], body="é"),
        echo(
            ["host: shop\r\n", "content-type: a/b\r\n", "X-N: 1\r\n"],
            headers={"host": "shop", "content-type": "a/b", "X-N": "{i}"},
            body="",
            error="Host:|Content-Type:",
        ),
        echo([], connection="held", repeat=3, error="Connection: close"),
    ]
    assert_passes(*http_target(workload=steps))


@pytest.mark.parametrize(
    ("flaws", "where", "verdict", "evidence"),
    [
        ([], "after_restart", "handled", '"POST /items" failed with 500'),
        (["swallow", "cache"], "after_restart", "silent_corruption", "after a restart"),
        pytest.param(
            ["swallow"], "checks", "silent_corruption", "after the faults", marks=pytest.mark.full
        ),
        (["swallow"], "workload", "silent_corruption", "after the faults"),
    ],
)
def test_an_acknowledged_write_that_is_gone_is_lost_data(flaws, where, verdict, evidence):
    lists = {"workload": [{**POSTS, **KEEP_ID}]}
    lists.setdefault(where, []).append(GET_BACK)
    trial = one_trial("inject=write:error=ENOSPC:when=2", *http_target(*flaws, **lists))
    assert trial["verdict"] == verdict
    assert trial["evidence"].startswith(evidence)
    assert (trial["effect"] == "loses acknowledged data") == bool(flaws)


def test_a_404_for_a_read_that_failed_is_no_loss():
    target = http_target("deny", workload=[{**POSTS, **KEEP_ID}, GET_BACK])
    trial = one_trial("inject=readv:error=EIO", *target)
    assert trial["verdict"] == "handled"
    assert re.match(r'"GET /items/\d+" failed with 404', trial["evidence"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"http": "orders"}, 'workload[0].http: "orders" is no request'),
        ({"http": "http://shop/orders"}, "is no request"),
        ({"http": "/a\r\nX: y"}, "is no request"),
        ({"status": 99}, "workload[0].status: this is no status"),
        ({"status": [200, "ok"]}, "workload[0].status[1]: this is no status"),
        ({"status": []}, "this is no status"),
        ({"headers": {"A b": "c"}}, "cannot be the name of a header"),
        ({"headers": {"A": "b\nC: d"}}, "workload[0].headers.A: the value of a header must be"),
        ({"headers": {"content-length": "1"}}, "states the length of the body itself"),
        ({"body": 5}, "workload[0].body"),
        ({"method": "GET"}, "method"),
    ],
)
def test_a_bad_step_is_refused(keys, message):
    target = http_target(workload=[{"http": "/page", **keys}], valid=False)
    assert message in refused("profile", "-o", "p.json", *target)
