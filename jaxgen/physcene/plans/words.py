"""The one vocabulary of all formats: what the names of layers, blocks, features and rooms say.

It covers the AIA's layer names, and the commonest German, French, Spanish and Italian words. Where
a name says nothing, geometry decides.
"""

import functools
import re
import unicodedata
from collections.abc import Collection
from typing import Literal

from jaxgen.physcene.furniture.names import snake_case

Role = Literal["note", "opening", "door", "window", "stairs", "clutter", "wall", "room"]
"""An `opening` is a door or a window."""

_STAIRS = r"stair(case|way|well)?|strs|\w*treppen?|escalier|escalera"
# The first role with a whole word in the name wins: A-DOOR-IDEN is a note, and WALL_DOORS a door.
# A pattern with \w* also finds the end of a compound, such as Innentüren.
_ROLES: dict[Role, str] = {
    "note": "anno|annotation|iden|tag|text|txt|label|name|note|dim|dimension|defpoint|grid|axis|axe"
    "|title|titleblock|ttlb|border|sheet|legend|viewport|patt|pattern|centerline|centreline|ovhd",
    "door": r"door|doorway|tur|\w*tuer|\w*tue?ren|(innen|aussen|haus|schiebe)tur"
    "|porte|puerta|porta",
    "window": r"window|win|glaz|glazing|\w*fenster|fenetre|ventana|finestra|finestre",
    "opening": "opening|doors?windows?|windows?doors?|oe?ffnung(en)?|ouverture|hueco|abertura",
    "stairs": _STAIRS,
    "clutter": "furn|furniture|furnishing|fixture|fixt|pfix|eqpm|equipment|appliance|casework|case"
    "|sanitary|plumbing|elec|electrical|light|lighting|ceiling|clng|roof|plant|tree|bed|stem"
    r"|foundation|footing|footer|fndn|sofa|table|chair|desk|wardrobe|cabinet|sink|\w*moe?bel"
    "|mobilier|meuble|mueble|mobiliario|arredo|arredi",
    "wall": r"(dry|int|ext)?wall|partition|column|col|pillar|\w*wand|\w*wae?nde|mauer(werk)?|mur"
    "|cloison|muro|muri|pared|parede|pareti",
    "room": "room|space|area|raum|raume|raeume|piece",
}
_DINING = "dining|dinette|breakfast|comedor|esszimmer|essen|salle_a_manger|pranzo"
_SITTING = (
    r"living|lounge|family|sitting|great_room|reception|den\b|wohn|salon|sala\b"
    "|sejour|soggiorno"
)
_ROOM_TYPES = {
    "bedroom": r"bed_?room|bedrm|bdrm|(bed|br)_?\d|(master|guest|kids?)_(bed|room|suite)|mbr"
    "|nursery|schlaf"
    "|kinderzimmer|chambre|dormitorio|recamara|habitacion|letto",
    "living_room": f"{_SITTING}|{_DINING}",
    "kitchen": r"kitchen|kit\b|kuche|kueche|kochen|cuisine|cocina|cucina",
    "bathroom": r"bath|toil|shower|restroom|washroom|powder|lavatory|en_?suite|w_?c\b|wc_"
    r"|bad\b|bad_|badezimmer|dusche|salle_de?_(bain|eau)|sdb|bano|aseo|bagno",
    "garage": "garage|carport|garaje|cochera|autorimessa",
    "deck": "deck|porch|patio|terra[csz]|balc[oó]n|balkon|veranda|loggia|courtyard|yard|garden",
    "stairs": rf"({_STAIRS})s?\b|({_STAIRS})s?_|lift\b|elevator|aufzug",
    "closet": r"closet|clo\b|w_?i_?[cr]\b|wardrobe|robe\b|dressing|pantry|larder|stor(e|age)|linen"
    "|cupboard|abstell|ankleide|placard|cellier|despensa|trastero|vestidor|ripostiglio",
    "utility": "util|laundry|mud_?room|boiler|mechanical|hwr|technik|buanderie|lavander|lavadero",
}
_WEAK_TYPES = {
    "hall": "hall|corridor|landing|entrance|entry|foyer|lobby|vestibul|flur|diele|couloir|entree"
    "|degagement|pasillo|recibidor|corridoio|ingresso",
    "studio": "studio|bedsit|monolocale",
    "office": "office|study|buro|buero|arbeitszimmer|bureau|despacho|ufficio",
}
"""Types that count only where no other is named, in this order: ENTRY may label a door, and STUDY
a corner of a room."""

OTHER = "other"
EMPTY = ("garage", "deck", "stairs", "closet", "utility", "passage", OTHER)
"""The types of room that get no furniture."""

# Words of a sheet, a size or a level, which name no use of a room.
_IDLE = re.compile(
    "(room|space|area|unit|zone|raum|zimmer|piece|floor|plan|level|scale|ground|first|second|north"
    "|note|ceiling|height|clg|ffl|sqm|sqft|feet|polygon|feature|untitled|down|yes|and|the|new)s?"
)
_MOST_WORDS = 3


def _unspaced(text: str) -> str:
    """
    >>> _unspaced("G A R A G E  2"), _unspaced("Room A B")
    ('GARAGE  2', 'Room A B')
    """
    return re.sub(r"\b([^\W\d_] ){2,}[^\W\d_]\b", lambda run: run[0].replace(" ", ""), text[:300])


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", _unspaced(name).replace("ß", "ss"))
    return snake_case("".join(c for c in letters if not unicodedata.combining(c)))


@functools.lru_cache(maxsize=4096)
def role_of(name: str) -> Role | None:
    """What a name stands for, if it says. An external reference's prefix says nothing.

    >>> [role_of(name) for name in ("A-WALL-FULL", "Innentüren", "Door900", "Outdoor", "0")]
    ['wall', 'door', 'door', None, None]
    >>> [role_of(name) for name in ("Roof Terrace|A-WALL", "Grid$0$A-GLAZ", "Doors and windows")]
    ['wall', 'window', 'opening']
    """
    words = re.findall("[a-z]+", _plain(re.split(r"\||\$\d+\$", name)[-1]))
    roles = [r for r, x in _ROLES.items() if any(re.fullmatch(f"({x})s?", w) for w in words)]
    return "opening" if roles[:2] == ["door", "window"] else next(iter(roles), None)


@functools.lru_cache(maxsize=4096)
def room_type_of(text: str) -> str | None:
    """The room type that some text names last: an English name ends with its noun.

    >>> [room_type_of(text) for text in ("BED 2", "Küche 9,5 m²", "Family bath", "Store", "Gym")]
    ['bedroom', 'kitchen', 'bathroom', 'closet', None]
    >>> room_type_of("Hallway"), room_type_of("Dining hall"), room_type_of("Bedroom with closet")
    ('hall', 'dining_room', 'bedroom')
    >>> [room_type_of(text) for text in ("Living / kitchen", "Kitchen / dining", "Living / study")]
    ['living_kitchen', 'kitchen_living', 'living_room']
    """
    plain = re.split("_(?:with|mit|avec|con)_", _plain(text))[0]

    def find(pattern: str) -> re.Match[str] | None:
        return re.search(f"(?<![a-z])({pattern})", plain)

    found = {room: match.start() for room, x in _ROOM_TYPES.items() if (match := find(x))}
    if re.search("[/+&,]", text) and found.keys() - EMPTY:  # In a list, no noun comes last.
        found = {room: at for room, at in found.items() if room not in EMPTY}
    if not found:
        return next((room for room, pattern in _WEAK_TYPES.items() if find(pattern)), None)
    last = max(found, key=found.__getitem__)
    if last == "kitchen":
        return "living_kitchen" if find(_SITTING) else last
    if last == "living_room" and ("kitchen" in found or find("wohnkue?che")):
        return "kitchen_living"
    return "dining_room" if last == "living_room" and not find(_SITTING) else last


def label_type(text: str) -> str | None:
    """What text in a room makes of it. A name that is not known is `OTHER`, and a remark nothing.

    >>> [label_type(text) for text in ("GYM", "Room 12", "14.2 sqm", "WALL BETWEEN GARAGE AND DEN")]
    ['other', None, None, None]
    """
    room, words = (
        room_type_of(text),
        re.findall(r"[^\W\d_]{3,}|[^\W\d_\x00-\u2e7f]+", _unspaced(text)),
    )
    if len(words) > _MOST_WORDS:
        return room if room not in EMPTY and room_type_of(" ".join(words[:2])) else None
    return room or (OTHER if any(not _IDLE.fullmatch(word.lower()) for word in words) else None)


def weakness(room: str) -> int:
    """Of several labels in one room, the least weak gives its type."""
    order = [*_WEAK_TYPES, *EMPTY]
    return order.index(room) if room in order else -1


def joint_type(rooms: Collection[str]) -> str | None:
    """The type of a space with these labels, of which the first is the largest.

    >>> joint_type(["kitchen", "hall", "living_room"]), joint_type(["closet", "bedroom"])
    ('living_kitchen', 'bedroom')
    """
    if {"kitchen", "living_kitchen", "kitchen_living"} & {*rooms}:
        if {"bedroom", "studio"} & {*rooms}:
            return "studio"
        if {"living_room", "living_kitchen"} & {*rooms}:
            return "living_kitchen"
        return "kitchen_living" if {"dining_room", "kitchen_living"} & {*rooms} else "kitchen"
    best = min(rooms, key=weakness, default=None)
    return "living_room" if best == "dining_room" and "living_room" in rooms else best
