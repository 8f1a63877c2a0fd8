"""A loopback TCP proxy between a browser and the app, which can delay, drop and disconnect."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Proxy:
    def __init__(self, listener: socket.socket, port: int) -> None:
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        self.delay = 0.0  # seconds, for each message on the websocket
        self.is_silent = False  # the websocket's messages are lost, and neither side is told
        self._is_disconnected = False
        self._sockets = []
        threading.Thread(target=self._accept_connections, args=(listener, port), daemon=True).start()

    def disconnect(self) -> None:
        self._is_disconnected = True
        while self._sockets:
            with suppress(OSError), self._sockets.pop() as connection:
                connection.shutdown(socket.SHUT_RDWR)

    def reconnect(self) -> None:
        self._is_disconnected = False
        self.is_silent = False

    def _accept_connections(self, listener: socket.socket, port: int) -> None:
        with suppress(OSError):
            while True:
                client = listener.accept()[0]
                upstream = socket.socket()
                self._sockets += [client, upstream]
                if self._is_disconnected or upstream.connect_ex(("127.0.0.1", port)):
                    client.shutdown(socket.SHUT_RDWR)
                    continue
                is_websocket = threading.Event()
                for sockets in ((client, upstream), (upstream, client)):
                    threading.Thread(
                        target=self._forward_data, args=(*sockets, is_websocket), daemon=True
                    ).start()

    def _forward_data(
        self, source: socket.socket, target: socket.socket, is_websocket: threading.Event
    ) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 20):
                if is_websocket.is_set():
                    time.sleep(self.delay)
                    if self.is_silent:
                        continue
                elif data.startswith(b"HTTP/1.1 101"):
                    is_websocket.set()
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


@contextmanager
def run_proxy(port: int) -> Iterator[Proxy]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        proxy = Proxy(listener, port)
        yield proxy
        proxy.disconnect()
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)  # which wakes the thread that waits on it
