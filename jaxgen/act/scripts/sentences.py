"""From ROG's reading of some sentences to commands: what each phrase and each "it" stands for."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from jaxgen import rog
from jaxgen.act.scripts.commands import BACK, FIELDS, Command
from jaxgen.act.scripts.names import PARTS, is_room
from jaxgen.errors import Notify
from jaxgen.io.documents import naming, parse

_ACTIONS = {"walk": "go", "face": "turn", "lift": "pick_up"}
_INTO, _FROM = ("in", "into", "inside"), ("from", "off", "off of", "out of", "away from")
_TO = (*_INTO, "to", "toward", "towards", "on", "onto", "upon", "on to", "on top of", "for")
_BY = ("at", "by", "beside", "near", "next to", "close to", "in front of")
_NOWHERE = ("floor", "ground", "room", "way", "me", "you", "")
_REGION = re.compile("(edge|end|side|middle|centre|center|corner|front|back|top|foot)$")
_PRONOUNS = ("it", "them", "")

Fields = dict[str, Any]


class _Reader:
    """It remembers what was last named, gone to or put on, opened, and picked up."""

    def __init__(self, notify: Notify) -> None:
        self._notify, self._held, self._went = notify, list[str](), False
        self._last = self._place = self._container = ""

    def _spare(self, step: "rog.Step", words: str) -> None:
        self._notify(f'in "{step.words}", "{words}" is not followed')

    def _phrases(self, step: "rog.Step") -> list[tuple[str, str]]:
        """The clause's own object comes first, with no preposition. "A of B" is one name."""
        phrases = [("", step.thing)]
        for word, name in step.phrases:
            before, part = phrases[-1]
            if word == "of" and part.removesuffix("s").endswith(PARTS):
                phrases[-1] = before, f"{name} {part}"
            elif word == "of" and _REGION.search(part):
                phrases[-1] = before, name
                if " " in part:
                    self._spare(step, part)
            else:
                phrases.append((word, name))
        return phrases

    def _key(self, action: str, word: str, name: str, fields: Fields) -> str:
        """The field that a phrase fills. `to room` is where something is carried."""
        if action == "go" and word in _FROM:
            return "away"
        if is_room(name) and word in ("", *_TO, *_BY, *_FROM):
            return "to room" if action == "carry" and word in _TO and word != "in" else "room"
        if not word:
            return "object" if action not in ("go", "sit", "wait") else ""
        aimed = action in ("go", "sit", "turn", "wait") and "object" not in fields
        if aimed and word in (*_TO, *_BY) and (action != "sit" or word in _TO):
            return "object"
        if action in ("put", "carry") and word in _TO and not {"on", "into"} & fields.keys():
            return "into" if word in _INTO else "on"
        return "near" if word in (*_BY, *_FROM, *_INTO, "on", "of") and action != "put" else ""

    def _places(self, step: "rog.Step", action: str) -> Fields:
        fields: Fields = {}
        for word, name in self._phrases(step) if action != "stand" else ():
            leaves = not word and re.search(r"\b(leav|exit)", step.words)
            key = self._key(action, "from" if leaves and action == "go" else word, name, fields)
            if name in _NOWHERE and (action, name) != ("sit", "floor"):
                continue
            if key and key not in fields:
                fields[key] = name
            elif word:
                self._spare(step, f"{word} the {name}")
        return fields

    def _resolve(self, step: "rog.Step", action: str, fields: Fields, later: str) -> None:
        """Put names in the place of pronouns. `later` is the next clause's object."""
        works, name = action in ("open", "close"), fields.get("object", "")
        if works and not name and later:
            fields["object"] = later
        elif works and name in _PRONOUNS:
            fields["object"] = self._container if self._container and not self._went else self._last
        elif action in ("put", "carry") and name in _PRONOUNS:
            fields["object"] = self._held[-1] if self._held else self._last
        elif name in _PRONOUNS[:2]:
            fields["object"] = self._last
        if action in ("put", "go") and not fields.keys() & {"on", "into", "room", "away"}:
            if (
                action == "put"
                and re.search(r"\b(in|inside|away)$", step.words)
                and self._container
            ):
                fields["into"] = "it"
            elif step.way == "back" and not step.metres and "down" not in step.words:
                fields.setdefault("on" if action == "put" else "object", BACK)
        for key in ("on", "into", "near", "away"):
            if fields.get(key) == "it":
                fields[key] = self._container if self._container and key == "into" else self._place
        self._last, self._went = fields.get("object", self._last), action == "go"
        self._place = fields.get("on") or (self._last if action in ("go", "sit") else self._place)
        self._container = fields.get("into") or (self._last if works else self._container)

    def _parts(self, action: str, fields: Fields) -> Iterator[tuple[str, Fields]]:
        """The commands that one clause makes, each with the fields that are meant for it."""
        target = fields.get("on") or fields.get("into")
        if action == "carry":
            source = {"room": "" if target else fields.get("room"), "away": target, "metres": None}
            if fields["object"] not in self._held:
                yield "pick_up", fields | source
            room = fields.get("to room") or (target and fields.get("room"))
            yield (
                "put" if target else "go",
                fields | {"room": room} | ({} if target else {"object": ""}),
            )
        elif action in ("go", "wait"):
            aimed = fields.get("object") or fields.get("room")
            if aimed and (start := fields.get("away")):
                yield "go", {"room" if is_room(start) else "object": start}
            if aimed or action == "go":
                yield "go", fields | ({"away": ""} if aimed else {})
            if fields["seconds"] or action == "wait":
                yield "wait", fields
        else:
            yield action, fields

    def commands(self, step: "rog.Step", later: str) -> Iterator[Command]:
        for note in rog.doubts_of(step):
            self._notify(note)
        action = _ACTIONS.get(step.action, step.action)
        if step.action == "overhead" or (step.action == "turn" and step.thing):
            self._notify(f'"{step.words}" is no step of a take, so it is left out')
        elif action in (*FIELDS, "carry"):
            self._resolve(step, action, fields := self._places(step, action), later)
            way = {"back": "backward" * bool(step.metres), "around": ""}.get(step.way, step.way)
            fields |= {"hand": step.hands, "direction": way, "speed": step.speed}
            fields |= {"metres": step.metres, "seconds": step.seconds, "degrees": step.degrees}
            parts = list(self._parts(action, fields))
            for key in ("near", "hand") if action != "put" else ("near",):
                if fields.get(key) and not any(key in FIELDS[each] for each, _ in parts):
                    self._spare(step, fields[key])
            for each, given in parts:
                own = {key: x for key, x in given.items() if x and key in ("speed", *FIELDS[each])}
                kept = [name for name in self._held if each != "put" or name != self._last]
                self._held = kept + [self._last] * (each == "pick_up")
                with naming(f'"{step.words}"'):
                    yield parse(Command, own | {"action": each})


def commands_of(steps: Sequence["rog.Step"], notify: Notify) -> list[Command]:
    reader, laters = _Reader(notify), [step.thing for step in steps[1:]] + [""]
    return [
        x for step, later in zip(steps, laters, strict=True) for x in reader.commands(step, later)
    ]
