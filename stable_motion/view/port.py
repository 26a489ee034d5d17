"""The page's address. It needs no other package, so that it can be tried before anything starts."""

import os
import socket

from stable_motion.errors import StableMotionError

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise StableMotionError(
            f"The page cannot be served on {HOST}:{port}: {os.strerror(error.errno or 0)}. "
            "Give another, such as port:=8081, or port:=0 for any that is free."
        ) from None
