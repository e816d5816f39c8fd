"""A mock of an OpenAI-compatible endpoint, and a few manual pages."""

import gzip
import json
import os
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import sysfault

CHMOD = r""".\" a comment
.TH chmod 2
.SH NAME
chmod, fchmodat \- change a mode
.SH SYNOPSIS
.nf
.BI "int chmod(const char *" path );
.fi
.SH "RETURN VALUE"
On success, zero is returned.
.SH ERRORS
.TP
.BR EAGAIN " or " EWOULDBLOCK
It is \fIbusy\fP, which is not
.BR EBUSY .
.TP
.B ENOTSUP
.RB ( fchmodat ())
A flag is unknown.
.SH SEE ALSO
.BR chown (2)
"""
READ = """.SH NAME
read \\- read bytes
.SH SYNOPSIS
ssize_t read(int fd);
.SH RETURN VALUE
On success, the number of bytes, or zero at the end.
.SH ERRORS
.TP
.B EIO
The disk failed.
"""
READV = ".SH NAME\nreadv\n.SH ERRORS\nThe errors are as for\n.BR read (2).\n"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def prompt(self):
        return self.body["messages"][1]["content"]

    @property
    def call(self):
        return re.search(r"^System call: (\w+)$", self.prompt, re.MULTILINE)[1]

    @property
    def key(self):
        return self.body["response_format"]["json_schema"]["schema"]["required"][0]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, dict(self.headers), body, time.monotonic())
        self.server.requests.append(request)
        answer = self.server.answer(request)
        if answer is None:
            return
        status, headers, reply = answer
        data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    """`answer` gives (status, headers, body) for a request, or None to hang up."""

    key = "sk-secret/0123456789"
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.answer = self.good
        self.env = {name: value for name, value in os.environ.items() if "OPENAI" not in name}
        self.env |= {"OPENAI_API_KEY": self.key, "no_proxy": "127.0.0.1"}
        self.env["OPENAI_ENDPOINT"] = f"http://127.0.0.1:{self.server_port}/v1"

    @staticmethod
    def says(content, finish="stop", refusal=None):
        text = content if isinstance(content, str | None) else json.dumps(content)
        choice = {"finish_reason": finish, "message": {"content": text, "refusal": refusal}}
        usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
        return 200, {}, {"choices": [choice], "usage": usage}

    def good(self, request):
        values = {"error_codes": ["EIO", "ECHILD"], "test_values": [0, 2**64 - 1]}
        return self.says({request.key: values[request.key]})

    def first(self, *answers):
        """Gives these answers in turn, and good ones after them."""
        left = list(answers)
        self.answer = lambda request: left.pop(0) if left else self.good(request)

    def gen(self, *args, **options):
        return sysfault("gen", "-o", "out", "--man-dir", "man", *args, env=self.env, **options)


@pytest.fixture
def pages(tmp_path):
    directory = tmp_path / "man/man2"
    directory.mkdir(parents=True)
    (directory / "chmod.2.gz").write_bytes(gzip.compress(CHMOD.encode()))
    (directory / "fchmodat.2").write_text(".so man2/chmod.2\n")
    (directory / "fchmod.2.gz").symlink_to("chmod.2.gz")
    (directory / "read.2").write_text(READ)
    (directory / "readv.2").write_text(READV)


@pytest.fixture
def mock(pages):
    with Mock() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
