"""Running shards on a Dask cluster that exists already. Its workers need wordgrain and the same file system."""

import functools
import pickle
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from wordgrain.errors import WordgrainError, import_extra
from wordgrain.io.shards import Job, Outcome, Shard, failure, run_shard

distributed = import_extra("distributed", "dask")
_SECONDS_TO_CONNECT = 10


class _JobHolder(distributed.WorkerPlugin):  # type: ignore[name-defined,misc]
    """Dask sends a plugin to every worker, and to any that joins later. The scheduler sees only bytes."""

    def __init__(self, job: Job) -> None:
        self._pickled = pickle.dumps(job)

    @functools.cached_property
    def job(self) -> Job:
        return pickle.loads(self._pickled)


def _run_held(name: str, shard: Shard) -> Outcome:
    return run_shard(distributed.get_worker().plugins[name].job, shard)


def run_on_cluster(address: str, job: Job, shards: Sequence[Shard]) -> Iterator[Outcome]:
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WordgrainError(f"{address}: no Dask scheduler answers there ({error}); check the address") from None
    with client, ExitStack() as stack:
        # Each worker unpickles the job once, so no worker is preferred for having it and nothing needs replicating.
        client.register_plugin(_JobHolder(job), name=(name := f"wordgrain-{uuid.uuid4().hex}"))
        stack.callback(client.unregister_worker_plugin, name)
        futures = client.map(_run_held, [name] * len(shards), shards, pure=False)
        owners = dict(zip(futures, shards, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = failure(owners[future], error)
            yield outcome
