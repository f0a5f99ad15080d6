"""One scene over several GPUs, through gsplat's distributed mode. Each holds a share of the splats, in a process.

All draw the same view, and only this process compares it with the photo. So a scene can be larger than one GPU's
memory; for speed, train chunks side by side.
"""

import os
import platform
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Sequence
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import distributed

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.machine import RUN_MODULE
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import OptimiserState
from scenewright.core.training.backend import Adam, StepResult
from scenewright.core.training.gsplat_backend import GsplatBackend
from scenewright.core.training.steering import Steering

FOLLOWER = (*RUN_MODULE, __name__)
_OWN_SHARE = 0.6  # of a GPU's memory; the rest holds every shard's ellipses


class ShardedBackend:
    name, speed = GsplatBackend.name, GsplatBackend.speed

    def __init__(self, devices: Sequence[str], follower: Sequence[str] = FOLLOWER) -> None:
        if platform.system() != "Linux":
            raise InputError("--gpus needs NCCL, which is only on Linux; train chunks with --cluster local")
        meeting = tempfile.TemporaryDirectory()
        processes, self._followers = [], []
        for rank in range(1, len(devices)):
            ours, theirs = Pipe()
            # Not a multiprocessing child: the window's worker is a daemon, and may have none.
            processes.append(subprocess.Popen([*follower, str(theirs.fileno())], pass_fds=[theirs.fileno()]))
            theirs.close()
            ours.send((devices, rank, meeting.name))
            self._followers.append(ours)
        for rank in range(1, len(devices)):
            self._answer_of(rank)  # else the group would wait for one that could not start
        self._own = _joined(devices, 0, meeting.name)
        self.close = weakref.finalize(self, _disband, processes, meeting)
        self.device, self._shards = self._own.device, range(len(devices))
        self.free_bytes: float | None = self._own.free_bytes and self._own.free_bytes * _OWN_SHARE * len(devices)

    def load(self, state: OptimiserState) -> None:
        self._shard_of = np.arange(len(state.values)) % len(self._shards)
        tables = vars(state).values()
        self._call("load", [(OptimiserState(*(table[rows] for table in tables)),) for rows in self._rows()])

    def state(self) -> OptimiserState:
        states = [vars(state).values() for state in self._call_all("state")]
        return OptimiserState(*map(self._gathered, zip(*states, strict=True)))

    def values(self, columns: int) -> Array:
        return self._gathered(self._call_all("values", columns))

    def prepare(self, rgba: Array) -> object:
        return self._own.prepare(rgba)

    def step(
        self, view: View, photo: object, adam: Adam, steering: Steering | None = None, for_pose: bool = True
    ) -> StepResult:
        arguments = [(view, photo, adam, steering), *[(view, None, adam, None)] * len(self._followers)]
        result: StepResult = self._call("step", arguments)[0]
        return result

    def take_statistics(self) -> Array:
        return self._gathered(self._call_all("take_statistics"))

    def rebuild(self, parents: Array, geometry: Array) -> None:
        """Children stay in their parent's shard."""
        within = self._gathered([np.arange(np.count_nonzero(rows)) for rows in self._rows()])
        self._shard_of = self._shard_of[parents]
        self._call("rebuild", [(within[parents[rows]], geometry[rows]) for rows in self._rows()])

    def _rows(self) -> list[Array]:
        return [self._shard_of == shard for shard in self._shards]

    def _gathered(self, pieces: Sequence[Array]) -> Array:
        whole = np.empty((len(self._shard_of), *pieces[0].shape[1:]), pieces[0].dtype)
        for rows, piece in zip(self._rows(), pieces, strict=True):
            whole[rows] = piece
        return whole

    def _call_all(self, method: str, *arguments: object) -> list[Any]:
        return self._call(method, [arguments] * len(self._shards))

    def _call(self, method: str, arguments: Sequence[tuple[object, ...]]) -> list[Any]:
        for follower, theirs in zip(self._followers, arguments[1:], strict=True):
            follower.send((method, theirs))
        return [getattr(self._own, method)(*arguments[0]), *map(self._answer_of, self._shards[1:])]

    def _answer_of(self, rank: int) -> Any:
        try:
            return self._followers[rank - 1].recv()
        except (EOFError, ConnectionError):
            raise InputError(f"the process of GPU {rank} has died; run the same command to resume") from None


def _joined(devices: Sequence[str], rank: int, meeting: str) -> GsplatBackend:
    for library in "NCCL", "GLOO":
        os.environ.setdefault(f"{library}_SOCKET_IFNAME", "lo")
    device = torch.device(devices[rank])
    if device.type == "cuda":
        torch.cuda.set_device(device)
    library, store = "nccl" if device.type == "cuda" else "gloo", Path(meeting, "store").as_uri()
    distributed.init_process_group(library, store, world_size=len(devices), rank=rank)
    return GsplatBackend(devices[rank], sharded=True)


def _disband(processes: list["subprocess.Popen[bytes]"], meeting: "tempfile.TemporaryDirectory[str]") -> None:
    for process in processes:
        process.kill()
        process.wait()
    distributed.destroy_process_group()
    meeting.cleanup()


def follow() -> None:
    leader: Any = Connection(int(sys.argv[-1]))
    place = leader.recv()
    leader.send(None)
    shard = _joined(*place)
    while True:
        method, arguments = leader.recv()
        leader.send(getattr(shard, method)(*arguments))


if __name__ == "__main__":
    follow()
