PRAGMA application_id = 1397115988;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE jobs(id INTEGER PRIMARY KEY, size INTEGER NOT NULL, finished INTEGER NOT NULL DEFAULT 0, left_out TEXT, trials JSON NOT NULL);
INSERT INTO "jobs" VALUES(1,1,0,NULL,'[ { "rules": [ { "rule": "inject=write:error=ENOSPC:when=1:scope=all:site=07538eb438ca/37276310AA2A6A8A2A4A4A206A14A20" } ], "workload": 0, "site": 19, "syscall": "write", "fd": "file", "path": "/stdout", "last": 1 } ]');
INSERT INTO "jobs" VALUES(2,1,1,NULL,'[ { "rules": [ { "rule": "inject=write:error=ENOSPC:when=1+:scope=all:site=07538eb438ca/37276310AA2A6A8A2A4A4A206A14A20" } ], "workload": 0, "site": 19, "syscall": "write", "fd": "file", "path": "/stdout", "last": 0 } ]');
INSERT INTO "jobs" VALUES(3,1,0,NULL,'[ { "rules": [ { "rule": "inject=openat:error=EIO:when=1:scope=all:site=edf77a4c75b5/23be2d5cAA11A4A206A14A20" } ], "workload": 0, "site": 13, "syscall": "openat", "path": "/tmp/sysfault-compat/in", "last": 1 } ]');
INSERT INTO "jobs" VALUES(4,1,1,NULL,'[ { "rules": [ { "rule": "inject=openat:error=EIO:when=1+:scope=all:site=c83337547c1d/8279dbe2AA11A8A206A14A20" } ], "workload": 0, "site": 15, "syscall": "openat", "path": "/tmp/sysfault-compat/copy", "last": 0 } ]');
CREATE TABLE settings(key TEXT PRIMARY KEY, value JSON NOT NULL);
INSERT INTO "settings" VALUES('campaign','{ "name": "flawed", "command": "./flawed crash", "target": { "format": "sysfault-target", "version": 1, "start": [ "./flawed", "crash" ], "folder": "/tmp/sysfault-compat", "writable": [ ], "ignore": [ ] }, "program": 12457361310024931563, "--engine": "auto", "--plan": "sites", "--faults": 17578478819614264052, "--sample": 4, "--seed": 1, "--include loader": false, "--include clients": false, "--timeout": 0, "--max-memory": 2147483648, "--max-processes": 1000, "--max-output": 67108864, "--max-disk": 1073741824 }');
INSERT INTO "settings" VALUES('origin','{ "date": "2026-12-27", "sysfault": "0.1.0", "kernel": "7.3.0-fc-v793", "architecture": "x86_64" }');
INSERT INTO "settings" VALUES('needs','{ "calls": "openat,write,", "most_rules": 1, "profile_ns": 18895722 }');
INSERT INTO "settings" VALUES('plan','["15577062389968674220","{ \"name\": \"flawed\", \"command\": \"./flawed crash\", \"target\": { \"format\": \"sysfault-target\", \"version\": 1, \"start\": [ \"./flawed\", \"crash\" ], \"folder\": \"/tmp/sysfault-compat\", \"writable\": [ ], \"ignore\": [ ] }, \"program\": 12457361310024931563, \"--engine\": \"auto\", \"--plan\": \"sites\", \"--faults\": 17578478819614264052, \"--sample\": 4, \"--seed\": 1, \"--include loader\": false, \"--include clients\": false, \"--timeout\": 0, \"--max-memory\": 2147483648, \"--max-processes\": 1000, \"--max-output\": 67108864, \"--max-disk\": 1073741824 }"]');
INSERT INTO "settings" VALUES('shard','{ "index": 2, "count": 2 }');
CREATE TABLE sites(id INTEGER PRIMARY KEY, omitted TEXT, site JSON NOT NULL);
.read sites.sites.sql
CREATE TABLE trials(id INTEGER PRIMARY KEY, name TEXT, site INTEGER, verdict TEXT NOT NULL, defect TEXT, place TEXT, object TEXT, rank INTEGER NOT NULL, confirmed INTEGER NOT NULL, spec JSON NOT NULL, record JSON NOT NULL, stdout TEXT NOT NULL, stderr TEXT NOT NULL);
INSERT INTO "trials" VALUES(2,NULL,19,'error_exit',NULL,NULL,NULL,0,0,'{ "rules": [ { "rule": "inject=write:error=ENOSPC:when=1+:scope=all:site=07538eb438ca/37276310AA2A6A8A2A4A4A206A14A20" } ], "workload": 0, "site": 19, "syscall": "write", "fd": "file", "path": "/stdout", "last": 0 }','{ "id": 2, "verdict": "error_exit", "fired": 1, "syscall": "write", "rule": "inject=write:error=ENOSPC:when=1+:scope=all:site=07538eb438ca/37276310AA2A6A8A2A4A4A206A14A20", "path": "standard output", "fd": "file", "realism": "common", "engine": "ptrace", "effect": "ends with a failure (exit status 1)", "said": "stdout: No space left on device", "status": 1, "duration": 0.0144, "deaths": [ { "process": "flawed", "role": "main", "status": 1, "replaced": false } ] }','','stdout: No space left on device
');
INSERT INTO "trials" VALUES(4,NULL,15,'error_exit',NULL,NULL,NULL,0,0,'{ "rules": [ { "rule": "inject=openat:error=EIO:when=1+:scope=all:site=c83337547c1d/8279dbe2AA11A8A206A14A20" } ], "workload": 0, "site": 15, "syscall": "openat", "path": "/tmp/sysfault-compat/copy", "last": 0 }','{ "id": 4, "verdict": "error_exit", "fired": 1, "syscall": "openat", "rule": "inject=openat:error=EIO:when=1+:scope=all:site=c83337547c1d/8279dbe2AA11A8A206A14A20", "path": "copy", "realism": "rare", "engine": "ptrace", "effect": "ends with a failure (exit status 1)", "said": "copy: Input/output error", "status": 1, "duration": 0.0052, "deaths": [ { "process": "flawed", "role": "main", "status": 1, "replaced": false } ] }','','copy: Input/output error
');
CREATE INDEX trials_by_defect ON trials(defect) WHERE defect IS NOT NULL;
CREATE INDEX trials_by_place ON trials(place) WHERE place IS NOT NULL;
CREATE INDEX trials_by_object ON trials(object) WHERE object IS NOT NULL;
COMMIT;
