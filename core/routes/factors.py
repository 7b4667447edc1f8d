"""Sparse LU factors, and a holder in which they outlive the thread that asked for them.

SciPy frees a SuperLU's memory only in the thread that made it, and silently loses it in any other.
So in a server, one thread makes them all, and each goes back there to be freed.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue

from scipy.sparse import csc_array
from scipy.sparse.linalg import SuperLU, splu

_tasks: SimpleQueue[Callable[[], object]] = SimpleQueue()
_starting = threading.Lock()


def _serve() -> None:
    while True:
        _tasks.get()()


_keeper = threading.Thread(target=_serve, name="factors", daemon=True)


def factorised(matrix: csc_array, order: str) -> SuperLU:
    # Diagonal dominance makes pivoting needless, which keeps the factors sparse.
    return splu(
        matrix,
        permc_spec=order,
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
        panel_size=1,
        relax=1,
    )


class Lasting:
    """Hold this object, and take `factors` from it for each use."""

    def __init__(self, factorise: Callable[[], SuperLU]) -> None:
        self._held: list[SuperLU] = []
        self._give_back: Callable[[Callable[[], object]], None] | None = None
        if threading.current_thread() is threading.main_thread():
            self._held.append(factorise())
            return
        held, self._give_back = self._held, _tasks.put
        made: Future[None] = Future()

        def make() -> None:
            try:
                held.append(factorise())
                made.set_result(None)
            except Exception as error:
                made.set_exception(error)

        with _starting:
            if _keeper.ident is None:
                _keeper.start()
        _tasks.put(make)
        made.result()

    @property
    def factors(self) -> SuperLU:
        return self._held[0]

    def __del__(self) -> None:
        if self._give_back:
            self._give_back(self._held.clear)
