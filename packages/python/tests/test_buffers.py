"""A module may be in any buffer."""

from __future__ import annotations

import array
import ctypes
import mmap
from pathlib import Path

import numpy as np
import pytest
from support import SUM, program_output

import spvopt

WORDS = np.frombuffer(SUM, "<u4")
BUFFERS: dict[str, spvopt.Module] = {
    "bytearray": bytearray(SUM),
    "array": array.array("I", SUM),
    "ctypes": (ctypes.c_uint32 * len(WORDS)).from_buffer_copy(SUM),
    "unaligned": memoryview(b"x" + SUM)[1:],
    "backwards": memoryview(SUM[::-1])[::-1],
    "numpy": WORDS,
    "numpy, unaligned": np.frombuffer(b"x" + SUM, "<u4", offset=1),
    "numpy, strided": np.repeat(WORDS, 2)[::2],
    "numpy, big-endian": WORDS.astype(">u4"),
    "numpy, by columns": np.asfortranarray(np.frombuffer(SUM, np.uint8).reshape(-1, 4)),
}


@pytest.mark.parametrize("name", BUFFERS)
def test_every_function_takes_it(name: str) -> None:
    module = BUFFERS[name]
    assert spvopt.optimize(module) == spvopt.optimize(SUM)
    assert spvopt.prepare(module).specialize({0: 2}) == spvopt.optimize(SUM, specialize={0: 2})
    assert spvopt.spec_constants(module) == spvopt.spec_constants(SUM)
    assert spvopt.disassemble(module) == spvopt.disassemble(SUM)
    assert spvopt.link([module]) == spvopt.link([SUM])
    assert spvopt.verify(module, module, seeds=2)
    spvopt.validate(module)


def test_an_unchanged_module_keeps_its_byte_order() -> None:
    big_endian = WORDS.astype(">u4").tobytes()
    assert spvopt.optimize(big_endian, []) == program_output(big_endian) == big_endian


def test_a_mapped_file_is_not_held(tmp_path: Path) -> None:
    (tmp_path / "sum.spv").write_bytes(SUM)
    with (tmp_path / "sum.spv").open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        prepared = spvopt.prepare(mapped)
    assert prepared.specialize({0: 2}) == spvopt.optimize(SUM, specialize={0: 2})
