"""Optimizing, and specializing."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from . import _native
from ._arguments import Module, SpecValue, SpecValues, bytes_of, flags_of, pairs_of
from ._errors import SpvoptWarning


def optimize(
    module: Module,
    flags: Iterable[str] = ("-O",),
    *,
    target_env: str | None = None,
    specialize: SpecValues | None = None,
) -> bytes:
    """Optimizes a module as `spvopt FLAGS` does. `specialize` fixes some constants ahead of all the passes."""
    output, messages = _native.optimize(bytes_of(module), flags_of(flags, target_env), pairs_of(specialize))
    _warn(messages)
    return output


@dataclass(frozen=True)
class SpecConstant:
    """A specialization constant as its module declares it. Several may share an id, and are then set together."""

    id: int
    name: str | None
    type: str
    """`bool`, `i32`, `u8`, `f16` and so on, or `data`."""
    default: SpecValue


def spec_constants(module: Module) -> tuple[SpecConstant, ...]:
    """The specialization constants that an application can set, in the module's order."""
    return tuple(SpecConstant(*fields) for fields in _native.spec_constants(bytes_of(module)))


class Prepared:
    """A module that waits for its specialization constants. `prepare` makes one.

    Threads can share it. It can be pickled too, and is then prepared again where it is loaded.
    """

    def __init__(self, native: _native.Prepared, recipe: tuple[bytes, list[str]]) -> None:
        self._native = native
        self._recipe = recipe
        self._constants = tuple(SpecConstant(*fields) for fields in native.constants())

    @property
    def constants(self) -> tuple[SpecConstant, ...]:
        """The constants that the input declares."""
        return self._constants

    def specialize(self, values: SpecValues) -> bytes:
        """The optimized module with these constants fixed. The others stay specializable."""
        output, messages = self._native.specialize(pairs_of(values))
        _warn(messages)
        return output

    def __reduce__(self) -> tuple[object, tuple[bytes, list[str]]]:
        return prepare, self._recipe


def prepare(module: Module, flags: Iterable[str] = ("-O",), *, target_env: str | None = None) -> Prepared:
    """Does once the part of `optimize` that no specialization constant affects."""
    recipe = bytes_of(module), flags_of(flags, target_env)
    native, messages = _native.prepare(*recipe)
    _warn(messages)
    return Prepared(native, recipe)


def _warn(messages: list[str]) -> None:
    """Warns on behalf of whoever called the caller."""
    for message in messages:
        warnings.warn(message, SpvoptWarning, stacklevel=3)
