"""Bad input raises the program's message, with its kind and place."""

from __future__ import annotations

import pickle
import random
import typing
from collections.abc import Callable

import pytest
from support import BLUR, EXAMPLES, ILL_TYPED, SUM, program_message

import spvopt


def error_of(call: Callable[[], object]) -> spvopt.SpvoptError:
    with pytest.raises(spvopt.SpvoptError) as raised:
        call()
    assert raised.value.kind in typing.get_args(spvopt.ErrorKind)
    return raised.value


@pytest.mark.parametrize(
    ("module", "flag", "kind"),
    [
        (BLUR, "--loop-unrol", "invalid-option"),
        (BLUR, "--ccp=junk", "invalid-option"),
        (BLUR, "--unroll-limit=many", "invalid-option"),
        (BLUR, "--target-env=vulkan9", "invalid-option"),
        (BLUR, "--seeds=2", "invalid-option"),
        (BLUR[:-1], "-O", "invalid-binary"),
        (BLUR[:100], "-O", "invalid-binary"),
        ((EXAMPLES / "sum.comp").read_bytes(), "-O", "invalid-text"),
        (ILL_TYPED, "-O", "invalid-module"),
        (SUM, "--specialize=TERMS=-1", "pass-failed"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_the_message_is_the_programs(module: bytes, flag: str, kind: str) -> None:
    error = error_of(lambda: spvopt.optimize(module, [flag]))
    assert (error.kind, str(error)) == (kind, program_message(module, flag, "-o", "-"))


@pytest.mark.parametrize("flag", ["-o", "--out-dir=x", "-Oconfig=x", "--explain", "--help"])
def test_a_flag_for_files_or_printing_is_refused(flag: str) -> None:
    assert str(error_of(lambda: spvopt.prepare(BLUR, [flag]))).startswith("only the spvopt program takes")


def test_the_place_in_a_module() -> None:
    error = error_of(lambda: spvopt.validate(ILL_TYPED))
    assert error.instruction is not None
    assert error.excerpt == spvopt.disassemble(ILL_TYPED, header=False).splitlines()[error.instruction - 1].strip()
    assert str(error) == f"line {error.instruction}: {error.reason}\n  {error.excerpt}"
    assert (error.line, error.column) == (None, None)


def test_the_place_in_a_text() -> None:
    error = error_of(lambda: spvopt.assemble("\nOpCapability Shadr"))
    assert (error.kind, error.line, error.column, error.instruction) == ("invalid-text", 2, 14, None)
    assert error.reason == "unknown Capability 'Shadr'"


def test_an_error_survives_pickling() -> None:
    error = error_of(lambda: spvopt.validate(ILL_TYPED))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (spvopt.SpvoptError, str(error), vars(error))


def test_an_unreadable_module_among_several_is_named() -> None:
    assert str(error_of(lambda: spvopt.verify(SUM, SUM[:-1]))).startswith("after: ")
    assert str(error_of(lambda: spvopt.link([SUM, SUM[:-1]]))).startswith("module 2: ")
    assert str(error_of(lambda: spvopt.link([SUM[:-1]], names=["a.spv"]))).startswith("'a.spv': ")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spvopt.optimize("shader.spv"), "not str: read its file"),  # type: ignore[arg-type]
        (lambda: spvopt.validate([1, 2]), "another buffer, not list"),  # type: ignore[arg-type]
        (lambda: spvopt.optimize(SUM, "-O"), "flags must be a list of str"),
        (lambda: spvopt.optimize(SUM, ["--unroll-limit", 4]), "flags must be a list of str"),  # type: ignore[list-item]
        (lambda: spvopt.optimize(SUM, specialize=[(0, 1)]), "must be a mapping"),  # type: ignore[arg-type]
        (lambda: spvopt.optimize(SUM, specialize={0: None}), "value of 0 must be"),  # type: ignore[dict-item]
        (lambda: spvopt.optimize(SUM, specialize={0.5: 1}), "an int or a str, not float"),
        (lambda: spvopt.link(SUM), "a list of modules"),  # type: ignore[arg-type]
    ],
)
def test_a_wrong_type_is_a_type_error(call: Callable[[], object], message: str) -> None:
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.filterwarnings("ignore::spvopt.SpvoptWarning")
def test_a_damaged_module_is_never_an_internal_failure() -> None:
    chance = random.Random(0)
    functions: list[Callable[[bytearray], object]] = [spvopt.optimize, spvopt.spec_constants, spvopt.disassemble]
    kinds = set()
    for _ in range(300):
        damaged = bytearray(SUM)
        damaged[chance.randrange(len(SUM))] = chance.randrange(256)
        for function in functions:
            try:
                function(damaged)
            except spvopt.SpvoptError as error:
                kinds.add(error.kind)
    assert kinds == {"invalid-binary", "invalid-module"}
