"""Generators, inference, syntaxes and bad input, all through --list."""

import json
import re
from pathlib import Path

import pytest
from harness import ROOT, refused, sysfault, validate
from helpers.misconf import listed, write_options


def values(generator, type_, value):
    Path("c.conf").write_text("other = 1\n")
    options = write_options({"key": "k", "type": type_, "value": value})
    rows = listed("--config", "c.conf", "--generator", generator, *options)
    return {name: text.removeprefix("k = ") for _, name, text in rows}


def options_of(name, text, *args):
    Path(name).write_bytes(text.encode())
    return [row[0] for row in listed("--config", name, "--generator", "Fuzzing", *args)]


def test_conftest_keeps_the_unit_and_its_blank():
    assert values("ConfTest", "NUM[INT,1,600,seconds]", "30 seconds") == {
        "num_float": "30.5 seconds",
        "num_type_min": "-2147483658 seconds",
        "num_type_max": "2147483657 seconds",
        "num_min": "-9 seconds",
        "num_max": "610 seconds",
        "num_string": "NotNum",
        "num_unit": "30 wrongunit",
    }


def test_a_fraction_goes_inside_the_quotes():
    assert values("ConfTest", "PERMISSION", "'0777'")["permission_float"] == "'0777.5'"


def test_bounds_go_beyond_64_bits():
    mutants = values("ConfTest", "NUM[ULONGLONG,0,18446744073709551615,],", "1")
    assert mutants["num_max"] == mutants["num_type_max"] == "18446744073709551625"


@pytest.mark.parametrize(
    ("type_", "value", "names"),
    [
        ("STR", "a", ""),
        ("NUM[DOUBLE,0.5,1,]", "0.9", "num_min num_max num_string"),
        ("UNIT[1,,mb]", "1mb", "num_float num_type_min num_type_max num_min num_string num_unit"),
        ("PORT", "80", "port_float port_occupied port_min port_max port_string"),
        ("IP", "1.2.3.4", "ip_string ip_overlimits ip_misspoint"),
        ("PATH[A,N,D]", "/a", "path_nonexistent path_random path_file"),
        ("PATH[,Y,F]", "/a", "path_dir"),
        ("PATH", "/a", "path_nonexistent path_random"),
        ("URL", "localhost", ""),
        ("bool|ENUM", "on a", "option_0_bool_misconf option_1_enum_misconf"),
    ],
)
def test_conftest_by_type(type_, value, names):
    assert list(values("ConfTest", type_, value)) == names.split()


def test_conferr_has_the_mistakes_of_key_and_delimiter():
    assert values("ConfErr", "BOOL", "on") == {
        "mispellingValue": "cfzn",
        "delete_value": "",
        "change_case_value": "ON",
        "omission": " = on",
        "mispelling_parameter": "l = on",
        "change_case_parameter": "K = on",
        "wrong_delimiter": "k : on",
        "delete_delimiter": "kon",
    }


def test_the_other_generators():
    assert values("CaseAlt", "NUM[INT,,,k]", "1.5k") == {"num_changecase": "!%K"}
    assert values("ConfDiagDetector", "BOOL", "yes") == {
        "mispellingValue": "cfzes",
        "delete_value": "",
        "change_case_value": "YES",
        "bool_othertype": "1024",
    }
    assert re.fullmatch("[0-9a-f]{32}", values("Fuzzing", "STR", "a")["randomstring"])
    assert list(values("Boundary", "NUM[INT,,,k]", "'2k'").values()) == [
        "'0k'",
        "'1k'",
        "'99999k'",
        "'2000000000k'",
    ]
    near = values("NearMiss", "NUM[INT,,,s]", "5s")
    assert set(near.values()) == {"ts", "5", "5h", "5k"}
    assert "env_port_in_use" in values("Environment", "PORT", "80")


def test_seeds_repeat_and_no_mutant_is_the_original():
    first, again, other = (listed("--target", "redis", "--seed", seed) for seed in (1, 1, 2))
    assert first == again != other
    assert {row for row in first if row[0] == "hz"} == set(
        listed("--target", "redis", "--seed", 1, "--option", "HZ")
    )
    assert not {"hz 100", "databases 16", "port 6379"} & {row[2] for row in first}


def test_types_are_inferred():
    Path("c.conf").write_text("port 80\nlog_dir /a\nfast yes\nsize 10 MB\nlisten 1.2.3.4:80\n")
    rows = {row[2] for row in listed("--config", "c.conf", "--generator", "ConfTest")}
    assert rows >= {
        "port 65536",
        "log_dir /non/existent",
        "fast confuuuuuuuuuuz",
        "size 10 wrongunit",
        "listen 1.2.3.4:-1",
    }


def test_defaults_in_comments_are_options_and_prose_is_not():
    text = (
        "# Set the number of threads.\n# port is 80 by default\n# see also\n"
        "# max-clients 100\n#verbose\n# timeout 0\nname x\n# name y\n"
    )
    assert options_of("a.conf", text) == ["max-clients", "timeout", "name"]
    legend = "#   kB = kilobytes\n# Note: it is so\n# size = big\n#mode = ''\n"
    assert options_of("b.conf", legend) == ["size", "mode"]
    assert options_of("c.conf", "#Default: x\n" * 9 + "acl a src ::1\n") == ["acl"] * 3
    xml = "<configuration><!-- <property><name>a</name><value>1</value></property> -->"
    assert options_of("a.xml", xml + "</configuration>") == ["a"]
    nginx = "http {\n # gzip on;\n #server {\n # listen 80;\n #}\n types { a b; }\n}\n"
    assert options_of("n.conf", nginx) == ["gzip"]


def test_a_file_from_windows_gives_the_same_mutants():
    text = "[a]\nx = 1\n;y = on\n\nz = 'a b' ; c\n"
    Path("a.ini").write_text(text)
    Path("b.ini").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert listed("--config", "a.ini") == listed("--config", "b.ini") != []


@pytest.mark.parametrize(
    ("name", "text", "included", "content"),
    [
        ("a.conf", "a 1\ninclude d/*.conf\ninclude a.conf\n", "b.conf", "b 2\n"),
        ("a.conf", "a = 1\ninclude_dir 'd'\n", "b.conf", "b = 2\n"),
        ("a.cnf", "[s]\na=1\n!includedir d\n", "b.cnf", "[s]\nb=2\n"),
        ("a.conf", "a 1;\nhttp { include d/b; }\n", "b", "b 2;\n"),
        ("httpd.conf", "a 1\nIncludeOptional none/*\nInclude d/\n", "b", "b 2\n"),
    ],
)
def test_includes_are_followed(name, text, included, content):
    Path("d").mkdir()
    Path("d", included).write_text(content)
    assert options_of(name, text) == ["a", "b"]


def test_a_lens_finds_options():
    assert options_of("hosts", "# c\n10.0.0.1 db\n", "--lens", "Hosts") == [
        "1/ipaddr",
        "1/canonical",
    ]
    assert "no lens Nope.lns" in refused("misconf", "--list", "--config", "hosts", "--lens", "Nope")


def test_an_option_with_no_place_is_named():
    Path("n.conf").write_text("events { }\n")
    options = write_options({"key": "gzip", "value": "on", "section": "http"})
    result = sysfault("misconf", "--list", "--config", "n.conf", *options)
    assert 'gzip is left out: the configuration has no section "http"' in result.stderr


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"key": "k", "type": "BOLL"}, "did you mean"),
        ({"key": "k", "type": "NUM[INT,1"}, "] is missing"),
        ({"key": "k", "type": "NUM[INT,a,,]"}, "not a number"),
        ({"key": "k", "type": "NUM[INT,9,1,]"}, "above the maximum"),
        ({"key": "k", "type": "PATH[A,Q,F]"}, "none of the letters"),
        ({"key": "k", "type": "STR|STR", "value": "a"}, "2 parts"),
        ({"key": ""}, "empty"),
        ({"key": "k "}, "blank"),
        ({"kee": "k"}, "unknown key"),
    ],
)
def test_a_broken_list_names_its_file_and_entry(option, message):
    Path("c.conf").write_text("k 1\n")
    said = refused("misconf", "--list", "--config", "c.conf", *write_options("k", option))
    assert "options.json: options[1]" in said
    assert message in said


@pytest.mark.parametrize(
    ("text", "given", "rival"),
    [
        ("a = 1\nurl = http://x\n", ":", " = "),
        ("a=1\nurl=http://x\n", ":", "="),
        ("a = 1\nb = 2\ninclude more\n", " ", " = "),
        ("[s]\r\na: 1\r\n", "=", ": "),
        ("a 1\nenv X=1\n", "=", " "),
        ("a 1\n# b = 2\n", "=", " "),
        ("a = 1\n", "=", None),
        ("a\t1\nb 2\n", "\t", None),
        ("a : 1\n", ":", None),
        ("a := 1\n", " := ", None),
        ("log level = 1\nlog file = f\ngroup = g\n", "=", None),
        ("[s]\nquick\n", "=", None),
    ],
)
def test_a_delimiter_that_does_not_fit_the_file_gets_a_warning(text, given, rival):
    Path("c.conf").write_bytes(text.encode())
    result = sysfault("misconf", "--list", "--config", "c.conf", "--delimiter", given)
    assert result.returncode == 0, result.stderr
    assert re.findall('c.conf has "(.*)" between', result.stderr) == ([rival] if rival else [])


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--target redis", "-o, or --list"),
        ("--list --target redis --generator ConfTst", "ConfTest"),
        ("--list --target redis --option hx", 'no option "hx"'),
        ("--list --target redis --mutant num_mx", "num_max"),
        ("--list --target redis --syntax yaml", "no syntax"),
        ("--list --target memcached", "--config"),
        ("--list --config none.conf", "none.conf"),
        ("--list --config bad.xml", "bad.xml: line 2: not valid XML"),
        ("--list --config old.conf", "carriage return"),
        ("--list --config wide.conf", "UTF-16"),
    ],
)
def test_refusals(args, message):
    Path("bad.xml").write_text("<configuration>\n<property></configuration>")
    Path("old.conf").write_bytes(b"a 1\rb 2\r")
    Path("wide.conf").write_text("a 1\n", encoding="utf-16")
    assert message in refused("misconf", *args.split())


@pytest.mark.parametrize(
    "name", "redis nginx httpd mariadb postgresql squid vsftpd hdfs alluxio".split()
)
def test_each_option_of_a_ready_target_has_mutants(name):
    target = json.loads((ROOT / f"targets/{name}.json").read_text())
    validate(target, "target")
    keys = {option["key"] for option in target["config"]["options"]}
    assert {row[0] for row in listed("--target", name)} == keys
    assert len(keys) >= (10 if name in ("hdfs", "alluxio") else 50)
