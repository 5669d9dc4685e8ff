"""Checking callers' arguments, and turning them into what the native module takes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, Union

if TYPE_CHECKING:
    from typing_extensions import TypeAlias


class Buffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


class Array(Protocol):
    """NumPy tells type checkers that an array is a buffer only from Python 3.12 on."""

    @property
    def __array_interface__(self) -> dict[str, Any]: ...


Module: TypeAlias = Union[Buffer, Array]
"""The contents of a module's file in any buffer: binary of either byte order, a hexadecimal listing or assembly."""

SpecValue: TypeAlias = Union[bool, int, float, str]
"""A str spells a value as the command line does, such as `0x1p-3`, or `!0x3f800000` for its bits."""

# A mapping's key type is invariant, so `int | str` would refuse a `dict[str, int]`.
SpecValues: TypeAlias = Mapping[Any, SpecValue]
"""Values by each constant's id or name."""


def bytes_of(module: object) -> bytes:
    """Any other buffer is copied, since a thread could change it while the GIL is released."""
    if isinstance(module, bytes):
        return module
    try:
        view = memoryview(module)  # type: ignore[arg-type]
    except TypeError:
        hint = ": read its file, or give assembly to assemble()" if isinstance(module, str) else ""
        raise TypeError(f"a module must be bytes or another buffer, not {type(module).__name__}{hint}") from None
    with view:
        return view.tobytes()


def strings_of(strings: Iterable[str], what: str) -> list[str]:
    listed = None if isinstance(strings, str) else list(strings)
    if listed is None or not all(isinstance(string, str) for string in listed):
        raise TypeError(f"{what} must be a list of str, not {strings!r}")
    return listed


def flags_of(flags: Iterable[str], target_env: str | None) -> list[str]:
    return ([] if target_env is None else [f"--target-env={target_env}"]) + strings_of(flags, "flags")


def pairs_of(values: SpecValues | None) -> list[tuple[object, object]]:
    if values is None:
        return []
    if not isinstance(values, Mapping):
        raise TypeError(f"specialization constants must be a mapping, not {type(values).__name__}")
    return list(values.items())
