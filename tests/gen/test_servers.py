"""`sysfault gen` against mocks of the ways in which OpenAI, Azure and Ollama differ."""

import json
from pathlib import Path

import pytest
from harness import read_lines, validate

READ = ("--syscalls", "read", "--mode", "success")
NOT_IN_STRICT_SCHEMAS = """minLength maxLength pattern format minimum maximum multipleOf
patternProperties unevaluatedProperties propertyNames minProperties maxProperties unevaluatedItems
contains minContains maxContains minItems maxItems uniqueItems""".split()


def rejection(message):
    return 400, {}, {"error": {"message": message, "type": "invalid_request_error"}}


def saved():
    return [json.loads(path.read_text()) for path in Path("out").rglob("read.json")]


def azure(mock, values):
    """It serves a reasoning model, under a name that the user chose."""

    def answer(request):
        if "max_tokens" in request.body:
            return rejection(
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead."
            )
        schema = json.dumps(request.body["response_format"])
        for keyword in NOT_IN_STRICT_SCHEMAS:
            if f'"{keyword}"' in schema:
                return rejection(
                    f"Invalid schema for response_format: '{keyword}' is not permitted."
                )
        return mock.says({request.key: values})

    mock.answer = answer


def tokens_of(request):
    """A word has one token, and more if it is long."""
    text = " ".join(message["content"] for message in request.body["messages"])
    return sum(1 + len(word) // 7 for word in text.split())


def ollama(mock, context, kept, fingerprint="fp_ollama"):
    """Of a prompt that exceeds the context, it keeps and counts `kept` tokens."""

    def answer(request):
        prompt = tokens_of(request) if tokens_of(request) <= context else kept
        length = min(20, request.body.get("max_tokens", 20))
        _, _, reply = mock.says({request.key: [1]}, "stop" if length == 20 else "length")
        usage = {"prompt_tokens": prompt, "completion_tokens": length}
        return 200, {}, reply | {"usage": usage, "system_fingerprint": fingerprint}

    mock.answer = answer


def lengthen_page(words):
    with Path("man/man2/read.2").open("a") as page:
        page.write(".SH NOTES\n" + "descriptor\n" * words)


def test_azure_takes_the_default_request_at_once(mock):
    azure(mock, [3, -1])
    assert mock.gen(*READ).returncode == 0
    assert len(mock.requests) == 1 and mock.requests[0].body["max_completion_tokens"] == 4096
    assert saved() == [{"test_values": [3]}]


def test_what_azure_rejects_is_left_out_and_checked_here(mock):
    azure(mock, [7, -1, 7, 8, 9])
    result = mock.gen(*READ, "--model", "mine", "--max-values", 2, "--runs", 3, "-j1")
    assert result.returncode == 0, result.stdout
    assert saved() == [{"test_values": [7, 8]}] * 3
    assert len(mock.requests) == 2 + 3 and mock.requests[-1].body["max_completion_tokens"] == 4096
    assert [entry["dropped"] for entry in read_lines("out/requests.jsonl")] == [["-1"]] * 3


def test_a_rejection_that_stays_is_a_failure(mock):
    mock.answer = lambda _: rejection("neither maxItems nor max_completion_tokens")
    result = mock.gen(*READ, "--model", "mine", "--max-values", 2)
    assert (result.returncode, len(mock.requests), saved()) == (1, 3, [])


def test_ollama_is_given_a_limit_that_it_keeps(mock):
    ollama(mock, 4096, 4096)
    result = mock.gen(*READ, "--model", "llama3.2", "--max-tokens", 10)
    assert (result.returncode, saved()) == (1, []) and "cut off" in result.stdout


@pytest.mark.parametrize("kept", [4096, 2050])
@pytest.mark.parametrize(
    ("room", "fits"), [(500, True), (22, True), (10, False), (-2, False), (-9000, False)]
)
def test_an_answer_is_saved_only_if_the_prompt_was_whole(mock, kept, room, fits):
    """With 10 tokens to spare, the prompt's start is dropped while the model answers."""
    ollama(mock, 4096, kept)
    lengthen_page(1)
    mock.gen(*READ, "--model", "small")
    next(Path("out").rglob("read.json")).unlink()
    with Path("man/man2/read.2").open("a") as page:
        page.write("descriptor\n" * ((4096 - room - tokens_of(mock.requests[0])) // 2))
    result = mock.gen(*READ, "--model", "small")
    assert (result.returncode, saved()) == ((0, [{"test_values": [1]}]) if fits else (1, []))
    assert ("OLLAMA_CONTEXT_LENGTH" in result.stdout) != fits
    entry = read_lines("out/requests.jsonl")[-1]
    validate(entry, "gen-request")
    assert (entry["status"], len(entry["values"])) == (("clean", 1) if fits else ("invalid", 0))


def test_any_server_that_counts_fewer_tokens_than_words_has_cut_the_prompt(mock):
    ollama(mock, 4096, 4096, fingerprint="a proxy")
    lengthen_page(7000)
    result = mock.gen(*READ)
    assert (result.returncode, saved()) == (1, []) and "read 4096 tokens" in result.stdout
    assert mock.gen(*READ, "--sections", "NAME,ERRORS").returncode == 0


def test_an_answer_that_cannot_be_checked_is_not_saved(mock):
    ollama(mock, 4096, 4096)
    good = mock.answer
    mock.answer = lambda request: good(request) if len(mock.requests) == 1 else rejection("no")
    result = mock.gen(*READ)
    assert (result.returncode, saved()) == (1, [])
    assert "cannot tell whether the prompt was cut: HTTP 400" in result.stdout
