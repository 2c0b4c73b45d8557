"""What a web map shows at a centre and zoom, and the features in it."""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from signoff.apps.grid.network.layers import Layer

TILE_PIXELS = 256
DETAIL_ZOOM = 13
MAX_FEATURES = 20_000
# In an overview, one feature stands for all the small ones in a square of this many pixels.
_CELL_PIXELS = 8
_MERCATOR_LIMIT = 85.0511


def _northing(lat: float) -> float:
    """Web Mercator's y, in the same degrees as longitude."""
    return math.degrees(math.asinh(math.tan(math.radians(np.clip(lat, -_MERCATOR_LIMIT, _MERCATOR_LIMIT)))))


def _latitude(northing: float) -> float:
    return math.degrees(math.atan(math.sinh(math.radians(northing))))


@dataclass(frozen=True)
class Viewport:
    lat: float
    lon: float
    zoom: float
    width: float = 1024
    height: float = 768

    @classmethod
    def fitting(cls, west: float, south: float, east: float, north: float) -> "Viewport":
        low, high = _northing(south), _northing(north)
        degrees_per_pixel = max((east - west) / cls.width, (high - low) / cls.height, 1e-5)
        zoom = math.floor(math.log2(360 / TILE_PIXELS / degrees_per_pixel))
        return cls(round(_latitude((low + high) / 2), 6), round((west + east) / 2, 6), max(zoom, 0))

    @property
    def detailed(self) -> bool:
        return self.zoom >= DETAIL_ZOOM

    @property
    def degrees_per_pixel(self) -> float:
        return 360 / TILE_PIXELS / math.pow(2, self.zoom)

    @property
    def bbox(self) -> list[float]:
        """West, south, east, north. West is the greater where the view crosses the antimeridian."""
        across, up = self.width / 2 * self.degrees_per_pixel, self.height / 2 * self.degrees_per_pixel
        west, east = ((self.lon + side + 180) % 360 - 180 for side in (-across, across))
        south, north = (_latitude(_northing(self.lat) + side) for side in (-min(up, 720), min(up, 720)))
        return [-180, south, 180, north] if across >= 180 else [west, south, east, north]

    def clip(self, layer: Layer, thin: bool = True) -> tuple[list[dict[str, Any]], int]:
        """The layer's features cut to the view, and how many more in it were left out for lack of room."""
        west, south, east, north = self.bbox
        spans = [(west, east)] if west < east else [(west, 180), (-180, east)]
        window = shapely.union_all([shapely.box(left, south, right, north) for left, right in spans])
        inside = np.sort(layer.index.query(window, predicate="intersects"))
        crowded = len(inside) > MAX_FEATURES or (thin and not self.detailed)
        shown = (self._thinned(layer, inside) if crowded else inside)[:MAX_FEATURES]
        geometries = layer.geometries[shown]
        if crowded or not self.detailed:
            geometries = shapely.simplify(geometries, self.degrees_per_pixel / 2)
        crossing = ~shapely.covers(window, geometries)
        geometries[crossing] = shapely.intersection(geometries[crossing], window)
        features = [
            {"type": "Feature", **layer.features[place], "geometry": json.loads(shapely.to_geojson(geometry))}
            for place, geometry in zip(shown.tolist(), geometries, strict=True)
            if not geometry.is_empty
        ]
        return features, len(inside) - len(shown)

    def _thinned(self, layer: Layer, places: Any) -> Any:
        bounds = shapely.bounds(layer.geometries[places]) / (_CELL_PIXELS * self.degrees_per_pixel)
        is_point = shapely.get_dimensions(layer.geometries[places]) == 0
        # Short lines join up into long ones, so they go only when there is no room for all.
        small = ((bounds[:, 2:] - bounds[:, :2]) < 1).all(axis=1) & (is_point | (len(places) > MAX_FEATURES))
        _, first = np.unique(np.floor(bounds[small, :2]), axis=0, return_index=True)
        return np.concatenate([places[~small], places[small][np.sort(first)]])
