"""A script as commands, from sentences or from a JSON list."""

import dataclasses
import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from jaxgen import rog
from jaxgen.act.names import PARTS, is_room
from jaxgen.errors import InputError, Notify, require
from jaxgen.io.documents import naming, parse, read_bytes, read_json

MAX_STEPS = 100

Action = Literal[
    "go", "turn", "wait", "sit", "stand", "pick_up", "put", "push", "pull", "open", "close"
]
_Amount = Annotated[float, pydantic.Field(gt=0, le=600)]
_Name = Annotated[str, pydantic.Field(max_length=200)]

_OWN: dict[str, tuple[str, ...]] = {
    "go": ("object", "room", "metres", "direction"),
    "turn": ("object", "direction", "degrees"),
    "wait": ("seconds",),
    "sit": ("object", "room", "near", "seconds"),
    "stand": (),
    "pick_up": ("object", "room", "near", "hand"),
    "put": ("object", "room", "on", "into"),
    **dict.fromkeys(("push", "pull"), ("object", "room", "near", "hand", "metres", "direction")),
    **dict.fromkeys(("open", "close"), ("object", "room", "near", "hand")),
}
"""The fields that each action follows."""

_ACTIONS = {"walk": "go", "face": "turn", "lift": "pick_up"}
_INTO = ("in", "into", "inside")
_TO = (*_INTO, "to", "toward", "towards", "on", "onto", "upon", "on to", "on top of", "for")
_NEAR = (
    "at",
    "by",
    "beside",
    "near",
    "next to",
    "close to",
    "in front of",
    "from",
    "off",
    "off of",
    "out of",
    "of",
)
_FLOOR = ("floor", "ground")


@dataclasses.dataclass(frozen=True)
class Command:
    """One step. `object`, `on`, `into` and `near` are categories or ids, and `room` a type.

    `near` is what the object is on, in or by. In JSON, `into` may be written `in`.
    """

    action: Action
    object: _Name = ""
    room: _Name = ""
    on: _Name = ""
    into: _Name = ""
    near: _Name = ""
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
        """As a clause that reads back as this command.

        >>> str(Command("put", "book", on="desk", room="office"))
        'put the book on the desk in the office'
        """
        aim = {"go": "to", "sit": "on", "turn": "to face"}.get(self.action, "")
        names = {aim: self.object, "on ": self.on, "into": self.into, "by": self.near}
        names["to " if self.action == "go" and not self.object else "in"] = self.room
        words = ["stand up" if self.action == "stand" else self.action.replace("_", " ")]
        words += [f"{word.strip()} the {name}".strip() for word, name in names.items() if name]
        words += ["down"] * (
            self.action in ("put", "sit") and not (self.on or self.into or (aim and self.object))
        )
        amounts = {"m": self.metres, "s": self.seconds, "degrees": self.degrees}
        words += [f"{value:g} {unit}" for unit, value in amounts.items() if value]
        hands = {"": "", "one": "with one hand", "both": "with both hands"}
        words += [self.direction, hands.get(self.hand, f"with the {self.hand} hand")]
        words += ["slowly" * (self.speed < 1) + "quickly" * (self.speed > 1)]
        return " ".join(filter(None, words))


def _of_json(step: Any) -> Command:
    if isinstance(step, Command):
        step = step.fields
    require(isinstance(step, Mapping), 'a step is an object, such as {"action": "stand"}')
    fields = {"into" if key == "in" else key: value for key, value in step.items()}
    if isinstance(action := fields.get("action"), str):
        fields["action"] = "_".join(action.lower().split())
    command = parse(Command, fields)
    spare = sorted(command.fields.keys() - {"action", "speed", *_OWN[command.action]})
    require(not spare, f"{command.action} takes no {' or '.join(spare)}")
    require(not (command.on and command.into), "give `on` or `in`, not both")
    return command


def _places(step: "rog.Step", action: str, notify: Notify) -> dict[str, str]:
    """The step's phrases as fields. `to` is where something is carried."""
    fields: dict[str, str] = {}
    aimed = action in ("go", "sit", "turn")
    if step.thing and (not aimed or action == "turn" or is_room(step.thing)):
        fields["room" if action == "go" else "object"] = step.thing
    for word, name in step.phrases:
        key = ""
        if is_room(name) and word in (*_TO, *_NEAR):
            key = "room" if action != "carry" or word not in _TO else "to room"
        elif (
            (name in _FLOOR and action != "sit") or action == "stand" or name in ("room", "way", "")
        ):
            continue
        elif (
            aimed
            and "object" not in fields
            and word in (*_TO, *_NEAR)
            and (action, word) != ("sit", "at")
        ):
            key = "object"
        elif action in ("put", "carry") and word in _TO and not {"on", "into"} & fields.keys():
            key = "into" if word in _INTO else "on"
        elif word in (*_NEAR, "on", "in", "inside") and action != "put":
            key = "near"
        if key and key not in fields:
            fields[key] = name
        else:
            notify(f'in "{step.words}", "{word} the {name}" is not followed')
    return fields


def _commands(steps: Sequence["rog.Step"], notify: Notify) -> Iterator[Command]:
    last, place, container, held, fresh = "", "", "", list[str](), list[str]()
    for step in steps:
        for note in rog.doubts_of(step):
            notify(note)
        action = _ACTIONS.get(step.action, step.action)
        if step.action in ("turn", "overhead") and step.thing:
            notify(f'"{step.words}" is no step of a take, so it is left out')
            continue
        if action not in (*_OWN, "carry"):
            continue
        fields: dict[str, Any] = _places(step, action, notify)
        if action in ("open", "close") and fields.get("object") in ("it", "them", None):
            fields["object"] = container if container and last not in fresh else last
        elif action in ("put", "carry") and fields.get("object") in ("it", "them", None):
            fields["object"] = held[-1] if held else last
        elif fields.get("object") in ("it", "them"):
            fields["object"] = last
        for key in ("on", "into", "near"):
            if fields.get(key) == "it":
                fields[key] = container if container and key != "on" else place
        if "near" in fields and fields.get("object", "").endswith(PARTS):
            fields["object"] = f"{fields.pop('near')} {fields['object']}"
        last = fields.get("object", last)
        fresh = [last] * (action == "go")
        place = fields.get("on") or (last if action == "go" else place)
        container = fields.get("into") or (last if action in ("open", "close") else container)
        way = {"back": "backward" * bool(step.metres), "around": ""}.get(step.way, step.way)
        way = "forward" if (action, step.way) == ("push", "back") and not step.metres else way
        fields |= {"hand": step.hands, "direction": way, "speed": step.speed}
        fields |= {"metres": step.metres, "seconds": step.seconds, "degrees": step.degrees}
        actions = [action]
        if action == "carry":
            placed = bool({"on", "into"} & fields.keys())
            actions = ["pick_up"] * (last not in held) + ["put" if placed else "go"]
        for each in actions:
            own = {k: x for k, x in fields.items() if x and k in ("speed", *_OWN[each])}
            if action == "carry" and each != "pick_up":
                own |= {
                    "object": last * (each == "put"),
                    "room": fields.get("to room", own.get("room", "") * placed),
                }
            elif action == "carry" and placed:
                own.pop("room", "")
            held = [name for name in held if each != "put" or name != last] + [last] * (
                each == "pick_up"
            )
            with naming(f'"{step.words}"'):
                yield parse(Command, own | {"action": each})


def _loaded(script: Any) -> Any:
    """A list, or sentences."""
    is_name = (
        isinstance(script, str)
        and script.lower().endswith((".json", ".txt"))
        and "\n" not in script
    )
    if is_name or isinstance(script, Path):
        with naming(path := Path(script)):
            if path.suffix.lower() == ".json":
                return read_json(path)
            content = read_bytes(path)
            script = content.decode(json.detect_encoding(content), "replace")
    if isinstance(script, str) and script.lstrip().startswith(("[", "{")):
        try:
            return json.loads(script)
        except (ValueError, RecursionError) as error:
            raise InputError(f"the script is not valid JSON: {error}") from None
    return script


def read_script(
    script: str | Path | Sequence[Any],
    *,
    walker: "rog.Walker | None" = None,
    notify: Notify = warnings.warn,
) -> list[Command]:
    """From sentences, a list of steps or its JSON, or a .txt or .json file of those."""
    script, commands = _loaded(script), list[Command]()
    example = 'give steps, such as "Go to the kitchen and open the fridge."'
    if isinstance(script, str):
        require(any(map(str.isalpha, script)), f"the script is empty; {example}")
        notes = list[str]()
        commands = list(_commands(rog.read_steps(script, walker), notes.append))
        require(bool(commands), f"the script has no step: {'; '.join(notes):.300}; {example}")
        for note in notes:
            notify(note)
    else:
        require(isinstance(script, Sequence), "the script must be sentences, or a list of steps")
        require(len(script) > 0, f"the script is empty; {example}")
        for number, step in enumerate(script[: MAX_STEPS + 1], 1):
            with naming(f"step {number}"):
                commands.append(_of_json(step))
    require(len(commands) <= MAX_STEPS, f"the script is over the limit of {MAX_STEPS} steps")
    return commands
