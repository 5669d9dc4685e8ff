from collections.abc import Mapping, Sequence
from typing import Literal, final

from typing_extensions import TypeAlias

__all__ = [
    "VERSION",
    "Prepared",
    "assemble",
    "disassemble",
    "link",
    "optimize",
    "prepare",
    "spec_constants",
    "validate",
    "verify",
]

_Values: TypeAlias = Sequence[tuple[object, object]]
_Warnings: TypeAlias = list[str]
_Declaration: TypeAlias = tuple[int, str | None, str, bool | int | float | str]
_Coverage: TypeAlias = tuple[int, int, int, int, int, int]
_Findings: TypeAlias = tuple[
    Literal["same", "different", "inconclusive"], str, _Coverage | None, tuple[str, int] | None
]

VERSION: str

@final
class Prepared:
    def constants(self) -> list[_Declaration]: ...
    def specialize(self, values: _Values) -> tuple[bytes, _Warnings]: ...

def optimize(file: bytes, flags: list[str], values: _Values) -> tuple[bytes, _Warnings]: ...
def prepare(file: bytes, flags: list[str]) -> tuple[Prepared, _Warnings]: ...
def spec_constants(file: bytes) -> list[_Declaration]: ...
def validate(file: bytes, flags: list[str]) -> None: ...
def verify(before: bytes, after: bytes, flags: list[str]) -> _Findings: ...
def link(files: list[bytes], given: Mapping[str, object]) -> bytes: ...
def assemble(text: bytes, target_env: str | None, preserve_numeric_ids: bool) -> bytes: ...
def disassemble(file: bytes, style: Mapping[str, bool]) -> str: ...
