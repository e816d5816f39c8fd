"""Values that a step captures from a reply, and their use in later steps."""

import json
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from harness import refused
from helpers.campaign import campaign
from helpers.http_target import assert_passes, http_target, one_trial

AWKWARD = "a b.*(\\E\"'$(touch x)`id`&=/?#%é{i}{port}{captured:v}\r\nX: y"
POSTS = {"name": "posts", "repeat": 4, "http": "POST /items", "body": "item {i}"}
SEND = "POST /items HTTP/1.1\r\n\r\nitem {i}"


def literally(text):
    return "".join(f"\\x{byte:02x}" for byte in text.encode())


@pytest.mark.parametrize(
    ("post", "path"),
    [
        ({**POSTS, "capture": {"id": "/item/id"}}, "/items/{captured:id}"),
        ({**POSTS, "expect": r'"id":(?<id>\d+)'}, "/items/{captured:id}"),
        ({**POSTS, "capture": {"url": "header:location"}}, "{captured:url}"),
        (
            {
                "repeat": 4,
                "send": SEND,
                "connection": "fresh",
                "expect": r'HTTP/1.1 201 .*"id":(?<id>\d+)}}',
                "error": "HTTP/1.1 500 .*write",
            },
            "/items/{captured:id}",
        ),
    ],
    ids=["pointer", "group", "header", "send"],
)
def test_each_repetition_has_its_own_value_and_a_failed_one_has_none(post, path):
    get = {"repeat": 4, "http": path, "expect": "^item {i}\n$"}
    target = http_target(workload=[post, get], after_restart=[get])
    trial = one_trial("inject=write:error=ENOSPC:when=2", *target)
    assert trial["verdict"] == "handled"
    # Three posts, three gets and the check.
    assert (trial["requests"]["ok"], trial["requests"]["error_reply"]) == (7, 1)


def test_a_value_that_no_pattern_can_hold_is_an_error_and_no_wrong_reply():
    steps = [{"run": "seq 30000", "expect": pattern} for pattern in ("(?<a>.*)", "{captured:a}")]
    message = refused("profile", "-o", "p.json", *http_target(workload=steps))
    assert "a captured value is too long" in message
    assert "timing or chance" not in message


def test_a_script_gets_only_the_values_that_it_names():
    first = {"run": "echo secret", "expect": "(?<a>\\w+)"}
    assert_passes(*http_target(workload=[first, {"run": "set", "error": "{captured:a}"}]))


def test_an_older_value_does_not_stand_in_for_one_that_was_not_captured():
    first = {"http": "POST /items", "body": "first", "capture": {"id": "/item/id"}}
    steps = [first, {**first, "body": "second"}, {"http": "/items/{captured:id}", "expect": "sec"}]
    trial = one_trial("inject=write:error=ENOSPC:when=2", *http_target(workload=steps))
    assert (trial["verdict"], trial["requests"]["ok"]) == ("handled", 2)


def test_a_captured_value_stays_text_wherever_it_goes():
    Path("value.json").write_text(json.dumps({"v": AWKWARD, "n": 12}))
    Path("value").write_bytes(AWKWARD.encode())
    encoded = quote(AWKWARD, safe="")
    in_json = json.dumps(AWKWARD, ensure_ascii=False)
    scripts = [
        "printf %s {captured:v}",
        'printf %s "{captured:v}"',
        "printf %s '{captured:v}'",
        'printf %s "$(printf %s {captured:v})"',
    ]
    steps = [
        *({"run": f"{script} | cmp - value"} for script in scripts),
        {"run": ["bash", "-ec", "printf %s {captured:v} | cmp - value"]},
        {"run": ["printf", "%s", "{captured:v}"], "expect": f"^{literally(AWKWARD)}$"},
        {"run": "cat value", "expect": "^{captured:v}$", "repeat": 2},
        {"run": "echo 1212", "expect": "^{captured:n}{2}$", "error": "^{captured:n}$"},
        {"http": "/echo/{captured:v}", "expect": literally(f"/echo/{encoded} HTTP")},
        {"http": "PUT /echo", "body": "k={captured:v}", "expect": literally(f"k={encoded}")},
        {"http": "PUT /echo", "body": "is {captured:v}", "expect": literally(f"is {AWKWARD}")},
        {"http": "PUT /echo", "body": ["{captured:v}"], "expect": literally(in_json)},
        {
            "http": "PUT /echo",
            "body": '["\\"", {captured:v}, {captured:n}, "{captured:n}"]',
            "expect": literally(f'{in_json}, 12, "12"]'),
        },
        {"http": "/echo", "headers": {"A": "{captured:v}"}, "expect": "%0D%0AX: y\r\n"},
        {"send": "PUT /echo HTTP/1.1\r\n\r\n{captured:v}!", "expect": f".*{literally(AWKWARD)}!"},
        "test ! -e x",
    ]
    setup = {"run": "cat value.json", "capture": {"v": "/v", "n": "/n"}}
    trial = one_trial("inject=setsockopt:error=EINVAL", *http_target(setup=setup, workload=steps))
    assert (trial["verdict"], trial["requests"]["ok"]) == ("no_change", len(steps) + 2)


def test_other_braces_keep_their_meaning():
    text = "{id} ${id} {{id}} {captured} {captured:} {captured.out}"
    steps = [
        {"run": "echo 77", "expect": r"(?<id>\d)\k{id}"},
        {"run": ["echo", text], "expect": f"^{literally(text)}$"},
    ]
    assert_passes(*http_target(workload=steps))


def test_a_reply_without_the_value_is_wrong():
    target = http_target(workload=[{**POSTS, "capture": {"id": "/id"}}])
    assert '"POST /items" got a reply without "/id": {"item"' in refused(
        "profile", "-o", "p.json", *target
    )


def test_a_captured_value_ties_a_loss_to_its_request():
    """The server never syncs, so a power cut takes its items back and a kill does not."""
    post = {"http": "POST /items", "body": "item", "capture": {"id": "/item/id"}}
    target = http_target(workload=[post], after_restart=[{"http": "/items/{captured:id}"}])
    done = campaign("--kinds=kill,power_cut", *target)
    lost = [trial for trial in done.trials if "404" in trial.get("evidence", "")]
    assert {(trial["fault_kind"], trial["verdict"]) for trial in lost} == {
        ("power_cut", "not_durable")
    }
    assert not done.findings


MAKE = {"run": "echo 1", "expect": r"(?<order>\d)"}
USE = {"run": "echo {captured:order}"}


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"workload": [USE]}, r'workload\[0\]: no step before this one captures "order"'),
        ({"workload": [USE, MAKE]}, r"workload\[0\]: no step before"),
        ({"workload": [MAKE], "checks": {"http": "/{captured:ordr}"}}, "did you mean.*order"),
        ({"prepare": [MAKE], "workload": [USE]}, "no step before"),
        ({"workloads": {"a": [MAKE], "b": [USE]}}, r"workloads.b\[0\]: no step before"),
        ({"workload": [{**MAKE, "capture": {"a": "id"}}]}, 'capture.a: "id" is no JSON pointer'),
        ({"workload": [{**MAKE, "capture": {"a": "header:A"}}]}, "is no JSON pointer"),
        ({"workload": [{**MAKE, "capture": {"a-b": "/id"}}]}, "only letters, digits and _"),
        ({"workload": [{**MAKE, "capture": {"order": "/id"}}]}, "has this name too"),
    ],
)
def test_a_bad_capture_or_an_unknown_name_is_refused(lists, message):
    assert re.search(
        message, refused("profile", "-o", "p.json", *http_target(**lists, valid=False)), re.S
    )
