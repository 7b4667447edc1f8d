"""Errors that a user can act on. Anything else that escapes is a bug."""


class VeilflowError(ValueError):
    """The base of every error whose message is written for the user."""


class InputError(VeilflowError):
    """Data that cannot be read or used, with its file and line where they are known."""

    def __init__(self, cause: str, *, file: str | None = None, line: int | None = None) -> None:
        self.cause, self.file, self.line = cause, file, line
        place = ", ".join(filter(None, (file, f"line {line}" if line else None)))
        super().__init__(f"{place}: {cause}" if place else cause)

    def in_file(self, file: str) -> "InputError":
        """The same error, naming this file if it names none."""
        InputError.__init__(self, self.cause, file=self.file or file, line=self.line)
        return self


class ParameterError(VeilflowError):
    """A setting outside its range."""


class LimitError(VeilflowError):
    """A job past a stated limit."""
