"""Saved traces and experiments' folders, written without running anything."""

import json
from pathlib import Path

SILENT = "condition=peer-silent:peer=:5432"
STILL_WAITING = "was still waiting after 9.8 s"


def python_stack(function, line):
    own = {"module": "/app/shop.py", "file": "/app/shop.py", "origin": "own", "language": "python"}
    return [
        {"module": "/lib/libc.so.6", "offset": 7, "function": "recv", "origin": "runtime"},
        own | {"offset": line * 2, "function": function, "line": line},
        own | {"offset": 4, "function": "do_GET", "line": 90},
    ]


def fault_line(number, time, stack, rule=SILENT, **keys):
    line = {"type": "fault", "time": time, "id": number, "syscall": "recvfrom", "rule": rule}
    return line | {"pid": 5, "tid": 5, "comm": "python3", "stack": stack} | keys


def aftermath_line(number, step, summary, **keys):
    line = {"type": "aftermath", "time": 1, "fault": number, "outcome": step, "steps": [step]}
    return line | {"summary": summary} | keys


def summary_line(fired, rule=SILENT, **keys):
    line = {"type": "summary", "time": 10, "version": 1, "engine": "ptrace", "fired": fired}
    return line | {"rules": [{"rule": rule, "fired": fired}]} | keys


def write_trace(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))


def waiting_trace():
    """The frequent stack has a time-out, and the rare one has none."""
    peer = {"address": "10.0.0.2:5432", "sampled": True}
    lines = []
    for number in (1, 2, 3):
        milliseconds = 200 + number % 3
        summary = f"gave up after {milliseconds} ms"
        lines.append(fault_line(number, number, python_stack("stock", 20), **peer))
        lines.append(aftermath_line(number, "gave_up", summary, gave_up_after_ms=milliseconds))
    lines.append(fault_line(4, 0.2, python_stack("load_orders", 41), **peer))
    lines.append(aftermath_line(4, "still_waiting", STILL_WAITING, still_waiting_ms=9800))
    return [*lines, summary_line(40)]


class Experiment:
    """Probes make five attempts a second. `failing` maps a probe to "failed" or "allowed"."""

    def __init__(self, folder="out", name="shop", probes=("orders", "health")):
        self.folder = Path(folder)
        self.result = {
            "format": "sysfault-experiment-result",
            "version": 1,
            "name": name,
            "command": "sysfault experiment -o out shop.yaml",
            "started": "2026-03-02T10:00:00Z",
            "host": "web1",
            "kernel": "6.1",
            "duration": 0,
            "passed": True,
            "aborted": False,
            "phases": [],
            "instances": [{"target": "app", "name": "container shop", "start": 0}],
            "probes": [
                {"name": probe, "description": f"GET /{probe}", "every": 0.2, "within": 0.5}
                | {"attempts": []}
                for probe in probes
            ],
        }

    def attempts(self, probe, seconds, outcome):
        start, count = self.result["duration"], seconds * 5
        for i in range(count):
            attempt = {"start": start + i / 5, "phase": len(self.result["phases"])}
            attempt["latency"] = 0.5 if outcome else 0.002 + i * 7 % 10 / 5000
            failure = {"outcome": outcome, "error": "no answer within 500ms"} if outcome else {}
            probe["attempts"].append(attempt | failure)
        if not outcome:
            latencies = {"p50": 0.003, "p95": 0.0036, "p99": 0.0038, "max": 0.0038}
            return {"ok": count, "failed": 0, "passed": True} | latencies
        if outcome == "allowed":
            return {"ok": 0, "failed": count, "allowed": count, "may_fail": True, "passed": True}
        return {"ok": 0, "failed": count, "passed": False, "reason": f"{count} attempts failed"}

    def phase(self, name, seconds=10, faults=(), failing=None, trace=None, **keys):
        start = self.result["duration"]
        probes = self.result["probes"]
        tallies = [self.attempts(p, seconds, (failing or {}).get(p["name"])) for p in probes]
        span = {"instance": "container shop", "start": start, "end": start + seconds}
        usual = {"kind": "condition", "target": "app", "fired": 40, "spans": [span]}
        faults = [usual | fault for fault in faults]
        pairs = zip(probes, tallies, strict=True)
        reasons = [f"{p['name']}: {t['reason']}" for p, t in pairs if not t["passed"]]
        reasons += [f"{fault['text']} never fired" for fault in faults if not fault["fired"]]
        phase = {"name": name, "state": "failed" if reasons else "passed", "reasons": reasons}
        phase |= {"for": seconds, "start": start, "end": start + seconds}
        phase |= {"faults": faults, "probes": tallies, "traces": []}
        if trace is not None:
            file = f"traces/{len(self.result['phases']) + 1}-app-1.jsonl"
            write_trace(self.folder / file, trace)
            phase["traces"] = [{"file": file, "target": "app", "instance": "shop", "start": start}]
        self.result["phases"].append(phase | keys)
        self.result["duration"] += seconds
        self.result["passed"] &= not reasons
        return self

    def abort(self, reason, *not_run):
        self.result["phases"][-1] |= {"state": "aborted", "for": 60}
        self.result["phases"] += [{"name": name, "state": "not_run", "for": 5} for name in not_run]
        self.result |= {"passed": False, "aborted": True, "abort_reason": reason}
        return self

    def save(self):
        self.folder.mkdir(exist_ok=True)
        (self.folder / "experiment.json").write_text(json.dumps(self.result))
        return self.folder


def game_day():
    down = [{"text": "peer-down:peer=:5432"}]
    silent = [{"text": "peer-silent:peer=:5432"}, {"text": "disk-full", "fired": 3}]
    at = {"instance": "container shop", "start": 36, "end": 36}
    kill = [{"kind": "kill", "text": "kill SIGKILL", "fired": 1, "spans": [at]}]
    day = Experiment().phase("before", 5)
    day.phase("database down", 10, down, {"orders": "allowed"}).phase("back", 5)
    failing = {"orders": "allowed", "health": "failed"}
    day.phase("database silent", 10, silent, failing, waiting_trace()).phase("back again", 5)
    day.phase("app killed", 3, kill, dict.fromkeys(failing, "allowed"))
    day.phase("after", 5, recover_within=3)
    day.result["instances"][0]["end"] = 36.1
    day.result["instances"].append({"target": "app", "name": "container shop", "start": 37.5})
    return day
