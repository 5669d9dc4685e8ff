"""The validator, the verifier, the linker, the assembler and the disassembler do as the program's do."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path
from typing import Any

import pytest
from support import BLUR, SUM, SUM_TEXT, library, program_message, program_output, run

import spvopt


def test_validate() -> None:
    spvopt.validate(BLUR, target_env="vulkan1.1")
    for flag in "--target-env=vulkan1.0", "--max-id-bound=5", "-O":
        with pytest.raises(spvopt.SpvoptError) as raised:
            spvopt.validate(BLUR, [flag])
        assert str(raised.value) == program_message(BLUR, "val", flag)


SUBTRACTING = spvopt.assemble(SUM_TEXT.replace("OpFAdd", "OpFSub"))
FIXED = spvopt.optimize(SUM, specialize={0: 2, 1: True})
FROZEN = spvopt.optimize(SUM, ["--freeze-spec-const", "-O"])


@pytest.mark.parametrize(
    ("after", "options", "flags", "verdict"),
    [
        (spvopt.optimize(SUM), {"seeds": 3, "subgroup_size": 8}, "--seeds=3 --subgroup-size=8", "same"),
        (SUBTRACTING, {"first_seed": 2**60}, f"--first-seed={2**60}", "different"),
        (FIXED, {"spec_constants": {0: 2, 1: True}}, "--spec=0=2 --spec=1=true", "same"),
        (FIXED, {"spec_constants": {0: 3, 1: True}}, "--spec=0=3 --spec=1=true", "different"),
        (FROZEN, {"vary_spec_constants": False}, "--default-specs", "same"),
        (SUM, {"float_mode": "strict", "fuel": 1}, "--float-mode=strict --fuel=1", "inconclusive"),
        (SUM, {"entry_point": "other"}, "--entry=other", "inconclusive"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_verify(after: bytes, options: dict[str, Any], flags: str, verdict: str, tmp_path: Path) -> None:
    found = spvopt.verify(SUM, after, **options)
    assert (found.verdict, bool(found)) == (verdict, verdict == "same")
    (tmp_path / "after.spv").write_bytes(after)
    printed = run(SUM, "verify", "--json", *flags.split(), "-", tmp_path / "after.spv").stdout
    assert dataclasses.asdict(found) == json.loads(printed)


def with_symbol(linkage: str) -> bytes:
    return library(f"""
        OpMemoryModel Logical GLSL450  OpDecorate %v LinkageAttributes "scale" {linkage}
        %f = OpTypeFloat 32  %p = OpTypePointer Private %f  %v = OpVariable %p Private
    """)


USER, PROVIDER = with_symbol("Import"), with_symbol("Export")
OLDER_PROVIDER = spvopt.assemble(spvopt.disassemble(PROVIDER), target_env="spv1.3")


@pytest.mark.parametrize(
    ("other", "option"),
    [(PROVIDER, "create_library"), (USER, "allow_partial_linkage"), (OLDER_PROVIDER, "use_highest_version")],
    ids=["library", "partial", "versions"],
)
def test_link(other: bytes, option: str, tmp_path: Path) -> None:
    (tmp_path / "other.spv").write_bytes(other)
    options: dict[str, Any] = {option: True}
    expected = program_output(USER, "link", "--" + option.replace("_", "-"), "-", tmp_path / "other.spv")
    assert spvopt.link([USER, other], **options) == expected


def test_modules_that_do_not_fit_together() -> None:
    with pytest.raises(spvopt.SpvoptError, match=r"which 'user\.spv' imports") as raised:
        spvopt.link([USER], names=["user.spv"])
    assert raised.value.kind == "link-failed"
    with pytest.raises(spvopt.SpvoptError, match=r"1\.6"):
        spvopt.link([USER, PROVIDER], target_env="vulkan1.0")


def test_assemble() -> None:
    text = 'OpName %7 "größe 🎨"'
    assert spvopt.assemble(text) == spvopt.assemble(text.encode()) == program_output(text.encode(), "as")
    expected = program_output(text.encode(), "as", "--preserve-numeric-ids", "--target-env=vulkan1.2")
    assert spvopt.assemble(text, preserve_numeric_ids=True, target_env="vulkan1.2") == expected


@pytest.mark.parametrize(
    ("option", "is_on", "flag"),
    [
        ("friendly_names", False, "--raw-id"),
        ("header", False, "--no-header"),
        ("indent", False, "--no-indent"),
        ("nested_indent", True, "--nested-indent"),
        ("reorder_blocks", True, "--reorder-blocks"),
        ("offsets", True, "--offsets"),
        ("comments", True, "--comment"),
        ("color", True, "--color"),
    ],
)
def test_disassemble(option: str, is_on: bool, flag: str) -> None:
    assert spvopt.disassemble(BLUR, **{option: is_on}).encode() == program_output(BLUR, "dis", flag)
