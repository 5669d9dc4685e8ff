"""The assembler and the disassembler."""

from __future__ import annotations

from . import _native
from ._arguments import Module, bytes_of


def assemble(text: str | Module, *, target_env: str | None = None, preserve_numeric_ids: bool = False) -> bytes:
    """Assembles text, or the contents of its file, as `spvopt as` does. The module is not validated."""
    contents = text.encode(errors="surrogateescape") if isinstance(text, str) else bytes_of(text)
    return _native.assemble(contents, target_env, preserve_numeric_ids)


def disassemble(
    module: Module,
    *,
    friendly_names: bool = True,
    header: bool = True,
    indent: bool = True,
    nested_indent: bool = False,
    reorder_blocks: bool = False,
    offsets: bool = False,
    comments: bool = False,
    color: bool = False,
) -> str:
    """Shows a module as `spvopt dis` does. It need not be valid."""
    style = {
        "friendly_names": friendly_names,
        "header": header,
        "indent": indent,
        "nested_indent": nested_indent,
        "reorder_blocks": reorder_blocks,
        "offsets": offsets,
        "comments": comments,
        "color": color,
    }
    return _native.disassemble(bytes_of(module), style)
