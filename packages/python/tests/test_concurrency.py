"""Threads run during a call and can share a prepared module; processes can be sent one."""

from __future__ import annotations

import multiprocessing
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from support import BLUR, SUM, SUM_TEXT

import spvopt

PREPARED = spvopt.prepare(SUM)
VALUES = [{"TERMS": terms, "AVERAGE": terms % 2 == 0} for terms in range(1, 17)]
CALLS: dict[str, Callable[[], object]] = {
    "optimize": lambda: spvopt.optimize(BLUR),
    "prepare": lambda: spvopt.prepare(BLUR),
    "specialize": lambda: PREPARED.specialize({0: 8}),
    "spec_constants": lambda: spvopt.spec_constants(SUM),
    "validate": lambda: spvopt.validate(BLUR),
    "verify": lambda: spvopt.verify(SUM, SUM, seeds=1),
    "link": lambda: spvopt.link([BLUR]),
    "assemble": lambda: spvopt.assemble(SUM_TEXT),
    "disassemble": lambda: spvopt.disassemble(BLUR),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_gil_is_released(name: str) -> None:
    """Python is told never to take the GIL from a thread, so the other one can run only if a call gives it up."""
    may_run, has_run = threading.Event(), threading.Event()

    def other() -> None:
        may_run.wait()
        has_run.set()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=other).start()
        may_run.set()
        for _ in range(20_000):
            CALLS[name]()
            if has_run.is_set():
                break
        assert has_run.is_set()
    finally:
        sys.setswitchinterval(interval)


def test_threads_share_a_prepared_module() -> None:
    with ThreadPoolExecutor(8) as pool:
        variants = list(pool.map(PREPARED.specialize, VALUES * 4))
    assert variants == [spvopt.optimize(SUM, specialize=values) for values in VALUES] * 4


def test_processes_are_sent_a_prepared_module_and_send_back_errors() -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(PREPARED.specialize, VALUES[0]).result() == PREPARED.specialize(VALUES[0])
        error = pool.submit(spvopt.assemble, "OpCapability Shadr").exception()
    assert isinstance(error, spvopt.SpvoptError)
    assert (error.kind, error.line, error.column) == ("invalid-text", 1, 14)
