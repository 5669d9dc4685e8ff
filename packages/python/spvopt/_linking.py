"""The linker."""

from __future__ import annotations

from collections.abc import Iterable

from . import _native
from ._arguments import Module, bytes_of, strings_of


def link(
    modules: Iterable[Module],
    *,
    names: Iterable[str] = (),
    target_env: str | None = None,
    create_library: bool = False,
    allow_partial_linkage: bool = False,
    allow_pointer_mismatch: bool = False,
    use_highest_version: bool = False,
) -> bytes:
    """Joins modules into one, as `spvopt link` does with the flags of these names. Errors call them by `names`."""
    if isinstance(modules, (bytes, bytearray, memoryview)):
        raise TypeError("link takes a list of modules, not one module")
    options = {
        "names": strings_of(names, "names"),
        "target_env": target_env,
        "create_library": create_library,
        "allow_partial_linkage": allow_partial_linkage,
        "allow_pointer_mismatch": allow_pointer_mismatch,
        "use_highest_version": use_highest_version,
    }
    return _native.link([bytes_of(module) for module in modules], options)
