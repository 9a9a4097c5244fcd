"""The teacher's clearances and sizes, in metres. docs/physcene/teacher.md gives their sources."""

from typing import NamedTuple


class Size(NamedTuple):
    depth: float
    width: float
    height: float


class Clearances(NamedTuple):
    """The floor that is kept free."""

    passage: float  # On the way from each door to each piece.
    door: float  # Inside a door.
    bed_side: float
    bed_foot: float
    storage: float  # Before a wardrobe or a chest of drawers.
    behind_chair: float
    work_aisle: float
    fixture: float  # Before a toilet, basin, bath or shower.
    toilet_side: float  # From a toilet's centre line.
    landing: float  # Worktop beside a stove or a fridge.
    preparation: float  # Worktop between the sink and the stove.


RECOMMENDED = Clearances(0.6, 0.9, 0.61, 0.76, 0.8, 0.5, 1.07, 0.76, 0.46, 0.38, 0.9)
REDUCED = Clearances(0.55, 0.8, 0.55, 0.6, 0.7, 0.42, 0.95, 0.61, 0.4, 0.3, 0.6)
LEAST = Clearances(0.45, 0.6, 0.48, 0.45, 0.6, 0.35, 0.8, 0.53, 0.33, 0.3, 0.3)

DRAWER, CABINET_DOOR, WARDROBE_DOOR, APPLIANCE_DOOR = 0.4, 0.52, 0.55, 0.7
"""How far each opens."""

LEG_ROOM = (0.38, 0.46)  # From a seat to the coffee table.
VIEWING = (1.55, 4.0)  # From a sofa's front to its TV stand's.
PLACE_SETTING = 0.61  # Of a table's edge, for each diner.
TUCK = (0.04, 0.12)  # Of a chair, under its table.
WORK_TRIANGLE = 7.9  # The most for the way from sink to stove to fridge and back.
EYE_LEVEL = 1.5  # The middle of a picture on a bare wall.
ABOVE_FURNITURE = (0.18, 0.3)  # To the lower edge of a picture.
ABOVE_TABLE = 0.85  # To a pendant lamp.
PICTURE_SHARE = (0.5, 0.72)  # Of the width of the piece below it.

SIZES = {
    # The least and the greatest, as depth, width and height.
    "double_bed": ((2.0, 1.4, 0.85), (2.15, 1.9, 1.15)),
    "single_bed": ((1.95, 0.9, 0.7), (2.08, 1.2, 1.0)),
    "nightstand": ((0.33, 0.35, 0.48), (0.45, 0.58, 0.62)),
    "wardrobe": ((0.56, 0.8, 1.95), (0.62, 2.4, 2.3)),
    "dresser": ((0.42, 0.75, 0.78), (0.52, 1.6, 1.05)),
    "sideboard": ((0.4, 1.1, 0.75), (0.5, 2.0, 0.9)),
    "console": ((0.3, 0.7, 0.78), (0.38, 1.3, 0.86)),
    "bench": ((0.35, 0.8, 0.43), (0.45, 1.4, 0.48)),
    "sofa": ((0.85, 1.5, 0.78), (1.02, 2.7, 0.92)),
    "loveseat": ((0.82, 1.4, 0.78), (0.95, 1.9, 0.9)),
    "arm_chair": ((0.74, 0.7, 0.78), (0.92, 0.95, 1.0)),
    "ottoman": ((0.4, 0.45, 0.38), (0.55, 0.7, 0.45)),
    "coffee_table": ((0.45, 0.8, 0.36), (0.72, 1.3, 0.46)),
    "side_table": ((0.36, 0.36, 0.48), (0.52, 0.52, 0.6)),
    "tv_stand": ((0.36, 1.0, 0.42), (0.48, 1.9, 0.58)),
    "bookcase": ((0.28, 0.6, 1.7), (0.4, 1.6, 2.1)),
    "pantry_shelves": ((0.35, 0.55, 1.6), (0.45, 1.2, 2.0)),
    "low_shelves": ((0.3, 0.7, 0.75), (0.4, 1.5, 1.15)),
    "desk": ((0.55, 0.95, 0.73), (0.78, 1.75, 0.77)),
    "office_chair": ((0.56, 0.56, 0.9), (0.64, 0.64, 1.15)),
    "filing_cabinet": ((0.42, 0.42, 0.68), (0.55, 0.9, 1.1)),
    "dining_table": ((0.72, 0.7, 0.74), (1.08, 2.6, 0.77)),
    "chair": ((0.46, 0.42, 0.8), (0.53, 0.48, 0.98)),
    "stool": ((0.35, 0.36, 0.62), (0.42, 0.42, 0.7)),
    "fridge": ((0.62, 0.55, 1.6), (0.72, 0.9, 1.95)),
    "stove": ((0.6, 0.55, 0.9), (0.6, 0.85, 0.9)),
    "kitchen_sink": ((0.6, 0.55, 0.9), (0.6, 1.0, 0.9)),
    "island": ((0.7, 1.2, 0.9), (1.0, 2.6, 0.9)),
    "toilet": ((0.62, 0.37, 0.74), (0.74, 0.44, 0.84)),
    "basin": ((0.38, 0.48, 0.95), (0.56, 1.15, 1.02)),
    "bathtub": ((0.7, 1.5, 0.54), (0.92, 1.9, 0.6)),
    "shower": ((0.76, 0.76, 1.95), (1.0, 1.4, 2.1)),
    "washing_machine": ((0.58, 0.6, 0.85), (0.66, 0.64, 0.9)),
    "linen_cupboard": ((0.35, 0.45, 1.7), (0.55, 1.1, 2.0)),
    "shoe_cabinet": ((0.24, 0.55, 0.8), (0.36, 1.15, 1.15)),
    "coat_rack": ((0.36, 0.36, 1.7), (0.46, 0.46, 1.85)),
    "floor_lamp": ((0.3, 0.3, 1.45), (0.44, 0.44, 1.8)),
    "house_plant": ((0.32, 0.32, 0.7), (0.6, 0.6, 1.6)),
    "laundry_hamper": ((0.32, 0.36, 0.52), (0.42, 0.52, 0.68)),
    "garbage_can": ((0.26, 0.28, 0.45), (0.36, 0.42, 0.68)),
    "waste_basket": ((0.2, 0.2, 0.26), (0.28, 0.28, 0.36)),
    "toy_box": ((0.36, 0.45, 0.3), (0.45, 0.75, 0.42)),
    "dog_bed": ((0.5, 0.6, 0.16), (0.72, 0.9, 0.24)),
    "safe": ((0.38, 0.36, 0.38), (0.5, 0.48, 0.6)),
    "cart": ((0.38, 0.55, 0.8), (0.5, 0.8, 1.1)),
    "room_decor": ((0.28, 0.28, 0.9), (0.38, 0.38, 1.4)),
    "vacuum_cleaner": ((0.28, 0.3, 0.95), (0.34, 0.38, 1.1)),
    "garbage_bag": ((0.38, 0.38, 0.45), (0.5, 0.5, 0.6)),
    "boots": ((0.25, 0.22, 0.35), (0.3, 0.28, 0.46)),
    "basket_ball": ((0.24, 0.24, 0.24), (0.24, 0.24, 0.24)),
    "baseball_bat": ((0.06, 0.06, 0.7), (0.07, 0.07, 0.85)),
    "plunger": ((0.13, 0.13, 0.45), (0.16, 0.16, 0.56)),
    "picture": ((0.03, 0.4, 0.4), (0.03, 1.0, 0.8)),
    "long_mirror": ((0.03, 0.4, 1.3), (0.03, 0.6, 1.6)),
    "wall_shelf": ((0.2, 0.6, 0.18), (0.26, 1.1, 0.3)),
    "wall_lamp": ((0.14, 0.14, 0.2), (0.2, 0.2, 0.28)),
    "ceiling_lamp": ((0.3, 0.3, 0.12), (0.6, 0.6, 0.35)),
}
