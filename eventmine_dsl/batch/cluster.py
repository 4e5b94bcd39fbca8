"""Running the shard function on a Dask cluster. Workers need no shared file system."""

import logging
import threading
import time
from collections.abc import Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from eventmine_dsl.batch.inputs import Shard
from eventmine_dsl.batch.shard import ShardResult, Work
from eventmine_dsl.batch.workers import READ_AHEAD, RESUME_HINT, Results, in_order
from eventmine_dsl.errors import EmdslError

try:
    import distributed
    from distributed.utils import silence_logging_cmgr
except ImportError as error:
    raise EmdslError(
        "--scheduler needs Dask", "install it with: pip install 'eventmine-dsl[cluster]'"
    ) from error

if TYPE_CHECKING:
    from eventmine_dsl.pipeline import Model

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 5
# A parser is not safe to share between threads, and threads would gain nothing.
_one_shard_at_a_time = threading.Lock()


class _ModelPlugin(distributed.WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to those that join or restart."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.version = version("eventmine-dsl")

    @cached_property
    def model(self) -> "Model":
        from eventmine_dsl.storage import loads

        if (here := version("eventmine-dsl")) != self.version:
            raise EmdslError(
                f"a worker has eventmine-dsl {here}, not {self.version}",
                "install the same version on every machine",
            )
        return loads(self.data)


class _Parcel:
    """Keeps Dask from searching a shard's tuples for tasks."""

    def __init__(self, shard: Shard, work: Work) -> None:
        self.shard = shard
        self.work = work


def _work(plugin: str, parcel: _Parcel) -> ShardResult:
    plugins: dict[str, Any] = distributed.get_worker().plugins
    with _one_shard_at_a_time:
        return parcel.work(plugins[plugin].model, parcel.shard)


def run_on_cluster(
    model: bytes, run_name: str, shards: Iterable[Shard], work: Work, scheduler: str
) -> Results:
    """`run_name` is the same when a run is resumed, which frees what a killed one left behind."""
    try:
        client: Any = distributed.Client(  # type: ignore[no-untyped-call]
            scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise EmdslError(
            f"cannot reach a Dask scheduler at {scheduler}: {error}",
            "give the address that `dask scheduler` printed, such as tcp://HOST:8786",
        ) from error

    @lru_cache(maxsize=1)
    def window(_period: float) -> int:
        workers = len(client.nthreads())
        if not workers:
            logging.getLogger(__name__).warning("waiting for a Dask worker to join")
        return READ_AHEAD * max(workers, 1)

    try:
        client.register_plugin(_ModelPlugin(model), name=run_name)
        yield from in_order(
            shards,
            lambda shard: client.submit(_work, run_name, _Parcel(shard, work), pure=False),
            lambda: window(time.monotonic() // _RECOUNT_SECONDS),
        )
    except ImportError as error:
        hint = "install eventmine-dsl for the scheduler and every worker"
        raise EmdslError(f"the cluster cannot run the model: {error}", hint) from error
    except (distributed.KilledWorker, CancelledError, OSError) as error:
        raise EmdslError(f"the cluster failed: {error}", RESUME_HINT) from error
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):
                client.unregister_worker_plugin(run_name)
        # A client that has lost its scheduler logs a traceback as it gives up reconnecting.
        with silence_logging_cmgr(logging.CRITICAL):
            client.close()
