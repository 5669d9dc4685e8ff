"""Validating a module, and comparing two."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from . import _native
from ._arguments import Module, SpecValue, bytes_of, flags_of, pairs_of


def validate(module: Module, flags: Iterable[str] = (), *, target_env: str | None = None) -> None:
    """Raises the first rule that a module breaks. The flags are those of `spvopt val`."""
    _native.validate(bytes_of(module), flags_of(flags, target_env))


@dataclass(frozen=True)
class Coverage:
    """How much of the first module the runs exercised."""

    runs: int
    conclusive_runs: int
    """Those in which it wrote something defined, and the other agreed."""
    blocks: int
    reached_blocks: int
    operations: int
    checked_operations: int
    """Those that a result of a conclusive run depended on."""


@dataclass(frozen=True)
class Difference:
    """The run in which two modules differ."""

    entry_point: str
    seed: int


@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true only if the verdict is `same`."""

    verdict: Literal["same", "different", "inconclusive"]
    message: str
    """The line that `spvopt verify` prints."""
    coverage: Coverage | None
    difference: Difference | None

    def __bool__(self) -> bool:
        return self.verdict == "same"

    def __str__(self) -> str:
        return self.message


def verify(
    before: Module,
    after: Module,
    *,
    spec_constants: Mapping[int, SpecValue] | None = None,
    vary_spec_constants: bool = True,
    entry_point: str | None = None,
    float_mode: Literal["environment", "strict"] = "environment",
    seeds: int | None = None,
    first_seed: int | None = None,
    fuel: int | None = None,
    subgroup_size: int | None = None,
) -> Verification:
    """Runs two modules on the same seeded inputs and compares what they write, as `spvopt verify` does.

    `spec_constants` holds constants, by id, at a value in both modules: give it those that `after` has fixed.
    """
    valued = {
        "entry": entry_point,
        "float-mode": float_mode,
        "seeds": seeds,
        "first-seed": first_seed,
        "fuel": fuel,
        "subgroup-size": subgroup_size,
    }
    flags = [f"--{flag}={value}" for flag, value in valued.items() if value is not None]
    # In lower case, Python's Booleans are spelled as the flag's are.
    flags += [f"--spec={constant}={str(value).lower()}" for constant, value in pairs_of(spec_constants)]
    flags += [] if vary_spec_constants else ["--default-specs"]
    verdict, message, coverage, difference = _native.verify(bytes_of(before), bytes_of(after), flags)
    return Verification(
        verdict,
        message,
        None if coverage is None else Coverage(*coverage),
        None if difference is None else Difference(*difference),
    )
