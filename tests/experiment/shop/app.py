"""A small shop with eight workers. Orders go to one Redis, and the catalogue comes from another."""

import os
import queue
import socket
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

TIMEOUT = float(os.environ["DB_TIMEOUT"]) if "DB_TIMEOUT" in os.environ else None


class Redis:
    """A pool of connections to one server."""

    def __init__(self, host):
        self.host, self.idle = host, queue.SimpleQueue()
        self.address = (socket.gethostbyname(host), 6379)

    def connection(self):
        try:
            return self.idle.get_nowait()
        except queue.Empty:
            return socket.create_connection(self.address, timeout=TIMEOUT)

    def ask(self, command):
        connection = self.connection()
        try:
            connection.sendall(f"{command}\r\n".encode())
            reply = connection.recv(4096)
            if not reply or reply.startswith(b"-"):
                raise ConnectionError(f"{self.host}: {reply.decode().strip() or 'closed'}")
        except OSError:
            connection.close()
            raise
        self.idle.put(connection)
        return reply


database, cache = Redis("db.shop.test"), Redis("cache.shop.test")


def place_order():
    return database.ask("INCR orders")


def read_catalogue():
    return cache.ask("GET catalogue")


def find_carrier():
    return socket.gethostbyname("carrier.shop.test").encode()


ROUTES = {
    "/health": lambda: b"ok",
    "/orders": place_order,
    "/catalogue": read_catalogue,
    "/shipping": find_carrier,
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            status, body = 200, ROUTES[self.path]()
        except OSError as error:
            status, body = 503, b"try again later"
            print(f"{self.path} failed: {error}", flush=True)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Server(HTTPServer):
    request_queue_size = 256
    workers = ThreadPoolExecutor(8)

    def process_request(self, request, address):
        def serve():
            with request:
                self.finish_request(request, address)

        self.workers.submit(serve)

    def server_bind(self):
        super(HTTPServer, self).server_bind()


Server(("", 8000), Handler).serve_forever()
