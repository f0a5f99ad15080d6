"""How a flight is cut into overlapping clusters."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cluster:
    """Frames are numbered in the order of the flight."""

    start: int
    stop: int
    depth_start: int
    depth_stop: int
    """Depth is measured up to the middle of each overlap, and for the two frames there in both clusters."""

    @property
    def frames(self) -> list[int]:
        return list(range(self.start, self.stop))

    @property
    def with_depth(self) -> list[int]:
        return list(range(self.depth_start, self.depth_stop))


def plan_clusters(count: int, size: int, complete: bool) -> list[Cluster]:
    """Until the flight is `complete`, only full ones. After that, a short tail joins the cluster before it."""
    shared = size // 4
    spans = [(start, start + size) for start in range(0, count - size + 1, size - shared)]
    if complete and count:
        if spans and count - spans[-1][1] < shared:
            spans[-1] = spans[-1][0], count
        else:
            spans.append((spans[-1][1] - shared if spans else 0, count))
    return [
        Cluster(start, stop, start and start + shared // 2 - 1, stop if is_last else stop - shared + shared // 2 + 1)
        for start, stop in spans
        for is_last in [complete and stop == count]
    ]
