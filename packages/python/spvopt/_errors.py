"""The exception and the warning."""

from __future__ import annotations

from typing import Literal

ErrorKind = Literal[
    "invalid-binary",
    "invalid-text",
    "invalid-option",
    "invalid-module",
    "pass-failed",
    "link-failed",
    "limit-exceeded",
    "miscompiled",
    "internal",
]
"""What sort of thing went wrong. A later release may add more."""


class SpvoptError(Exception):
    """A failure, with its place where it has one. `str` of it is what the program prints after `error: `."""

    kind: ErrorKind
    reason: str
    """The message without its place and its excerpt."""
    excerpt: str | None
    """The text or the instruction at fault."""
    line: int | None
    """The line of text at fault, from 1."""
    column: int | None
    """The column of text at fault, in characters from 1."""
    instruction: int | None
    """The position in the module of the instruction at fault, from 1."""

    # Unpickling passes the message alone and then restores the attributes, so the rest need defaults.
    def __init__(
        self,
        message: str,
        kind: ErrorKind = "internal",
        reason: str | None = None,
        excerpt: str | None = None,
        line: int | None = None,
        column: int | None = None,
        instruction: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.reason = message if reason is None else reason
        self.excerpt = excerpt
        self.line = line
        self.column = column
        self.instruction = instruction


class SpvoptWarning(UserWarning):
    """What the program prints after `warning: `."""


# Tracebacks and pickles then use the public names.
SpvoptError.__module__ = SpvoptWarning.__module__ = "spvopt"
