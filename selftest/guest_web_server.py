"""usage: guest_web_server.py FOLDER

Serves one HTTP connection on standard input, as QEMU's `guestfwd` starts it. Nothing listens.
Beside a file NAME, NAME.status holds an error to answer with, and NAME.delay seconds to wait first.
"""

import select
import socket
import sys
from http.server import SimpleHTTPRequestHandler
from pathlib import Path


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        path = self.translate_path(self.path)
        delay, status = Path(f"{path}.delay"), Path(f"{path}.status")
        if delay.exists() and select.select([self.connection], [], [], int(delay.read_text()))[0]:
            return  # the guest has hung up
        if status.exists():
            self.send_error(int(status.read_text()))
        else:
            super().do_GET()

    def log_message(self, *_):
        """Standard error is the connection too."""


if __name__ == "__main__":
    Handler(socket.socket(fileno=sys.stdin.fileno()), ("guest", 0), None, directory=sys.argv[1])
