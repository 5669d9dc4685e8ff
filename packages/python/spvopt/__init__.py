"""A fast SPIR-V optimizer, with a linker, a validator, an assembler and a disassembler.

A module goes in as `bytes` or any other buffer, and comes out as the bytes that the `spvopt` program would write.
Every function releases the GIL while it works. Bad input raises `SpvoptError`.
"""

from . import _native
from ._arguments import Module, SpecValue, SpecValues
from ._checking import Coverage, Difference, Verification, validate, verify
from ._errors import ErrorKind, SpvoptError, SpvoptWarning
from ._linking import link
from ._optimizing import Prepared, SpecConstant, optimize, prepare, spec_constants
from ._text import assemble, disassemble

__version__: str = _native.VERSION

__all__ = [
    "Coverage",
    "Difference",
    "ErrorKind",
    "Module",
    "Prepared",
    "SpecConstant",
    "SpecValue",
    "SpecValues",
    "SpvoptError",
    "SpvoptWarning",
    "Verification",
    "assemble",
    "disassemble",
    "link",
    "optimize",
    "prepare",
    "spec_constants",
    "validate",
    "verify",
]
