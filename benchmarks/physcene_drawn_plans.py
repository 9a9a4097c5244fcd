"""Scores on rooms that people drew: the example homes of Sweet Home 3D (eTeks, CC BY 3.0).

Give it the folder that holds their Home.xml files, under any names. Every room named as a bedroom,
living room, kitchen or bathroom is furnished, with the doors and windows on its walls.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from jaxgen import InputError, physcene
from jaxgen.cli.tables import print_table
from jaxgen.physcene.evaluation.metrics import LABELS, score

ROOM_TYPES = {"bed": "bedroom", "liv": "living_room", "kit": "kitchen", "bat": "bathroom"}
DOOR_SILL = 10  # Centimetres. An opening that starts lower is a door.


def openings(home: ElementTree.Element, level: str | None) -> Iterator[tuple[str, dict]]:
    for item in home.iter("doorOrWindow"):
        if item.get("level") == level:
            x, y, width, angle, sill = (
                float(item.get(key, 0)) for key in ("x", "y", "width", "angle", "elevation")
            )
            dx, dy = math.cos(angle) * width / 2, math.sin(angle) * width / 2
            ends = {"from": [x - dx, y - dy], "to": [x + dx, y + dy]}
            yield ("doors", ends) if sill < DOOR_SILL else ("windows", ends | {"sill": sill})


def drawn_rooms(folder: Path) -> Iterator[tuple[ElementTree.Element, str | None, physcene.Plan]]:
    """Each room's home, level and plan."""
    for path in sorted(folder.glob("*.xml")):
        home = ElementTree.parse(path).getroot()
        for room in home.iter("room"):
            if kind := ROOM_TYPES.get(room.get("name", "").lower()[:3]):
                outline = [[point.get("x"), point.get("y")] for point in room.iter("point")]
                plan = {"units": "cm", "room": kind, "outline": outline, "doors": [], "windows": []}
                for key, opening in openings(home, room.get("level")):
                    try:
                        physcene.parse_plan(plan | {key: [opening]})
                    except InputError:  # It is in another room's wall.
                        continue
                    plan[key].append(opening)
                yield home, room.get("level"), physcene.parse_plan(plan)


def drawn_plans(folder: Path) -> Iterator[physcene.Plan]:
    return (plan for _, _, plan in drawn_rooms(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-n", type=int, default=8, help="samples for each plan")
    parser.add_argument("--model")
    parser.add_argument("--picture", type=Path, help="draw each plan's first sample here")
    options = parser.parse_args()

    plans = list(drawn_plans(options.folder))
    scenes = physcene.furnish(plans, options.n, model=physcene.load_model(options.model))
    columns = {"all": score(scenes)}
    for room in ROOM_TYPES.values():
        columns[room] = score([scene for scene in scenes if scene.room == room])
    print_table(f"{len(plans)} drawn plans, {options.n} samples of each", LABELS, columns)
    if options.picture:
        physcene.write_png(options.picture, scenes[:: options.n], size=400)


if __name__ == "__main__":
    main()
