"""The designs to choose among, by category."""

import dataclasses
import functools

from jaxgen.errors import InputError
from jaxgen.physcene.furniture.designs.built_in import PLAIN, furniture_designs, small_designs
from jaxgen.physcene.furniture.piece import Design

_KIN = {
    "arm_chair": ("armchair", "lounge_chair", "lazy_sofa", "recliner"),
    "ceiling_lamp": ("pendant_lamp", "chandelier"),
    "clothes_dryer": ("dryer",),
    "counter_top": ("counter", "countertop", "kitchen_cabinet"),
    "desk": ("dressing_table",),
    "desk_lamp": ("table_lamp", "lamp_table"),
    "dining_table": ("table",),
    "dresser": ("cabinet", "chest_of_drawers", "sideboard", "storage_furniture", "cupboard"),
    "floor_lamp": ("lamp_standing", "standing_lamp"),
    "fridge": ("refrigerator",),
    "garbage_can": ("trash_can", "bin"),
    "house_plant": ("plant", "cactus"),
    "shelving_unit": ("shelf", "bookshelf", "bookcase", "wine_cabinet"),
    "side_table": ("nightstand", "end_table", "console_table", "bedside_table"),
    "sofa": ("couch", "loveseat"),
    "stool": ("chair_stool",),
    "wardrobe": ("closet",),
    "washing_machine": ("washer",),
}


@functools.cache
def _nouns() -> dict[str, str]:
    own = {design.category: design.category for design in (*furniture_designs(), *small_designs())}
    return own | {noun: category for category, nouns in _KIN.items() for noun in nouns}


@functools.lru_cache(maxsize=4096)
def kin_of(name: str, *, anywhere: bool = False) -> str | None:
    """The built-in category that a snake-case name ends in, or holds `anywhere`.

    >>> kin_of("double_bed"), kin_of("bed_single_a", anywhere=True), kin_of("piano")
    ('bed', 'bed', None)
    """
    padded = f"_{name}_"
    found = [n for n in _nouns() if (f"_{n}_" in padded if anywhere else padded.endswith(f"_{n}_"))]
    return _nouns()[max(found, key=len)] if found else None


@dataclasses.dataclass(frozen=True)
class Library:
    """The built-in designs and your `own`. With `only_own`, yours alone fill their categories."""

    own: tuple[Design, ...] = ()
    only_own: bool = False

    @functools.cached_property
    def _by_name(self) -> dict[str, Design]:
        return {d.name: d for d in (*self.own, *furniture_designs(), *small_designs(), PLAIN)}

    @functools.cached_property
    def _by_category(self) -> dict[str, tuple[Design, ...]]:
        return {}

    def designs(self, category: str) -> tuple[Design, ...]:
        """Those of a category, or of the same kin. A plain box stands for one that is unknown."""
        if category not in self._by_category:
            kin = kin_of(category) or category
            found = [d for d in self._by_name.values() if (kin_of(d.category) or d.category) == kin]
            mine = {design.name for design in self.own}
            own = [design for design in found if design.name in mine]
            self._by_category[category] = tuple(own if own and self.only_own else found or [PLAIN])
        return self._by_category[category]

    def named(self, name: str) -> Design:
        if name not in self._by_name:
            raise InputError(f"unknown piece {name!r:.100}; if it is your own, pass its --library")
        return self._by_name[name]


BUILT_IN = Library()
