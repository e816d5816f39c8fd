"""`sysfault gen` against a mock endpoint."""

import json
import os
import pty
import subprocess
import threading
from pathlib import Path

import pytest
from harness import BUILD, PATIENCE, SYSFAULT, free_port, read_lines, sysfault, validate

ONE = ("--syscalls", "read", "--mode", "error_code")
SAVED = Path("out/error_code/gpt-5.2/run1/read.json")


def saved():
    return sorted(str(path.relative_to("out")) for path in Path("out").rglob("*.json"))


def test_both_modes_are_saved_marked_and_priced(mock):
    result = mock.gen("--syscalls", "READ, rseq", "--runs", 2, "--json")
    assert result.returncode == 0, result.stderr
    modes = ("error_code", "success")
    assert saved() == [f"{mode}/gpt-5.2/run{run}/read.json" for mode in modes for run in (1, 2)]
    assert json.loads(SAVED.read_text()) == {"error_codes": ["EIO", "ECHILD"]}
    values = json.loads(Path("out/success/gpt-5.2/run2/read.json").read_text())
    assert values == {"test_values": [0, 2**64 - 1]}
    validate(values, "syscallm-values")
    for entry in read_lines("out/requests.jsonl"):
        validate(entry, "gen-request")
        assert [value["documented"] for value in entry["values"]] == [True, False]
    report = json.loads(result.stdout)
    validate(report, "gen-report")
    assert report["no_page"] == ["rseq"]
    assert (report["total"]["input_tokens"], report["total"]["output_tokens"]) == (4000, 400)
    assert report["total"]["cost_usd"] == pytest.approx(0.004 * 1.75 + 0.0004 * 14)


def test_the_request(mock):
    options = ["--model", "org/m", "--temperature", "0.5", "--seed", 7, "--runs", 2, "-j1"]
    options += ["--param", "max_completion_tokens=null", "--param", "max_tokens=99"]
    mock.gen("--syscalls", "fchmodat", "--mode", "success", "--max-values", 5, *options)
    first, second = mock.requests
    assert first.path == "/v1/chat/completions"
    assert first.headers["Authorization"] == f"Bearer {mock.key}"
    rest = {k: v for k, v in first.body.items() if k not in ("messages", "response_format")}
    assert rest == {"model": "org/m", "temperature": 0.5, "seed": 7, "max_tokens": 99}
    assert second.body["seed"] == 8
    form = first.body["response_format"]["json_schema"]
    assert form["strict"] and form["schema"]["properties"]["test_values"]["maxItems"] == 5
    assert first.call == "fchmodat" and "It is busy, which is not EBUSY." in first.prompt
    assert "chown" not in first.prompt and "comment" not in first.prompt
    assert saved()[0] == "success/org_m/run1/fchmodat.json"


def test_base_url_as_azure_and_env_files_spell_it(mock):
    mock.env["OPENAI_BASE_URL"] = mock.env.pop("OPENAI_ENDPOINT")[:-2] + "openai/v1/?v=1\r"
    del mock.env["OPENAI_API_KEY"]
    assert mock.gen(*ONE).returncode == 0
    assert mock.requests[0].path == "/openai/v1/chat/completions?v=1"
    assert "Authorization" not in mock.requests[0].headers


def test_no_endpoint_says_what_to_set(mock):
    del mock.env["OPENAI_ENDPOINT"]
    result = mock.gen(*ONE)
    assert result.returncode == 125 and "set OPENAI_ENDPOINT" in result.stderr
    assert not Path("out").exists()


def test_requests_run_in_parallel(mock):
    together = threading.Barrier(4, timeout=PATIENCE)
    mock.answer = lambda request: (together.wait(), mock.good(request))[1]
    assert mock.gen(*ONE, "--runs", 8, "-j4").returncode == 0
    assert len(mock.requests) == len(saved()) == 8


def test_retry_after_is_honoured(mock):
    mock.first((429, {"Retry-After": "1"}, {"error": {"message": "slow down"}}))
    assert mock.gen(*ONE).returncode == 0
    assert mock.requests[1].time - mock.requests[0].time >= 1 and SAVED.exists()


def test_server_errors_and_lost_connections_back_off(mock):
    mock.first((503, {}, "busy"), None)
    assert mock.gen(*ONE).returncode == 0
    first, second, third = (request.time for request in mock.requests)
    assert second - first >= 0.5 and third - second >= 1


def test_retries_end(mock):
    mock.answer = lambda _: (500, {}, "<html>oops</html>")
    result = mock.gen(*ONE, "--retries", 1)
    assert (result.returncode, len(mock.requests), saved()) == (1, 2, [])
    assert "read (error_code, run 1): HTTP 500: <html>oops" in result.stdout
    result = mock.gen(*ONE, "--retries", 0, "--runs", 100, "-j1")
    assert result.returncode == 125 and "16 requests in a row" in result.stderr


def test_a_slow_reply_is_not_asked_for_twice(mock):
    over = threading.Event()
    mock.answer = lambda _: over.wait(PATIENCE) and None
    result = mock.gen(*ONE, "--timeout", "300ms")
    over.set()
    assert result.returncode == 1 and "timed out" in result.stdout and len(mock.requests) <= 1


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ({"content": None, "refusal": "I will not.\x1b[2J"}, r"refused: I will not.\x1b"),
        ({"content": {"error_codes": ["EIO"]}, "finish": "length"}, "cut off"),
        ({"content": None, "finish": "content_filter"}, "content filter"),
        ({"content": '{"error_codes": ["EIO", '}, "not JSON"),
        ({"content": {"test_values": [1]}}, "not the list"),
    ],
)
def test_a_failed_reply_is_listed_paid_for_and_not_saved(mock, reply, why):
    mock.first(mock.says(**reply))
    result = mock.gen(*ONE)
    assert (result.returncode, saved(), len(mock.requests)) == (1, [], 1)
    assert why in result.stdout
    [entry] = read_lines("out/requests.jsonl")
    assert (entry["status"], entry["output_tokens"], entry["values"]) == ("invalid", 100, [])


def test_shares_of_replies(mock):
    lists = ([1, 1], [5, -1, 2**64], [])
    mock.first(*(mock.says({"test_values": values}) for values in lists), (200, {}, "[]"))
    result = mock.gen("--syscalls", "read", "--mode", "success", "--runs", 4, "-j1")
    assert "success 4 25.0% 25.0% 25.0% 25.0% 2 2" in " ".join(result.stdout.split())
    assert [json.loads(Path("out", f).read_text())["test_values"] for f in saved()] == [
        [1],
        [5],
        [],
    ]
    assert read_lines("out/requests.jsonl")[1]["dropped"] == ["-1", str(2**64)]


def test_resuming_asks_only_for_what_is_missing(mock):
    mock.first(mock.says(None, refusal="no"))
    assert mock.gen(*ONE, "--runs", 3, "-j1").returncode == 1
    Path("out/error_code/gpt-5.2/run3/read.json").write_text("LengthFinishReasonError")
    report = json.loads(mock.gen(*ONE, "--runs", 3, "--json").stdout)
    assert (report["already_there"], report["total"]["clean"]) == (1, 2)
    assert report["earlier"]["input_tokens"] == 3000
    assert mock.gen(*ONE, "--runs", 3).returncode == 0
    assert len(mock.requests) == 5


def test_two_at_once_do_not_pay_twice(mock):
    second = []
    mock.answer = lambda request: (second.append(mock.gen(*ONE)), mock.good(request))[1]
    assert mock.gen(*ONE).returncode == 0
    assert second[0].returncode == 125 and "another `sysfault gen`" in second[0].stderr


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        ((401, {}, ""), "OPENAI_API_KEY"),
        ((404, {}, ""), "--model"),
        ((307, {"Location": "/elsewhere"}, ""), "OPENAI_ENDPOINT"),
        ((429, {}, {"error": {"code": "insufficient_quota"}}), "quota"),
        ((429, {"Retry-After": "86400"}, ""), "15 minutes"),
    ],
)
def test_what_would_fail_every_request_stops_the_work(mock, answer, remedy):
    mock.answer = lambda _: answer
    result = mock.gen("-j1")
    assert (result.returncode, len(mock.requests)) == (125, 1) and remedy in result.stderr


def test_no_server(mock):
    mock.env["OPENAI_ENDPOINT"] = f"http://me:hunter2@127.0.0.1:{free_port()}/v1"
    result = mock.gen(*ONE)
    assert result.returncode == 125 and "server is running" in result.stderr
    assert "hunter2" not in result.stderr


def test_the_key_is_never_shown_or_stored(mock):
    echo = {"error": {"message": "x" * 290 + mock.key}}
    says = [mock.says(None, refusal=mock.key), mock.says({"error_codes": [mock.key]})]
    mock.first((400, {}, echo), (200, {}, mock.key), *says, (401, {}, {"detail": mock.key}))
    result = mock.gen(*ONE, "--runs", 5, "-j1")
    files = [path.read_text() for path in Path("out").rglob("*") if path.is_file()]
    assert "[key]" in result.stdout and "[key]" in result.stderr
    assert "sk-secret" not in "".join([result.stdout, result.stderr, *files])


def test_dry_run_contacts_and_writes_nothing(mock):
    prices = ("--price-in", 2, "--price-out", 10)
    report = json.loads(mock.gen(*ONE, "--runs", 2, "--dry-run", "--json", *prices).stdout)
    validate(report, "gen-report")
    most = report["at_most"]
    assert most["output_tokens"] == 2 * 4096 and most["input_tokens"] > 0
    assert most["cost_usd"] == pytest.approx((2 * most["input_tokens"] + 81920) / 1e6)
    assert not mock.requests and not Path("out").exists()


def test_progress_shows_on_a_terminal(mock):
    ours, theirs = pty.openpty()
    argv = [SYSFAULT, "gen", "-o", "out", "--man-dir", "man", *ONE]
    subprocess.run(argv, env=mock.env, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert b"generating [" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_only_the_separate_program_links_libcurl():
    assert b"libcurl.so" in (BUILD / "sysfault-gen").read_bytes()
    assert b"libcurl.so" not in SYSFAULT.read_bytes()
    assert "--offline" in sysfault("--help", binary=BUILD / "sysfault-gen").stdout
