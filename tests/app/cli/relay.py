"""A TCP relay to a service, by which one client can lose it while the others keep it."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

import httpx


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, service_url):
        super().__init__(("127.0.0.1", 0), None)
        self.url, self.is_cut = f"http://127.0.0.1:{self.server_address[1]}", False
        self._service = "127.0.0.1", httpx.URL(service_url).port
        self.cut_at = None
        """The start of a request that reaches the service, but whose reply is lost in the cut."""
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _):
        with suppress(OSError), socket.create_connection(self._service) as service:
            doomed = False
            while not self.is_cut:
                source = select.select([client, service], [], [])[0][0]
                if not (block := source.recv(2**16)):
                    return
                if doomed and source is service:
                    self.is_cut, self.cut_at = True, None
                    return
                doomed |= bool(self.cut_at and block.startswith(self.cut_at))
                (service if source is client else client).sendall(block)
