"""The plans that a `jaxgen physcene` command is given, and what it says of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from jaxgen.cli.terminal import warn
from jaxgen.errors import Notify, require

if TYPE_CHECKING:
    from jaxgen.physcene.pipeline.scenes.house import House, HouseScene
    from jaxgen.physcene.pipeline.scenes.scene import Scene
    from jaxgen.physcene.plans.findings import Findings
    from jaxgen.physcene.plans.plan import Plan

_LARGE_ROOM = 100  # Square metres.


class Reading(NamedTuple):
    """The flags that say how plans are read."""

    units: str | None
    scale: float | None
    layers: str | None
    retype: Sequence[str]
    choose_types: bool = True
    wished: bool = False  # Pieces are asked for, so a lone room is no closet, however small.

    def _new_types(self) -> dict[int, str]:
        types = {}
        for entry in filter(str.strip, ",".join(self.retype).split(",")):
            number, _, name = (part.strip() for part in entry.partition("="))
            fine = number.isdecimal() and len(number) < 6 and bool(name)
            require(fine, f"--retype: can't read {entry!r:.60}; write --retype 3=office")
            types[int(number)] = name
        return types

    def of(
        self, paths: Sequence[Path], notify: Notify = warn
    ) -> "dict[Path, tuple[list[Plan], Findings]]":
        """Each file's rooms with their types, and what was left out."""
        from jaxgen.io.documents import naming
        from jaxgen.physcene.plans.read import read_with_findings
        from jaxgen.physcene.plans.untyped import retyped, with_types

        require_units(self.units)
        types, layers, read = self._new_types(), self.layers.split(",") if self.layers else (), {}
        require(not types or len(paths) == 1, "--retype numbers the rooms of one file; give one")
        for path in paths:
            plans, findings = read_with_findings(path, self.units, self.scale, layers, notify)
            with naming(f"{path}: --retype"):
                plans = retyped(plans, types)
            if self.choose_types and (len(plans) > 1 or not self.wished):
                notes = list[str]()
                plans = with_types(plans, notes.append)
                for note in notes:
                    notify(f"{path}: {note}; --retype NUMBER=TYPE changes one")
            read[path] = plans, findings
        return read


class Input(NamedTuple):
    stem: str
    source: str
    plan: "Plan | House | None"
    is_passage: bool = False  # A hall or a closet that --separate took out of its house.

    @property
    def rooms(self) -> "list[tuple[str, Plan | None]]":
        """Each room that is sure to get furniture, and where it comes from."""
        from jaxgen.physcene.pipeline.scenes.house import House
        from jaxgen.physcene.plans.room_types import PASSAGES

        if not isinstance(self.plan, House):
            return [(self.source, self.plan)]
        plans = enumerate(self.plan.plans)
        return [(f"{self.source}: rooms[{i}]", p) for i, p in plans if p.room not in PASSAGES]


def require_units(units: str | None) -> None:
    from jaxgen.io.documents import naming
    from jaxgen.io.units import metres_in

    if units is not None:
        with naming("--units"):
            metres_in(units)


def inputs_of(paths: list[Path], reading: Reading, no_plan: bool, separate: bool) -> list[Input]:
    from jaxgen.io.documents import naming
    from jaxgen.physcene.pipeline.scenes.house import House, with_shared_doors
    from jaxgen.physcene.plans.read import example_plan
    from jaxgen.physcene.plans.room_types import PASSAGES, is_empty_type

    alone = "--no-plan samples without a plan: give it or a PLAN, not both"
    require(not (no_plan and paths), alone)
    read = reading.of(paths)
    if not paths:
        return [Input("room", "", None) if no_plan else Input("example", "", example_plan())]
    inputs: dict[str, Input] = {}
    for path in paths:
        plans = read[path][0]
        with naming(path):
            whole = len(plans) > 1 and not separate
            parts: Sequence = [House(tuple(plans))] if whole else with_shared_doors(plans)
        for index, plan in enumerate(parts):
            new = Input(path.stem, str(path), plan)
            if len(parts) > 1:
                stem, source = f"{path.stem}_room{index}", f"{path}: rooms[{index}]"
                new = Input(
                    stem,
                    source,
                    plan,
                    plans[index].room in PASSAGES or is_empty_type(plans[index].room),
                )
            old = inputs.setdefault(new.stem.casefold(), new)
            clash = f"{old.source} and {new.source} would share output names; rename one"
            require(old is new, clash)
    return list(inputs.values())


def without_passages(inputs: list[Input], types: Sequence[str]) -> list[Input]:
    """All but the halls, unless the model has `types` of room that cover them."""
    from jaxgen.physcene.plans.room_types import stays_empty

    passages = [item for item in inputs if item.is_passage]
    halls = [i for i in passages if any(p and stays_empty(p.room, types) for _, p in i.rooms)]
    require(
        len(halls) < len(inputs), "there are only halls, closets and such, which are left empty"
    )
    if halls:
        more = f", like {len(halls) - 1} more" * (len(halls) > 1)
        warn(f"{halls[0].source}: a room of its type gets no furniture, so it is left out{more}")
    return [item for item in inputs if item not in halls]


def kept_input(path: Path, kept: "Scene | HouseScene", given: list[Input] | None) -> Input:
    """The plan that `--keep` completes: the scene's own, or the one `given`."""
    import shapely

    from jaxgen.io.documents import naming
    from jaxgen.physcene.export.staging.stage import require_names
    from jaxgen.physcene.pipeline.scenes.house import House, HouseScene

    own = Input(path.stem, str(path), kept.house if isinstance(kept, HouseScene) else kept.plan)
    item, *more = given or [own]
    with naming(path):
        require(not more, "--keep completes one plan, but several are given")
        require_names(kept.objects)
        plans = item.plan.plans if isinstance(item.plan, House) else [*filter(None, [item.plan])]
        for thing in kept.objects if plans else ():
            inside = any(shapely.contains_xy(plan.polygon, *thing.position[:2]) for plan in plans)
            require(inside, f"{thing.id!r:.60} lies outside the plan of {item.source}")
    return item


def warn_of_halls(inputs: list[Input]) -> None:
    """Feet read as metres give a floor that is large, but within the limits."""
    from jaxgen.physcene.plans.read import options_for

    for source, plan in (room for item in inputs for room in item.rooms):
        if plan is not None and (area := plan.polygon.area) > _LARGE_ROOM:
            takes_units = "units" in options_for(Path(source.partition(": rooms[")[0]))
            advice = "; if in feet, pass --units ft" * takes_units
            warn(f"{source}: {area:.0f} square metres is large{advice}")


def warn_of_types(inputs: list[Input], known: Sequence[str]) -> None:
    from jaxgen.physcene.pipeline.scenes.house import House
    from jaxgen.physcene.plans.room_types import note_unknown_types

    given = (item.plan for item in inputs if item.plan)
    plans = (p for each in given for p in (each.plans if isinstance(each, House) else [each]))
    note_unknown_types((plan.room for plan in plans), known, warn)


def warn_of_unused(paths: list[Path], **given: str | float | None) -> None:
    from jaxgen.physcene.plans.read import options_for

    readers = {"units": "JSON, DXF and GeoJSON plans", "scale": "mask images", "layers": "DXF"}
    for name, value in given.items():
        if value is not None and not any(name in options_for(path) for path in paths):
            warn(f"--{name} was ignored: it is only for {readers[name]}")


def warn_of_strays(kept: "Scene | HouseScene") -> None:
    """Moving a table in a scene file leaves what lay on it in the air."""
    from jaxgen.physcene.pipeline.retrieval import Retriever
    from jaxgen.physcene.pipeline.scenes.house import rooms_of
    from jaxgen.physcene.pipeline.scenes.scene import fall_of

    by_id = {
        item.id: item for room in rooms_of(kept) for item in Retriever().furnished(room).objects
    }
    for item, support in ((o, by_id[o.on]) for o in by_id.values() if o.on is not None):
        name, under = f"{item.id!r:.60}", f"{support.id!r:.60}"
        if (fall := fall_of(item, support)) == float("inf"):
            warn(f"{name} is kept, but does not rest on {under}, so it may fall")
        elif fall > 0.01:
            warn(f"{name} does not rest on {under}, so it was lowered on to it")
