"""`Workers` on a Ray cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from scenewright.core.errors import InputError
from scenewright.core.machine import CORES
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.stages.cluster import Item, Result, Workers

_SHARD = 64
_RETRIES = 3
_POLL_S = 0.2
_PRIVATE = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # the second means loopback only


@contextmanager
def connected(address: str) -> Iterator["RayWorkers"]:
    with patch.dict(os.environ, _PRIVATE if address == "local" else {}):
        import ray

        quiet: dict[str, Any] = {"logging_level": "ERROR", "log_to_driver": False}
        if address == "local":
            # Ray starts its dashboard's process even when told not to, and that asks cloud metadata addresses
            # where it is running, even with usage statistics off.
            with patch("ray._private.node.Node.start_api_server"):
                ray.init("local", num_cpus=CORES, include_dashboard=False, _node_ip_address="127.0.0.1", **quiet)
        else:
            try:
                ray.init(address, **quiet)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise InputError(f"{address}: no Ray cluster answers ({str(error).splitlines()[0]})") from None
    try:
        yield RayWorkers(ray)
    finally:
        ray.shutdown()


class RayWorkers(Workers):
    def __init__(self, ray: Any) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        with_gpus = [node for node in nodes if node.get("GPU")]
        if not nodes:
            raise InputError("the Ray cluster has no node with a CPU to offer")
        self.count = int(sum(node["GPU"] for node in with_gpus)) or len(nodes)
        cores = min(node["CPU"] // node.get("GPU", 1) for node in with_gpus or nodes)
        self._ray = ray
        self._remote = ray.remote(num_cpus=cores, num_gpus=int(bool(with_gpus)), max_retries=_RETRIES)
        self._sent: tuple[object, object] = None, None

    def map(
        self, task: str, function: Callable[[Item], Result], items: Sequence[Item], reporter: Reporter
    ) -> Iterator[Result]:
        if self._sent[0] is not function:
            self._sent = function, self._ray.put(function)
        remote = self._remote(_map_shard)
        shards = [remote.remote(self._sent[1], items[at : at + _SHARD]) for at in range(0, len(items), _SHARD)]
        for results in self._results(task, shards, reporter):
            yield from results

    def run_each(
        self, task: str, job: Callable[[Item, Reporter], None], items: Sequence[Item], reporter: Reporter
    ) -> None:
        remote = self._remote(_run)
        list(self._results(f"Working through the {task}s", [remote.remote(job, item) for item in items], reporter))

    def _results(self, task: str, calls: list[Any], reporter: Reporter) -> Iterator[Any]:
        errors, done = self._ray.exceptions, 0
        try:
            for done, call in enumerate(calls):
                while not self._ray.wait([call], timeout=_POLL_S)[0]:
                    reporter.progress(f"{task}, on the cluster", done / len(calls), f"{done:,} of {len(calls):,}")
                yield self._ray.get(call)
        except errors.RayTaskError as error:
            raise error.cause from None
        except errors.RayError as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"the cluster gave up ({cause}); run the same command to do what is left") from None
        finally:
            for call in calls[done:]:
                self._ray.cancel(call, force=True)


def _map_shard(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(SILENT.map("", function, items))


def _run(job: Callable[[Item, Reporter], None], item: Item) -> None:
    job(item, Reporter())
