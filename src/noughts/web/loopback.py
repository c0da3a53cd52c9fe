"""Our servers listen on this machine alone."""

import socket

from noughts.support.errors import NoughtsError

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError:
        raise NoughtsError(
            f"Port {port} is in use or barred. Choose another with --port."
        ) from None
