"""An order service on PostgreSQL. Its defect: it acknowledges an order whose commit failed."""

import json
import logging
import os
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import psycopg2


class Database:
    """Keeps one connection, and makes another when that is lost."""

    connection = None

    @contextmanager
    def transaction(self):
        if not self.connection or self.connection.closed:
            self.connection = psycopg2.connect(os.environ["DATABASE_URL"])
        try:
            yield self.connection.cursor()
        except psycopg2.Error:
            self.connection.close()
            raise
        try:
            self.connection.commit()
        except psycopg2.Error as error:
            logging.warning("dropping a broken connection: %s", error)
            self.connection.close()


database = Database()


def add_order(item):
    with database.transaction() as cursor:
        cursor.execute("INSERT INTO orders (item) VALUES (%s) RETURNING id", [item])
        return 201, {"id": cursor.fetchone()[0]}


def find_order(number):
    with database.transaction() as cursor:
        cursor.execute("SELECT item FROM orders WHERE id = %s", [number])
        row = cursor.fetchone()
    return (200, {"item": row[0]}) if row else (404, {"error": "no such order"})


class Handler(BaseHTTPRequestHandler):
    def answer(self, work):
        try:
            status, reply = work()
        except psycopg2.Error as error:
            logging.error("the database failed: %s", error)
            status, reply = 503, {"error": "try again later"}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        number = self.path.removeprefix("/orders/")
        self.answer(lambda: (200, {}) if self.path == "/health" else find_order(int(number)))

    def do_POST(self):
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(lambda: add_order(order["item"]))


HTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
