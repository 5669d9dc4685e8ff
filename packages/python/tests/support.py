"""The example modules, and the installed program, which says what the module should give."""

from __future__ import annotations

import subprocess
import sysconfig
from pathlib import Path

import spvopt

EXAMPLES = Path(__file__).parents[3] / "crates/spvopt/examples"
PROGRAM = Path(sysconfig.get_path("scripts")) / "spvopt"

SUM_TEXT = (EXAMPLES / "sum.spvasm").read_text()
SUM = spvopt.assemble(SUM_TEXT)
BLUR = spvopt.assemble((EXAMPLES / "blur.spvasm").read_text())
ILL_TYPED = spvopt.assemble(SUM_TEXT.replace("OpFAdd", "OpIAdd"))


def library(declarations: str) -> bytes:
    return spvopt.assemble(f"OpCapability Shader  OpCapability Linkage  {declarations}")


def run(module: bytes, *arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([PROGRAM, *arguments], input=module, capture_output=True, check=False)


def program_output(module: bytes, *arguments: str | Path) -> bytes:
    finished = run(module, *arguments, "-o", "-")
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def program_message(module: bytes, *arguments: str) -> str:
    """Its error or its warning, without that word."""
    return run(module, *arguments).stderr.decode().partition(": ")[2].rstrip("\r\n")
