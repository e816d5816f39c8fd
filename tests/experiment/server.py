"""A server whose routes each need one thing from the machine."""

import os
import socket
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def work(self):
        os.chdir(".")

    def sticky(self):
        """Keeps failing for as many seconds as it is told, once a call has failed."""
        if time.monotonic() < self.server.broken_until:
            raise OSError("still broken")
        try:
            os.chdir(".")
        except OSError:
            self.server.broken_until = time.monotonic() + float(self.argument)
            raise

    def stuck(self):
        try:
            os.chdir(".")
        except OSError:
            time.sleep(1000)

    def sleep(self):
        time.sleep(float(self.argument))

    def third(self):
        self.server.count += 1
        if self.server.count % 3 == 0:
            raise OSError("every third")

    def peer(self):
        with socket.create_connection(("127.0.0.1", int(self.argument)), timeout=30) as peer:
            peer.sendall(b"GET /idle HTTP/1.0\r\n\r\n")
            peer.recv(1)

    def idle(self):
        pass

    def answer(self):
        name, _, self.argument = self.path[1:].partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, text = 200, f"{self.command} {self.headers['X-Token']} {body}"
        try:
            getattr(self, name)()
        except OSError as error:
            status, text = 503, str(error)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


ThreadingHTTPServer.request_queue_size = 256
with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler) as server:
    server.broken_until = server.count = 0
    server.serve_forever()
