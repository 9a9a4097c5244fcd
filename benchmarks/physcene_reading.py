"""Seconds and memory to read plans: as they grow, and at the limits of each format."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import ezdxf
import numpy as np
from PIL import Image

from benchmarks.machine import describe_machine
from jaxgen import physcene

_READ = """
import resource, sys, time
from jaxgen.physcene import read_plans
start = time.perf_counter()
try:
    said = f"{len(read_plans(sys.argv[1], scale=0.005, notify=[].append))} rooms"
except ValueError as error:
    said = str(error).split(": ", 1)[1][:70]
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(f"{time.perf_counter() - start:.1f} s, {int(peak) // 1024} MB: {said}")
"""


def _rings(count: int, corners: int = 4) -> Iterator[np.ndarray]:
    """Rooms of about 4 x 4 m, ten in a row."""
    angles = np.pi / 4 + np.linspace(0, 2 * np.pi, corners + 1)
    ring = (2.8 if corners == 4 else 2) * np.column_stack([np.cos(angles), np.sin(angles)])
    return (ring + 4.1 * np.array(divmod(index, 10)) for index in range(count))


def _geojson(path: Path, count: int, corners: int = 4) -> Path:
    def feature(kind: str, name: str, points: list) -> dict:
        shape = {"type": kind, "coordinates": points}
        return {"type": "Feature", "properties": {"type": name}, "geometry": shape}

    rings = list(_rings(count, corners))
    features = [feature("Polygon", "bedroom", [ring.tolist()]) for ring in rings]
    doors = (ring[0] - [[0.5, 0], [1.4, 0]] for ring in rings if corners == 4)
    features += [feature("LineString", "door", door.tolist()) for door in doors]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def _dxf(path: Path, count: int, lines: int = 0, layer: str = "WALL", length: float = 0.3) -> Path:
    """Rooms, and some lines that are strewn over them."""
    space, rng = (document := ezdxf.new(units=6)).modelspace(), np.random.default_rng(0)
    for ring in _rings(count):
        space.add_lwpolyline(ring.tolist(), dxfattribs={"layer": "WALL"})
        space.add_line(*(ring[0] - [[0.5, 0], [1.4, 0]]), {"layer": "DOOR"})
    for start in rng.uniform(0, 38, (lines, 2)):
        space.add_line(start, start + rng.uniform(-length, length, 2), {"layer": layer})
    document.saveas(path)
    return path


def _image(path: Path, noise: float) -> Path:
    pixels = np.zeros((6300, 6300), np.uint8)
    pixels[300:-300, 300:-300] = 255
    specks = np.random.default_rng(0).random((630, 630)) < noise
    Image.fromarray(pixels ^ (255 * np.kron(specks, np.ones((10, 10), np.uint8)))).save(path)
    return path


def _seconds(path: Path) -> float:
    start = time.perf_counter()
    physcene.read_plans(path, notify=[].append)
    return time.perf_counter() - start


def main() -> None:
    print(describe_machine())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for write, ending in ((_geojson, "geojson"), (_dxf, "dxf")):
            paths = (write(folder / f"{count}.{ending}", count) for count in (20, 200))
            few, many = (min(_seconds(path) for _ in range(5)) for path in paths)
            print(f"{ending}: 20 rooms {few:.3f} s, 200 rooms {many / few:.1f} times that")
        for path in (
            _geojson(folder / "round_rooms.geojson", 200, 98),
            _geojson(folder / "most_corners.geojson", 200, 990),
            _dxf(folder / "furnished.dxf", 100, 150_000, "FURN"),
            _dxf(folder / "unnamed_lines.dxf", 100, 19_000, "0"),
            _dxf(folder / "loose_walls.dxf", 100, 2_900),
            _dxf(folder / "crossing_walls.dxf", 100, 2_900, length=1.5),
            _dxf(folder / "most_walls.dxf", 100, 19_000),
            _image(folder / "largest.png", 0),
            _image(folder / "speckled.png", 0.1),
            _image(folder / "noise.png", 0.45),
        ):
            done = subprocess.run([sys.executable, "-c", _READ, path], capture_output=True)
            print(f"{path.name}: {(done.stdout or done.stderr).decode().strip()}", flush=True)


if __name__ == "__main__":
    main()
