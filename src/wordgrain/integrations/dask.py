"""Running shards on a Dask cluster that exists already. Its workers need wordgrain and the same file system."""

import pickle
import warnings
from collections.abc import Iterator, Sequence

from wordgrain.errors import WordgrainError, import_extra
from wordgrain.io.shards import Job, Outcome, Shard, failure, run_shard

distributed = import_extra("distributed", "dask")
_SECONDS_TO_CONNECT = 10


def run_on_cluster(address: str, job: Job, shards: Sequence[Shard]) -> Iterator[Outcome]:
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WordgrainError(f"{address}: no Dask scheduler answers there ({error}); check the address") from None
    with client, warnings.catch_warnings():
        # The model is a task's result, so each worker gets it once. Scattered data would be lost with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        loaded = client.submit(pickle.loads, pickle.dumps(job), pure=False)
        client.replicate(loaded)  # Or else short shards would all go to the one worker that has it.
        futures = client.map(run_shard, [loaded] * len(shards), shards, pure=False)
        owners = dict(zip(futures, shards, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = failure(owners[future], error)
            yield outcome
