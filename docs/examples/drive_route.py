"""An agent that drives the captured route in a closed loop, and steers round what the returned depth shows in its way.

scenewright serve PROJECT
python drive_route.py [--url http://127.0.0.1:8642] [--radius R] [--frames DIR]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenewright.core.formats.images import write_image
from scenewright.core.geometry.poses import look_at, unit
from scenewright.core.scene.camera import Camera, View
from scenewright.core.serving.client import Client
from scenewright.core.serving.protocol import Observation
from scenewright.core.serving.sensors import Sensors

CAMERA = Camera.from_fov(256, 160, 70)
LANES = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4])  # to the right of the route, in radii; the nearest first
HORIZON = 10  # steps, each of one radius
SWERVE = 0.6  # radii sideways in one step
MIN_HITS = 4  # fewer depth pixels than this are noise


@dataclass
class Trip:
    positions: np.ndarray
    offsets: np.ndarray
    """From the route, in radii."""
    arrived: bool


def drive(sensors: Sensors, radius: float, watch: Callable[[int, Observation], object] = lambda *_: None) -> Trip:
    """The agent is a ball of `radius` with a camera that faces along the route. It stops if no lane is free."""
    route, times_s = evenly_spaced(sensors, radius)
    up = np.array(sensors.info.up)
    headings = unit(np.gradient(route, axis=0))
    rights = radius * unit(np.cross(headings, up))
    obstacles, offsets = np.zeros((0, 3)), [0.0]
    for step in range(len(route) - 1):
        position = route[step] + offsets[-1] * rights[step]
        view = View(CAMERA, look_at(position, position + headings[step], up))
        seen = sensors.view(view.cam_from_world, CAMERA, times_s[step])
        watch(step, seen)
        # What it is passing has left the picture, so it remembers what is near.
        obstacles = np.vstack([obstacles, solid_points(view, seen)])
        obstacles = obstacles[np.linalg.norm(obstacles - position, axis=1) < (HORIZON + 2) * radius]

        ahead = np.arange(step + 1, min(step + 1 + HORIZON, len(route)))
        reach = SWERVE * np.arange(1, len(ahead) + 1)
        plans = offsets[-1] + (LANES[:, None] - offsets[-1]).clip(-reach, reach)
        free = (plan for plan in plans if is_clear(route[ahead] + plan[:, None] * rights[ahead], obstacles, radius))
        if (plan := next(free, None)) is None:
            break
        offsets.append(plan[0])
    driven = np.array(offsets)
    return Trip(route[: len(driven)] + driven[:, None] * rights[: len(driven)], driven, len(driven) == len(route))


def evenly_spaced(sensors: Sensors, spacing: float) -> tuple[np.ndarray, list[float | None]]:
    """Points along the route, and the scene's time at each if it moves."""
    stops, centres = captured_route(sensors)
    along = np.cumsum([0, *np.linalg.norm(np.diff(centres, axis=0), axis=1)])
    wanted = np.linspace(0, along[-1], max(2, round(along[-1] / spacing) + 1))
    route = np.column_stack([np.interp(wanted, along, axis) for axis in centres.T])
    if not sensors.info.time_span_s:
        return route, [None] * len(route)
    return route, np.interp(wanted, along, [stop.time_s for stop in stops]).clip(*sensors.info.time_span_s).tolist()


def captured_route(sensors: Sensors) -> tuple[list, np.ndarray]:
    stops = next((rig.route for rig in sensors.info.rigs.values()), [])
    if len(stops) < 2:
        raise SystemExit("This scene has no route. Serve a project, not a splat file.")
    return stops, np.array([np.linalg.inv(stop.rig_from_world)[:3, 3] for stop in stops])


def solid_points(view: View, seen: Observation) -> np.ndarray:
    """Depth at an edge is a mix of near and far, and would put points in thin air."""
    slope = np.hypot(*np.gradient(seen.depth))
    rows, columns = 2 * np.argwhere(((seen.alpha > 0.8) & (slope < 0.03 * seen.depth))[::2, ::2]).T
    return view.unproject(np.column_stack([columns, rows]) + 0.5, seen.depth[rows, columns])


def is_clear(places: np.ndarray, obstacles: np.ndarray, radius: float) -> bool:
    """With half a radius to spare."""
    return all((np.linalg.norm(obstacles - place, axis=1) < 1.5 * radius).sum() < MIN_HITS for place in places)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url", default="http://127.0.0.1:8642")
    parser.add_argument("--radius", type=float, help="of the agent: 0.5 m, or a 400th of a route that has no scale")
    parser.add_argument("--frames", type=Path, help="a folder for what the agent sees")
    options = parser.parse_args()

    def watch(step: int, seen: Observation) -> None:
        if options.frames:
            write_image(options.frames / f"{step:05}.jpg", seen.rgb)

    try:
        client = Client(options.url)
        length = np.linalg.norm(np.diff(captured_route(client)[1], axis=0), axis=1).sum()
    except ConnectionError:
        raise SystemExit(f"Nothing answers at {options.url}. Start `scenewright serve PROJECT` first.") from None
    radius = options.radius or (0.5 if client.info.unit == "m" else length / 400)
    trip = drive(client, radius, watch)
    farthest = np.abs(trip.offsets).max() * radius
    print(f"{'Arrived' if trip.arrived else 'Stopped'} after {len(trip.offsets) - 1} steps,", end=" ")
    print(f"at most {farthest:.2f} {client.info.unit} from the route")


if __name__ == "__main__":
    main()
