"""SyscaLLM's results and generated errorloads, as inputs of a report."""

import json
from pathlib import Path

import pytest
from harness import refused, sysfault, validate
from helpers.report import HEADER, report, summary, write_requests, write_results

ROWS = [("read_1", 0), ("rt_sigaction_12", 4), ("read_2", 3), ("write_9", 3), ("write_7", 3)]
VARIANTS = {
    "LF": lambda text: text.replace("\r\n", "\n"),
    "CR": lambda text: text.replace("\r\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "upper case": str.upper,
    "semicolons": lambda text: "sep=;\r\n" + text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "blanks": lambda text: text.replace(",", " , "),
    "empty rows": lambda text: text.replace("\r\n", "\r\n\r\n,,,,,,\r\n"),
    "a title": lambda text: "Results,,,,,,\r\n" + text,
    "quoted": lambda text: text.replace("True", '"True"'),
    "digits": lambda text: text.replace("True", "1").replace("False", "0"),
    "an index column": lambda text: "".join("0," + line for line in text.splitlines(True)),
    "no last column": lambda text: text.replace(",\r\n", "\r\n").rstrip(),
}


def test_results_are_tallied_and_a_finding_is_a_call_and_a_verdict():
    write_results("result.csv", *ROWS)
    result = summary("result.csv")
    assert result["verdicts"] == {"crash": 1, "no_change": 1, "silent_corruption": 3}
    assert list(result["coverage"]) == ["read", "rt_sigaction", "write"]
    assert [(f["id"], f["trials"]) for f in result["findings"]] == [
        ("write-silent_corruption", 2),
        ("read-silent_corruption", 1),
        ("read-crash", 1),
    ]
    assert "would overwrite" in refused("report", "result.csv", "-o", "./result.csv")


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_gives_the_same_trials(variant):
    write_results("clean.csv", *ROWS)
    changed = VARIANTS[variant](Path("clean.csv").read_bytes().decode())
    Path("other.csv").write_bytes(changed.encode())
    assert report("other.csv", "--format", "jsonl") == report("clean.csv", "--format", "jsonl")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "it has no header"),
        ("id,app_crash\n", 'line 1: the header has no column "error_exit"'),
        (f"{HEADER},id\n", 'more than one column "id"'),
        (f"{HEADER}\r\n\r\nread_1,True,True,False,False,False,\r\n", "line 3: 2 outcomes are True"),
        (f"{HEADER}\nread_1,False,False,False,False,False,\n", "line 2: 0 outcomes are True"),
        (f"{HEADER}\nread_1,True,maybe,False,False,False,\n", 'line 2: error_exit is "maybe"'),
        (f"{HEADER}\nread_1,True,False", 'line 2: app_hang is ""'),
        (f"{HEADER}\n=cmd,True,False,False,False,False,\n", 'line 2: the id "=cmd"'),
        (f'{HEADER}\n"read_1,True\n', "quotation mark"),
        ("," * 5000, "more than 256 columns"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_is_named_with_its_line(text, complaint):
    Path("bad.csv").write_text(text, newline="")
    message = refused("report", "bad.csv")
    assert complaint in message
    assert "give its directory" not in message


@pytest.mark.parametrize(
    ("name", "configs"), [("result3", "config"), ("result_random_log3", "config_random_log")]
)
def test_in_syscallms_tree_the_configurations_give_the_values(name, configs):
    result = f"data/result/redis/success/gpt-5.2/{name}.csv"
    write_results(result, ("read_1", 0), ("read_2", 4))
    run = Path(f"data/{configs}/redis/success/gpt-5.2/run3")
    run.mkdir(parents=True)
    config = {"id": "read_1", "faults": ["inject=read:retval=77:when=2..2"]}
    (run / "read_1.json").write_text(json.dumps({"syslog_monitor_config": config}))
    trials = [json.loads(line) for line in report(result, "--format", "jsonl").splitlines()]
    assert [trial.get("rule") for trial in trials] == [config["faults"][0], None]
    for trial in trials:
        validate(trial, "trial")
    assert "crashes when read returns 77 (call 2)" in report(result)


def test_generated_errorloads_give_validity_and_cost():
    write_requests("values", "clean", "clean", "invalid", "out_of_range")
    with open("values/requests.jsonl", "a") as record:
        record.write('{"format": "sysfault-gen-req')
    prices = ["--price-in", "2", "--price-out", "10"]
    (tally,) = summary("values", *prices)["errorloads"]
    expected = {"requests": 4, "clean": 2, "invalid": 1, "documented": 4, "cost_usd": 0.012}
    assert expected.items() <= tally.items()
    result = sysfault("report", "values")
    assert "4 requests: 2 clean, 1 out of range, 0 empty, 1 invalid" in result.stdout
    assert "skipped line 5" in result.stderr
    assert "which csv cannot show" in refused("report", "values", "--format", "csv")


def test_what_gen_really_writes_is_read():
    Path("close.txt").write_text("ERRORS\n       EBADF  Not open.\n")
    assert sysfault("gen", "--offline", "--man-dir", ".", "-o", "values").returncode == 0
    (tally,) = summary("values")["errorloads"]
    assert (tally["mode"], tally["clean"], tally["values"]) == ("error_code", 1, 1)


def test_a_page_given_in_place_of_its_directory_gets_a_hint():
    Path("report.html").write_text('<!doctype html>\n<html lang="en">\n')
    assert "give its directory" in refused("report", "report.html")
