"""Asks a server again and again. Usage: asker.py STYLE PORT TIMEOUT PAUSE; 0 is no time-out."""

import asyncio
import os
import select
import socket
import struct
import sys
import threading
import time

STYLE, ADDRESS = sys.argv[1], ("127.0.0.1", int(sys.argv[2]))
TIMEOUT, PAUSE = float(sys.argv[3]) or None, float(sys.argv[4])


def connect():
    return socket.create_connection(ADDRESS, TIMEOUT)  # CONNECTS


def ask(connection):
    connection.sendall(b"?")  # SENDS
    connection.recv(1)  # RECEIVES


def pooled():
    while True:
        try:
            with connect() as connection:
                while True:
                    ask(connection)
                    time.sleep(PAUSE)
        except OSError as error:
            print(f"no database: {error}", file=sys.stderr)
            time.sleep(0.05)


def exits():
    connection = connect()
    while True:
        try:
            ask(connection)
        except OSError:
            time.sleep(0.5)
            os.abort()
        time.sleep(PAUSE)


def kernel_timeout():
    """Any stop of the thread would start this time-out anew."""
    connection = socket.create_connection(ADDRESS)
    limit = struct.pack("ll", int(TIMEOUT), int(TIMEOUT % 1 * 1e6))
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)
    while True:
        began = time.monotonic()
        try:
            ask(connection)
        except BlockingIOError:
            print(time.monotonic() - began, flush=True)
        time.sleep(PAUSE)


def short_polls():
    """Its polls time out, but it never gives up."""
    connection = connect()
    while True:
        connection.sendall(b"?")
        while not select.select([connection], [], [], 0.05)[0]:  # POLLS
            pass
        connection.recv(1)
        time.sleep(PAUSE)


def subscriber():
    connect().recv(1)  # SUBSCRIBES


def sender():
    """It expects no answer."""
    connection = connect()
    while True:
        connection.sendall(b"-")
        time.sleep(PAUSE)


def datagrams():
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as connection:
            connection.settimeout(TIMEOUT)
            connection.sendto(b"?", ADDRESS)
            try:
                connection.recv(1)  # LOOKS_UP
            except TimeoutError:
                time.sleep(PAUSE)
        time.sleep(PAUSE)


def threads():
    while True:
        thread = threading.Thread(target=ask_once)
        thread.start()
        thread.join()
        time.sleep(PAUSE)


def ask_once():
    try:
        with connect() as connection:
            ask(connection)
    except OSError:
        pass


async def ask_in_loop():
    while True:
        writer = None
        try:
            async with asyncio.timeout(TIMEOUT):
                reader, writer = await asyncio.open_connection(*ADDRESS)  # AWAITS_CONNECTION
            while True:
                writer.write(b"?")  # AWAITS_ANSWER
                async with asyncio.timeout(TIMEOUT):
                    await reader.readexactly(1)
                await asyncio.sleep(PAUSE)
        except (OSError, EOFError):
            if writer:
                writer.close()
            await asyncio.sleep(0.05)


def event_loop():
    asyncio.run(ask_in_loop())


def bystander():
    """Asks another server, which no fault concerns."""
    connection = socket.create_connection(("127.0.0.1", int(os.environ["OTHER_PORT"])))
    while True:
        connection.sendall(b"?")
        connection.recv(1)
        time.sleep(0.01)


def keep_busy():
    null = os.open(os.devnull, os.O_WRONLY)
    while True:
        os.write(null, b"-")


if "BUSY" in os.environ and os.fork() == 0:
    keep_busy()
if "OTHER_PORT" in os.environ:
    threading.Thread(target=bystander).start()
print("ready", flush=True)
globals()[STYLE]()
