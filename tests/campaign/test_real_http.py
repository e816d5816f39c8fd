"""Steps with captured values, and --http, on real servers."""

import json
import sys
from pathlib import Path

import pytest
from harness import sysfault
from helpers.campaign import campaign, only, read_trials, write_errorload
from helpers.http_target import PAGE

pytestmark = pytest.mark.full

NOTES = """\
import sqlite3
import flask

app = flask.Flask("notes")
sqlite3.connect("notes.db").execute("CREATE TABLE IF NOT EXISTS notes (text)")

@app.post("/notes")
def add():
    try:
        with sqlite3.connect("notes.db") as db:
            db.execute("INSERT INTO notes VALUES (?)", [flask.request.json["text"]])
    except sqlite3.Error:
        app.logger.warning("not saved")
    return "", 204

@app.get("/notes")
def show():
    return sqlite3.connect("notes.db").execute("SELECT text FROM notes").fetchall()

app.run("127.0.0.1", 0)
"""


def test_the_server_of_the_python_library_has_no_false_alarm():
    Path("page").write_text(PAGE)
    server = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "0"]
    done = campaign(*only("openat", "EIO"), "-Ppage", "--http=/page", "--", *server, timeout=300)
    assert "handled" in done.verdicts
    assert not done.findings


def test_the_first_trials_on_flask_find_a_swallowed_database_error():
    Path("notes.py").write_text(NOTES)
    requests = ["--http", 'POST /notes {"text": "milk"}', "--http", "/notes"]
    options = ["-o", "out", "--budget=45s", *requests, "--", "/usr/bin/python3", "notes.py"]
    assert sysfault("campaign", *options, timeout=600).returncode == 1
    wrong = [trial for trial in read_trials()[:10] if trial["verdict"] == "silent_corruption"]
    assert any(trial["location"]["function"] == "add" for trial in wrong)


@pytest.mark.parametrize(("asks_for", "loses"), [("{captured:job}", False), ("{i}", True)])
def test_a_job_of_beanstalkd_is_found_by_the_id_that_it_was_given(asks_for, loses):
    """A put whose connection fails takes no id, so later ids lag behind the iterations."""
    put = {
        "name": "puts",
        "repeat": 4,
        "connection": "fresh",
        "send": "put 0 0 60 4\r\njob{i}\r\n",
        "expect": "INSERTED (?<job>\\d+)\r\n",
    }
    target = {
        "format": "sysfault-target",
        "version": 1,
        "start": ["beanstalkd", "-l", "127.0.0.1", "-b", ".", "-f0", "-s", "4096"],
        "port": 11300,
        "grace": "200ms",
        "ready": {"send": "list-tubes\r\n", "expect": "OK ", "connection": "fresh"},
        "workload": [put],
        "after_restart": {
            "of": "puts",
            "send": f"peek {asks_for}\r\n",
            "expect": f"FOUND {asks_for} 4\r\njob{{i}}\r\n",
        },
    }
    Path("queue.json").write_text(json.dumps(target))
    load = write_errorload(rules=["inject=read:error=ECONNRESET:fd=socket:when=3"])
    (trial,) = campaign(*load, "--target", "queue.json").trials
    assert trial["requests"]["reset"] == 1
    assert (trial["effect"] == "loses acknowledged data") == loses
