"""Errors that nobody planned for. The user gets a plain message, and the terminal gets the place.

An error's own message may quote a line of an uploaded log, so it is never written.
"""

import errno
import logging
import sys
import threading
import traceback
import warnings

from flask import Flask, Response
from werkzeug.exceptions import HTTPException

from veilflow.core.errors import VeilflowError

UNEXPECTED = (
    "Something went wrong in Veilflow. Your data is still here: try other settings. "
    "The server's terminal shows where it happened."
)
_log = logging.getLogger("veilflow")


def explained(error: BaseException) -> VeilflowError:
    """The error as it may be shown. An unexpected one is recorded."""
    if isinstance(error, VeilflowError):
        return error
    record(error)
    if isinstance(error, MemoryError):
        return VeilflowError("The server has too little memory for this. Ask for less.")
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return VeilflowError("The server's temporary folder is full.")
    return VeilflowError(UNEXPECTED)


def record(error: BaseException | None) -> None:
    frames = "".join(traceback.format_tb(error.__traceback__)) if error else ""
    _log.error("Unexpected %s (its message is withheld), at:\n%s", type(error).__name__, frames)


def catch(server: Flask) -> None:
    @server.errorhandler(Exception)
    def failed(error: Exception) -> HTTPException | Response:
        if isinstance(error, HTTPException):
            return error
        return Response(str(explained(error)), 500, mimetype="text/plain")


def withhold_messages() -> None:
    """Do the same for what Python itself prints: warnings, and errors in threads and libraries."""

    def warn(message: object, category: type[Warning], file: str, line: int, *_: object) -> None:
        _log.warning("%s at %s, line %d", category.__name__, file, line)

    warnings.showwarning = warn  # type: ignore[assignment]
    threading.excepthook = lambda raised: record(raised.exc_value)
    sys.unraisablehook = lambda raised: record(raised.exc_value)
