"""Targets in YAML, and the places that errors in targets name."""

import json
from pathlib import Path

import pytest
from harness import refused, sysfault
from helpers.campaign import FLAWED, campaign, write_input

HEAD = "format: sysfault-target\nversion: 1\n"


def write(text, name="target.yaml"):
    Path(name).write_bytes(text.encode())
    return ["--target", name]


def test_a_yaml_target_is_run_resumed_and_replayed_with_its_text_as_typed():
    write_input()
    text = f"""{HEAD}# The set-up fails unless each word arrives as it stands here.
env: {{V: 1.10, v: no}}
setup:
  - true
  - run: [sh, -c, 'test "$V $v $*" = "1.10 no 010 8080 ~"', sh, 010, 8080, ~]
start:
  - {FLAWED}
  - crash
durable: no
"""
    target = write("\ufeff" + text.replace("\n", "\r\n"), "target.yml")
    arguments = [*target, "--kinds=call", "--depth=1", "-P", "in"]
    first = campaign(*arguments)
    write(f"# Another comment changes nothing.\n{text}", "target.yml")
    assert campaign(*arguments).trials == first.trials
    crash = next(trial["id"] for trial in first.trials if trial["verdict"] == "crash")
    Path("target.yml").unlink()
    assert "crash" in sysfault("replay", "out", crash).stdout


def test_misconf_reads_a_yaml_target():
    text = f"""{HEAD}start: [cat, a.conf]
files:
  a.conf: |
    port = 80
config:
  file: a.conf
  options: [{{key: 404, value: 1.50}}]
"""
    listed = sysfault("misconf", "--list", *write(text)).stdout
    assert {line.split("\t")[0] for line in listed.splitlines()} == {"404"}
    said = refused("misconf", "--list", *write(text.replace("value:", "vlaue:")))
    assert 'line 9: config.options[0]: unknown key "vlaue"' in said


@pytest.mark.parametrize(
    ("keys", "complaint", "remedy"),
    [
        ({"prot": 1}, 'the top level: unknown key "prot"', "did you mean port?"),
        ({"port": "80"}, "port: expected a whole number", "without quotes"),
        ({"port": 0}, "port: 0 is out of range", "from 1 to 65535"),
        ({"grace": "soon"}, 'grace: "soon" is not a length of time', "ms"),
        ({"checks": [{"send": "x"}]}, "checks[0].expect: a value is missing", "add it"),
        ({"checks": {"run": "x", "of": "y"}}, "checks.of: no step", 'a "name"'),
        ({"stop": "x"}, "stop: only a server has this", 'add "ready"'),
    ],
)
def test_an_error_names_the_file_the_line_the_key_and_the_remedy(keys, complaint, remedy):
    ((key, value),) = keys.items()
    texts = {
        "t.yaml": f"{HEAD}start: x\n{key}: {json.dumps(value)}\n",
        "t.json": f'{{\n"version": 1,\n"start": "x",\n"{key}": {json.dumps(value)}}}',
    }
    for name, text in texts.items():
        said = refused("campaign", "-o", "out", *write(text, name))
        assert f"{name}: line 4: {complaint}" in said and remedy in said
