"""An upstream that is slow and fails in every way, and that counts what it is sent."""

import heapq
import itertools
import random
import selectors
import socket
import struct
import threading
import time
from collections import deque

# How likely each answer is, in turns of ten seconds: a reply, a 500, a reset, a cut body, no answer at all.
MOODS = [
    (70, 15, 5, 5, 5),
    (98, 1, 1, 0, 0),
    (30, 30, 20, 10, 10),
    (80, 5, 5, 5, 5),
    (0, 50, 50, 0, 0),
    (90, 5, 5, 0, 0),
]
ANSWERS = ["reply", "error", "reset", "cut", "hang"]
SO_TIMESTAMP = 29  # Linux's; the socket module lacks it


class SickUpstream(threading.Thread):
    def __init__(self, body: bytes, seed: int) -> None:
        super().__init__(daemon=True)
        self.body, self.random, self.order = body, random.Random(seed), itertools.count()
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.listener.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.selector = selectors.DefaultSelector()
        self.selector.register(self.listener, selectors.EVENT_READ)
        self.due: list[tuple[float, int, socket.socket, str]] = []
        self.open: set[socket.socket] = set()
        self.arrivals: list[float] = []
        self.most_open = 0

    def run(self) -> None:
        while True:
            for key, _ in self.selector.select(0.005):
                if key.fileobj is self.listener:
                    self.selector.register(self.listener.accept()[0], selectors.EVENT_READ)
                elif isinstance(key.fileobj, socket.socket):
                    self.receive(key.fileobj)
            while self.due and self.due[0][0] <= time.monotonic():
                self.answer(*heapq.heappop(self.due)[2:])

    def receive(self, client: socket.socket) -> None:
        try:
            request, stamps, _, _ = client.recvmsg(65536, 64)
        except OSError:
            request = b""
        if not request:
            return self.close(client)
        # The kernel's time of arrival, since this thread may be late.
        seconds, micros = struct.unpack("ll", stamps[0][2]) if stamps else (time.time(), 0)
        self.arrivals.append(seconds + micros / 1e6)
        self.open.add(client)
        if len(self.open) > self.most_open:
            self.most_open = max(self.most_open, sum(map(is_waiting, self.open)))
        answer = self.random.choices(ANSWERS, MOODS[int(time.monotonic() / 10) % len(MOODS)])[0]
        if answer != "hang":
            delay = self.random.expovariate(1 / 0.1)
            heapq.heappush(self.due, (time.monotonic() + delay, next(self.order), client, answer))

    def answer(self, client: socket.socket, answer: str) -> None:
        if client not in self.open:
            return
        self.open.remove(client)
        status = b"500 Oops" if answer == "error" else b"200 OK"
        head = b"HTTP/1.1 %b\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % (status, len(self.body))
        try:
            if answer == "reset":
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            else:
                client.sendall(head + self.body[: 100 if answer == "cut" else None])
        except OSError:
            answer = "reset"
        if answer in ("reset", "cut"):
            self.close(client)

    def close(self, client: socket.socket) -> None:
        self.open.discard(client)
        self.selector.unregister(client)
        client.close()

    def most_in_a_second(self) -> int:
        window: deque[float] = deque()
        most = 0
        for arrival in sorted(self.arrivals):
            window.append(arrival)
            while arrival - window[0] >= 1:
                window.popleft()
            most = max(most, len(window))
        return most


def is_waiting(client: socket.socket) -> bool:
    """False if the other side has given up, and that has only not been read yet."""
    try:
        return bool(client.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
    except BlockingIOError:
        return True
    except OSError:
        return False
