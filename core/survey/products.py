"""The files that a survey delivers, written as the tiles come."""

import math
import shutil
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import laspy
import numpy as np
import rasterio
from lazrs import LazrsError
from plyfile import PlyData, PlyElement
from pyproj import CRS
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning
from rasterio.transform import from_origin
from rasterio.windows import Window

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter
from scenewright.core.scene.georeference import Georeference
from scenewright.core.survey.frame_depth import FrameDepth
from scenewright.core.survey.fusion import HALO, TILE, Source, fuse
from scenewright.core.survey.painting import paint
from scenewright.core.survey.patches import Patch
from scenewright.core.survey.records import CLOUD, CLOUD_PLY, ORTHOPHOTO, SURFACE

NO_DATA = -9999.0
_MAX_CELLS = 200_000  # along a side
_OVERVIEW_CELLS, _OVERVIEW_PX = 1536, 3072
_GEOTIFF = {"driver": "GTiff", "tiled": True, "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
_VERTEX = np.dtype([*((axis, "<f8") for axis in "xyz"), *((name, "u1") for name in ("red", "green", "blue"))])


@dataclass(frozen=True, eq=False)
class Grid:
    """The surface model's cells, in the survey's local frame."""

    corner: Array
    cell: float
    width: int
    height: int
    zoom: int
    """The orthophoto's pixels along one cell."""

    @classmethod
    def around(cls, sources: list[Source], cell: float, zoom: int) -> "Grid":
        bounds = np.array([source.bounds for source in sources])
        low, high = np.floor(bounds.min(axis=(0, 1)) / cell), np.ceil(bounds.max(axis=(0, 1)) / cell) + 1
        if (high - low).max() > _MAX_CELLS:
            raise InputError(f"the map would be over {_MAX_CELLS:,} cells across; survey each site in its own project")
        width, height = (high - low).astype(int).tolist()
        return cls(np.array([low[0], high[1]]) * cell, cell, width, height, zoom)

    def tiles(self, sources: list[Source]) -> list[tuple[tuple[int, int], list[Source]]]:
        """The first row and column of each tile that some sources reach, and those sources."""
        reached = defaultdict(list)
        for source in sources:
            (left, bottom), (right, top) = (source.bounds - self.corner) / (self.cell, -self.cell)
            for row in range(max(int(top - HALO) // TILE, 0) * TILE, min(int(bottom + HALO), self.height), TILE):
                for column in range(max(int(left - HALO) // TILE, 0) * TILE, min(int(right + HALO), self.width), TILE):
                    reached[row, column].append(source)
        return sorted(reached.items(), key=lambda item: item[0])


def write_products(
    folder: Path, grid: Grid, sources: list[Source], place: Georeference | None, reporter: Reporter
) -> int:
    """The cloud, the surface model and the orthophoto. Returns the number of points."""
    offset, crs = (np.array(place.offset), place.crs or None) if place else (np.zeros(3), None)

    def raster(name: str, zoom: int, **kind: Any) -> Any:
        transform = from_origin(*(grid.corner + offset[:2]), grid.cell / zoom, grid.cell / zoom)
        size = {"width": grid.width * zoom, "height": grid.height * zoom}
        return rasterio.open(folder / name, "w", crs=crs, transform=transform, **size, **kind, **_GEOTIFF)

    def make(tile: tuple[tuple[int, int], list[Source]]) -> tuple[Array, ...]:
        (row, column), own = tile
        fused = fuse(grid.corner + np.array([column - HALO, HALO - row]) * grid.cell, grid.cell, own)
        return fused.heights[HALO:-HALO, HALO:-HALO], fused.points, *paint(fused, own, grid.zoom)

    tiles, count = grid.tiles(sources), 0
    with (
        rasterio.Env(GDAL_CACHEMAX=32 << 20),
        raster(SURFACE, 1, count=1, dtype="float32", nodata=NO_DATA, predictor=3) as surface,
        raster(ORTHOPHOTO, grid.zoom, count=4, dtype="uint8", photometric="RGB", alpha="YES", predictor=2) as photo,
        _as_os_errors(),
        _cloud_writer(folder, offset, crs) as add_points,
    ):
        surface.update_tags(HEIGHTS=place.height_datum or "metres" if place else "of unknown scale")
        made = reporter.map("Fusing", make, tiles)
        for ((row, column), _), (heights, points, picture, colours) in zip(tiles, made, strict=True):
            _write_tile(surface, np.nan_to_num(heights + np.float32(offset[2]), nan=NO_DATA)[None], row, column)
            _write_tile(photo, picture.transpose(2, 0, 1), row * grid.zoom, column * grid.zoom)
            if len(points):
                add_points(points + offset, colours)
            count += len(points)
    return count


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Such as a full disk."""
    try:
        yield
    except LazrsError as error:
        raise OSError(str(error)) from error


def _write_tile(raster: Any, bands: Array, row: int, column: int) -> None:
    bands = bands[:, : raster.height - row, : raster.width - column]
    raster.write(bands, window=Window(column, row, bands.shape[2], bands.shape[1]))


@contextmanager
def _cloud_writer(folder: Path, offset: Array, crs: str | None) -> Iterator[Any]:
    header = laspy.LasHeader(point_format=7, version="1.4")
    header.offsets, header.scales, header.generating_software = offset, np.full(3, 0.001), "Scenewright"
    if crs:
        header.add_crs(CRS(crs))
    with laspy.open(folder / CLOUD, "w", header=header) as laz, tempfile.TemporaryFile(dir=folder) as body:

        def add(points: Array, colours: Array) -> None:
            records = laspy.ScaleAwarePointRecord.zeros(len(points), header=header)
            records.x, records.y, records.z = points.T
            records.red, records.green, records.blue = colours.T.astype(np.uint16) * 257
            records.return_number = records.number_of_returns = np.ones(len(points), np.uint8)
            laz.write_points(records)
            body.write(np.rec.fromarrays([*points.T, *colours.T], dtype=_VERTEX).tobytes())

        yield add
        with (folder / CLOUD_PLY).open("wb") as ply:  # its header must give the count, so it comes last
            shape = PlyElement.describe(
                np.broadcast_to(np.zeros(1, _VERTEX), body.tell() // _VERTEX.itemsize), "vertex"
            )
            ply.write(f"{PlyData([shape], byte_order='<').header}\n".encode())
            body.seek(0)
            shutil.copyfileobj(body, ply)


def overview(folder: Path, grid: Grid, offset: Array, footprints: list[Array]) -> Patch:
    """The finished rasters, small enough for the window."""
    longer = max(grid.width, grid.height)
    shrink, zoom = math.ceil(longer / _OVERVIEW_CELLS), min(grid.zoom, _OVERVIEW_PX / longer)
    rows, columns = max(grid.height // shrink, 1), max(grid.width // shrink, 1)
    with (
        rasterio.Env(GDAL_CACHEMAX=32 << 20),
        rasterio.open(folder / SURFACE) as surface,
        rasterio.open(folder / ORTHOPHOTO) as photo,
    ):
        heights = surface.read(1, out_shape=(rows, columns), masked=True).filled(np.nan) - np.float32(offset[2])
        shape = 4, math.ceil(grid.height * zoom), math.ceil(grid.width * zoom)
        colours = photo.read(out_shape=shape, resampling=Resampling.nearest).transpose(1, 2, 0)
    return Patch.of(grid.corner, grid.cell * shrink, heights, colours, footprints)


def write_depth_tiff(path: Path, found: FrameDepth) -> None:
    """Depth and confidence as two 16-bit bands, each with the scale that gives its true values."""
    (levels, step), (height, width) = found.levels, found.depth.shape
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = {"count": 2, "dtype": "uint16", "nodata": 0, "predictor": 2, "interleave": "band"}
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.open(path, "w", width=width, height=height, **kind, **_GEOTIFF) as file,
    ):
        file.write(np.stack([levels, found.confidence]))
        file.descriptions, file.scales = ("depth", "confidence"), (step, 1 / 255)
