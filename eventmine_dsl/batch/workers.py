"""Running the shard function in this process, or in a pool of processes on this machine."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Protocol

from eventmine_dsl.batch.inputs import Shard
from eventmine_dsl.batch.shard import ShardResult, Work
from eventmine_dsl.errors import EmdslError

if TYPE_CHECKING:
    from eventmine_dsl.pipeline import Model

Results = Generator[ShardResult, None, None]

READ_AHEAD = 3  # shards per worker
RESUME_HINT = "run the same command again to resume"
_SHARDS_TO_REPAY_A_WORKER = 2
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS")
# glibc would return each batch's arrays to the kernel, and workers then queue to get them back.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}
_model_bytes = b""


class Pending(Protocol):
    def result(self) -> ShardResult: ...


def in_order(
    shards: Iterable[Shard], submit: Callable[[Shard], Pending], window: Callable[[], int]
) -> Iterator[ShardResult]:
    """Results in the order of the shards, with at most `window()` of them under way."""
    pending: deque[Pending] = deque()
    for shard in shards:
        pending.append(submit(shard))
        while len(pending) >= window():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def run_locally(
    model: "Model", saved: bytes, shards: Iterator[Shard], work: Work, wanted: int | None
) -> Results:
    head = list(islice(shards, 2 * _SHARDS_TO_REPAY_A_WORKER))
    jobs = 1
    if len(head) == 2 * _SHARDS_TO_REPAY_A_WORKER or (wanted and len(head) > 1):
        from joblib import cpu_count  # it knows affinity masks and container quotas

        most = wanted or cpu_count()
        each = 1 if wanted else _SHARDS_TO_REPAY_A_WORKER
        head += islice(shards, max(most * each - len(head), 0))
        jobs = min(most, len(head) // each)
    if jobs > 1:
        yield from _run_in_pool(saved, chain(head, shards), work, jobs)
    else:
        yield from (work(model, shard) for shard in chain(head, shards))


def _run_in_pool(model: bytes, shards: Iterable[Shard], work: Work, jobs: int) -> Results:
    # Unlike multiprocessing's, loky's workers do not run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        jobs,
        initializer=_start_worker,
        initargs=(model, os.getpid(), gc.get_threshold()[0]),
        env={f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES} | _KEEP_MEMORY,
    )
    try:
        yield from in_order(
            shards, lambda shard: pool.submit(_work, shard, work), lambda: READ_AHEAD * jobs
        )
    except BrokenExecutor as error:
        hint = f"{RESUME_HINT}; if memory ran out, with a smaller --jobs"
        raise EmdslError("a worker process died", hint) from error
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(model: bytes, parent: int, objects_between_collections: int) -> None:
    global _model_bytes
    gc.set_threshold(objects_between_collections)
    _model_bytes = model
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    if os.name == "posix":
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)


@cache
def _model() -> "Model":
    # Loaded by the first shard, so that an error reaches the user as itself.
    from eventmine_dsl.storage import loads

    return loads(_model_bytes)


def _work(shard: Shard, work: Work) -> ShardResult:
    return work(_model(), shard)
