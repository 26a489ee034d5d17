"""The signals that ask a process to end."""

import signal

# Ctrl-Z and Ctrl-\ reach the whole launch. Left as they are, they would take the watchdog along
# with the generator, and leave the arm with its last velocity.
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)


def catch_endings() -> list[int]:
    """A list that gets each such signal, in place of its usual effect."""
    told: list[int] = []
    for number in _ENDINGS:
        signal.signal(number, lambda number, _: told.append(number))
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # a log line must not suspend a background job
    return told
