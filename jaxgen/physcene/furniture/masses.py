"""What things really weigh. A design's parts are solid, and so too heavy when it is built large."""

from jaxgen.physcene.furniture.library import kin_of

_HEAVIEST = {
    "alarm_clock": 0.4, "apple": 0.22, "book": 1.0, "bottle": 0.8, "bowl": 0.7, "bread": 0.8,
    "candle": 0.4, "cell_phone": 0.22, "cup": 0.35, "desk_lamp": 2.0, "dish_sponge": 0.03,
    "laptop": 2.2, "mug": 0.4, "pillow": 0.9, "plate": 0.7, "pot": 2.2, "remote_control": 0.15,
    "soap_bottle": 0.5, "television": 18.0, "tissue_box": 0.25, "toaster": 2.2,
    "toilet_paper": 0.18, "tomato": 0.18, "vase": 1.2, "wine_bottle": 1.3, "basket_ball": 0.62,
    "baseball_bat": 0.95, "plunger": 0.6, "house_plant": 15.0, "room_decor": 10.0,
}  # fmt: skip


def heaviest(category: str) -> float:
    """Kilograms: about the most that an ordinary one weighs, if that is known."""
    return _HEAVIEST.get(kin_of(category) or category, float("inf"))
