"""CeitInspector's directories."""

import json
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, SYSFAULT, refused, validate
from helpers.misconf import APP_CONF, CONFIGURED, by_name, listed, misconf, pick

PING = "bash -c 'exec 3<>/dev/tcp/127.0.0.1/7000; echo PING >&3; cat <&3'"


def numbered(*entries):
    return {str(i + 1): entry for i, entry in enumerate(entries)}


def oracle(text, **more):
    usual = {"running": False, "timeout": 5, "ignored": False, "log2annotate": [], "log2purge": []}
    return {"oracle": text, **usual, **more}


def option(key, value, constraint="NUM[INT,,,]"):
    return {"key": key, "value": value, "constraint": constraint}


def write_directory(options=(), steps=(), format_="$key = $value", **setting):
    usual = {
        "software_name": "App",
        "conf_path": "app.conf",
        "conf_parse_mode": "PlainText",
        "misconf_mode": "ConfTest",
        "test_mode": "Default",
        "add_new_options": True,
        "interval": 0.02,
        "log_file_path": "",
    }
    files = {
        "setting": usual | setting,
        "option_list": {"format": format_, "optionList": numbered(*options)},
        "test_scripts": numbered(*({"script": script} for script, _ in steps)),
        "test_oracles": numbered(*(entry for _, entry in steps)),
    }
    Path("c").mkdir(exist_ok=True)
    for name, document in files.items():
        if document:
            Path(f"c/{name}.json").write_text(json.dumps(document))
    return ["--ceit", "c"]


def write_conf(text=APP_CONF):
    Path("c/app.conf").write_text(text)
    Path("c/data").write_text("")


def test_listing_needs_two_files_and_survives_their_quirks():
    args = write_directory(
        [
            {"key": "limit", "value1": "a~b", "value2": "3mb", "constraint": "STR|UNIT[1,,mb]"},
            option("limit", "", "PATH") | {"comment": "doc", "dep": "x"},
            option("n", "5", "NUM[INT,1,9,],"),
            {"key": "acl", "value1": "a", "value2": "b", "value3": "c", "constraint": "ENUM|STR"},
        ]
    )
    for name in ("setting", "option_list"):
        validate(json.loads(Path(f"c/{name}.json").read_text()), "ceit")
    setting = Path("c/setting.json")
    setting.write_text(setting.read_text()[:-1] + ', "add_new_options": true, "char2cut": 0}')
    assert set(listed(*args)) >= {
        ("limit", "option_1_num_min", "limit = a b -9mb"),
        ("limit", "path_nonexistent", "limit = /non/existent"),
        ("acl", "option_0_enum_misconf", "acl = confuuuuuuuuuuz b c"),
        ("n", "num_max", "n = 19"),
    }
    assert "test_oracles.json" in refused("misconf", "-o", "out", *args)


@pytest.mark.parametrize("format_", ["$key\xa0=\xa0$value", "$key = $value\xa0;"])
def test_a_pasted_no_break_space_in_the_format_is_named(format_):
    args = write_directory([option("level", "7")], format_=format_)
    assert "no-break space" in refused("misconf", "--list", *args)
    write_conf()
    assert "no-break space" in refused("misconf", "--list", *args)


def test_the_files_value_wins_unless_mutants_are_appended():
    for adds, expected in ((True, "level = 3.5"), (False, "level = 7.5")):
        args = write_directory([option("level", "7")], add_new_options=adds)
        write_conf()
        assert listed(*args, "--mutant", "num_float") == [("level", "num_float", expected)]


@pytest.mark.unsanitized
def test_a_server_in_the_foreground():
    steps = [
        (f"{CONFIGURED} app.conf", oracle("ready", running=True, timeout=0.3)),
        (PING, oracle("PONG", timeout=0.3)),
    ]
    options = [option("slots", "1"), option("workers", "1"), option("data_file", "", "PATH[R,N,F]")]
    args = write_directory(options, steps)
    write_conf()
    chosen = pick("", "boundary_zero boundary_one path_nonexistent")
    trials = by_name(misconf(*args, "--generator", "all", *chosen))
    assert {name: trial["verdict"] for name, trial in trials.items()} == {
        ("slots", "boundary_zero"): "crash",
        ("slots", "boundary_one"): "silently_accepted",
        ("workers", "boundary_zero"): "hang",
        ("workers", "boundary_one"): "silently_accepted",
        ("data_file", "path_nonexistent"): "undiagnosed",
    }
    missing = trials["data_file", "path_nonexistent"]
    assert (missing["stage"], missing["ended_early"]) == ("start", True)
    assert missing["failed_call"] == 'openat("/non/existent") = ENOENT'
    assert Path("c/app.conf").read_text() == APP_CONF


def test_oracles_and_filters_apply_when_judging_again():
    script = (
        "grep -q NotNum app.conf && echo '2026/01/02| bad level' >>log; cat app.conf; echo done"
    )

    def judged(*flags, text="done", **more):
        steps = [(script, oracle(text, **more))]
        args = write_directory([option("level", "3")], steps, log_file_path="log")
        write_conf()
        (trial,) = misconf(*args, "--mutant", "num_string", *flags).trials
        return trial["verdict"], trial["new_output"]

    echo = ["^level = "]
    assert judged() == ("diagnosed", ["level = NotNum", "2026/01/02| bad level"])
    assert judged("--rejudge", log2annotate=echo) == ("diagnosed", ["2026/01/02| bad level"])
    old_form = ["d{4}/d{2}/d{2}|"]
    assert judged("--rejudge", log2annotate=echo, log2purge=old_form)[0] == "diagnosed"
    assert judged("--rejudge", log2annotate=echo, log2purge=["lev.l"])[0] == "silently_accepted"
    assert judged("--rejudge", ignored=True) == ("silently_accepted", [])
    absent = judged("--rejudge", text="NotNum", check_for_absence=True, ignored=True)
    assert absent[0] == "undiagnosed"


def test_scripts_reach_neither_files_nor_processes_outside():
    with subprocess.Popen(["sleep", "600"]) as bystander:
        script = f"cat app.conf; rm app.conf data; [ -d /proc/{bystander.pid} ] || echo alone"
        args = write_directory([option("level", "3")], [(script, oracle("alone"))])
        write_conf()
        try:
            assert misconf(*args, "--mutant", "num_string").trials[0]["passed"]
        finally:
            bystander.kill()
    assert Path("c/app.conf").read_text() == APP_CONF


def test_no_script_runs_where_the_sandbox_cannot_be_made():
    write_directory([option("level", "3")], [("touch ran", oracle(""))])
    write_conf()
    # These limits belong to the new user namespace alone.
    bar = "for kind in user net; do echo 0 > /proc/sys/user/max_${kind}_namespaces; done"
    argv = ["unshare", "-Ur", "sh", "-ec", f"{bar}; exec {SYSFAULT} misconf -o out --ceit c"]
    result = subprocess.run(argv, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 125
    assert "cannot make the namespaces" in result.stderr
    assert not Path("c/ran").exists()


def test_the_configurations_inside_nginxs_tests():
    steps = [("sleep 0.1; cat *.t; echo done", oracle("done", timeout="default", running=True))]
    options = [option("gzip", "on", "BOOL") | {"locale": "http|server"}]
    modes = {"conf_parse_mode": "Nginx", "test_mode": "Nginx", "conf_path": "", "test_path": "t"}
    args = write_directory(options, steps, "$key $value;", **modes)
    Path("c/t").mkdir()
    for name, body in (("a", "gzip off;"), ("b", "")):
        Path(f"c/t/{name}.t").write_text(f"%%TEST_GLOBALS%%\nhttp {{\n{body}\n}}\nEOF\n")
    (trial,) = misconf(*args).trials
    assert trial["passed"]
    assert trial["stdout"].count("gzip confuuuuuuuuuuz;") == 2


def test_a_failed_self_check_shows_its_step():
    args = write_directory(
        [option("level", "3")], [("true", oracle("")), ("echo no", oracle("yes"))]
    )
    write_conf()
    assert 'step 2 did not print "yes"\n    its output:\n    no' in refused(
        "misconf", "-o", "out", *args
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"conf_parse_mode": "Elektra"}, "setting.json: conf_parse_mode: Elektra is not supported"),
        ({"misconf_mode": "Fuzz"}, "setting.json: misconf_mode"),
        ({"conf_path": ""}, "setting.json: conf_path"),
        ({"format_": "$key"}, "option_list.json: format"),
        ({"options": [option("a", "1", "NUM[")]}, "option_list.json: optionList.1 (a)"),
        ({"options": [{"key": "a", "constraint": "STR"}]}, "option_list.json: optionList.1.value"),
        (
            {"steps": [("true", oracle("", log2purge=["("]))]},
            "test_oracles.json: entry 1.log2purge[0]",
        ),
        ({"steps": [("true", oracle("", timeout="soon"))]}, "test_oracles.json: entry 1.timeout"),
    ],
)
def test_bad_input_names_its_file_and_entry(change, message):
    usual = {"options": [option("a", "1")], "steps": [("true", oracle(""))]}
    assert message in refused("misconf", "-o", "out", *write_directory(**usual | change))
    assert not Path("out").exists()
