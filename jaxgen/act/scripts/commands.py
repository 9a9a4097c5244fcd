"""One step of a script."""

import dataclasses
from typing import Annotated, Any, Literal

import pydantic

Action = Literal[
    "go", "turn", "wait", "sit", "stand", "pick_up", "put", "push", "pull", "open", "close"
]
_Amount = Annotated[float, pydantic.Field(gt=0, le=600)]
_Name = Annotated[str, pydantic.Field(max_length=200)]

FIELDS: dict[str, tuple[str, ...]] = {
    "go": ("object", "room", "away", "metres", "direction"),
    "turn": ("object", "direction", "degrees"),
    "wait": ("seconds",),
    "sit": ("object", "room", "near", "seconds"),
    "stand": (),
    "pick_up": ("object", "room", "near", "away", "hand"),
    "put": ("object", "room", "on", "into"),
    **dict.fromkeys(("push", "pull"), ("object", "room", "near", "hand", "metres", "direction")),
    **dict.fromkeys(("open", "close"), ("object", "room", "near", "hand")),
}
"""Those that each action follows."""

BACK = "place where it was"
"""As the `object` of `go`, where the person last came from; as `on`, where a thing first lay."""

_AIMS = {"go": "to", "sit": "on", "turn": "to face"}


@dataclasses.dataclass(frozen=True)
class Command:
    """`object`, `on`, `into`, `near` and `away` are categories or ids, and `room` a type.

    `near` is what the object is on, in or by, and `away` what it is not on, or what the person
    leaves. In JSON, `into` may be written `in`.
    """

    action: Action
    object: _Name = ""
    room: _Name = ""
    on: _Name = ""
    into: _Name = ""
    near: _Name = ""
    away: _Name = ""
    hand: Literal["", "left", "right", "one", "both"] = ""
    direction: Literal["", "left", "right", "forward", "backward"] = ""
    metres: _Amount | None = None
    seconds: _Amount | None = None
    degrees: _Amount | None = None
    speed: Annotated[float, pydantic.Field(ge=0.3, le=1.6)] = 1.0

    @property
    def fields(self) -> dict[str, Any]:
        """Those that are given, as JSON has them."""
        usual = vars(Command(self.action)) | {"action": None}
        return {name: value for name, value in vars(self).items() if value != usual[name]}

    def __str__(self) -> str:
        """
        >>> str(Command("put", "book", on="desk", room="office")), str(Command("sit", near="desk"))
        ('put the book on the desk in the office', 'sit down at the desk')
        """
        action, goes = self.action, self.action == "go"
        down = (action == "sit" and not self.object) or (
            action == "put" and not self.on + self.into
        )
        verb = {"stand": "stand up", "pick_up": "pick up"}.get(action, action) + " down" * down
        phrases = [
            (_AIMS.get(action, ""), self.object), ("on", self.on), ("into", self.into),
            ("from" if action == "pick_up" else "at", self.near), ("away from", self.away * goes),
            ("to" if goes and not self.object else "in", self.room),
        ]  # fmt: skip
        words = [verb, *(f"{word} the {name}" for word, name in phrases if name)]
        amounts = {"{:g} m": self.metres, "for {:g} s": self.seconds, "{:g} degrees": self.degrees}
        words += [form.format(value) for form, value in amounts.items() if value]
        hands = {"": "", "one": "with one hand", "both": "with both hands"}
        words += [self.direction, hands.get(self.hand, f"with the {self.hand} hand")]
        words += ["slowly" * (self.speed < 1) + "quickly" * (self.speed > 1)]
        return " ".join(" ".join(words).replace("the another", "another").split())
