"""Optimizing and specializing give the program's bytes."""

from __future__ import annotations

import importlib.metadata
import math
import os
from pathlib import Path

import numpy as np
import pytest
from support import BLUR, PROGRAM, SUM, SUM_TEXT, library, program_message, program_output, run

import spvopt
from spvopt import SpecConstant

CONSTANTS = library("""
    OpCapability Int64  OpCapability Float16  OpMemoryModel Logical GLSL450
    OpName %flag "FLAG"  OpName %wide "größe"  OpName %real "REAL"
    OpDecorate %flag SpecId 0  OpDecorate %wide SpecId 1  OpDecorate %real SpecId 2
    OpDecorate %half SpecId 3  OpDecorate %long SpecId 4
    %bool = OpTypeBool  %u64 = OpTypeInt 64 0  %f32 = OpTypeFloat 32  %f16 = OpTypeFloat 16  %i64 = OpTypeInt 64 1
    %flag = OpSpecConstantTrue %bool  %wide = OpSpecConstant %u64 18446744073709551615
    %real = OpSpecConstant %f32 0.25  %half = OpSpecConstant %f16 -1.5  %long = OpSpecConstant %i64 -3
""")
REAL_MODULES = [Path(path) for path in os.environ.get("SPVOPT_TEST_MODULES", "").splitlines() if path]


def test_the_program_is_native_and_of_the_same_version() -> None:
    program = PROGRAM if PROGRAM.exists() else PROGRAM.with_suffix(".exe")
    assert not program.read_bytes().startswith(b"#!")
    assert run(b"", "--version").stdout.split()[1].decode() == spvopt.__version__
    assert importlib.metadata.version("spvopt") == spvopt.__version__


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-Os"],
        ["--strip-debug", "-Oz"],
        ["--scalar-replacement=4", "--ssa-rewrite", "--preserve-bindings"],
        ["--target-env", "vulkan1.1", "--float-mode=strict", "-O", "--verify", "--seeds=4"],
    ],
    ids=" ".join,
)
def test_flags_are_the_programs(flags: list[str]) -> None:
    assert spvopt.optimize(BLUR, flags) == program_output(BLUR, *flags)


def test_the_default_is_performance() -> None:
    assert spvopt.optimize(BLUR) == program_output(BLUR, "-O") != BLUR


def test_assembly_is_read_for_the_environment() -> None:
    text = SUM_TEXT.replace("; Version", ";").encode()
    expected = program_output(text, "-O", "--target-env=vulkan1.1")
    assert spvopt.optimize(text, target_env="vulkan1.1") == expected
    assert "; Version: 1.3" in spvopt.disassemble(expected)


def test_constants_are_listed_with_their_types_and_defaults() -> None:
    expected = (
        SpecConstant(0, "FLAG", "bool", True),
        SpecConstant(1, "größe", "u64", 2**64 - 1),
        SpecConstant(2, "REAL", "f32", 0.25),
        SpecConstant(3, None, "f16", -1.5),
        SpecConstant(4, None, "i64", -3),
    )
    # Equality would let True stand for 1.
    assert repr(spvopt.spec_constants(CONSTANTS)) == repr(spvopt.prepare(CONSTANTS).constants) == repr(expected)


@pytest.mark.parametrize(
    ("constant", "value", "spelled"),
    [
        ("FLAG", False, "false"),
        (0, np.False_, "false"),
        ("größe", 2**64 - 2, "0xfffffffffffffffe"),
        (np.uint32(1), np.uint64(2**63 + 1), "0x8000000000000001"),
        (4, -(2**63), "-9223372036854775808"),
        ("REAL", 0.1, "0.1"),
        ("REAL", np.float32(0.1), "0.1"),
        ("REAL", -0.0, "-0"),
        ("REAL", math.inf, "inf"),
        ("REAL", 3, "3"),
        (3, "!0x3c00", "1"),
    ],
)
def test_a_constant_is_fixed_by_id_or_name(constant: int | str, value: spvopt.SpecValue, spelled: str) -> None:
    expected = program_output(CONSTANTS, f"--specialize={constant}={spelled}")
    assert spvopt.optimize(CONSTANTS, [], specialize={constant: value}) == expected
    assert spvopt.prepare(CONSTANTS, []).specialize({constant: value}) == expected


@pytest.mark.parametrize("values", [{4: -(2**63) - 1}, {1: 2**64}, {1: 2**200}, {1: 0.5}, {0: 2}, {-1: 0}, {"X": 0}])
def test_a_value_that_does_not_fit_is_refused(values: spvopt.SpecValues) -> None:
    with pytest.raises(spvopt.SpvoptError, match=r"does not fit|no specialization constant") as raised:
        spvopt.prepare(CONSTANTS).specialize(values)
    assert raised.value.kind == "pass-failed"


def test_a_variant_is_what_specialize_before_the_passes_gives() -> None:
    prepared = spvopt.prepare(SUM, ["-Os"], target_env="vulkan1.3")
    assert prepared.specialize({"TERMS": 3, 1: True}) == program_output(SUM, "--specialize=0=3,1=true", "-Os")
    assert prepared.specialize({}) == program_output(SUM, "-Os")


def test_warnings_are_the_programs_and_point_at_the_caller() -> None:
    unknown = library("OpCapability !999999  OpMemoryModel Logical GLSL450")
    with pytest.warns(spvopt.SpvoptWarning) as caught:
        _ = spvopt.optimize(unknown), spvopt.prepare(unknown)
    expected = (program_message(unknown, "-O", "-o", "-"), __file__)
    assert [(str(warning.message), warning.filename) for warning in caught] == [expected] * 2

    prepared = spvopt.prepare(SUM, ["--ssa-rewrite", "--verify", "--fuel=1"])
    with pytest.warns(spvopt.SpvoptWarning, match="no verdict"):
        prepared.specialize({"TERMS": 2})


@pytest.mark.parametrize("path", REAL_MODULES, ids=lambda path: path.name)
def test_a_real_module(path: Path) -> None:
    module = path.read_bytes()
    assert spvopt.optimize(module) == program_output(module, "-O")
    assert spvopt.disassemble(module).encode() == program_output(module, "dis")
    prepared = spvopt.prepare(module)
    if values := {constant.id: constant.default for constant in prepared.constants}:
        spelled = ",".join(f"{constant}={value}".lower() for constant, value in values.items())
        assert prepared.specialize(values) == program_output(module, f"--specialize={spelled}", "-O")
