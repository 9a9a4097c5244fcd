"""What a clip is asked to show: a text's steps, set against its object and its goal."""

import dataclasses
import functools
import re
from typing import Any

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.rog.pipeline.direction.jointed import Jointed, Leaf
from jaxgen.rog.pipeline.direction.shot import LONGEST
from jaxgen.rog.pipeline.prop import Prop
from jaxgen.rog.text.grammar import Step
from jaxgen.rog.text.steps import HANDLING, doubts_of, left_out

PACES, MAX_POINTS = (0.2, 1.8), 100_000
"""Metres a second, and the points of a path."""

_PART = re.compile(r"\b(door|drawer|lid)s?\b")
_ANYWHERE = re.compile(
    r"(^| )(floor|ground|room|path|line|route|goal|spot|place|way|it|head|handle|feet)$"
)
_TOWARD = (
    "away from", "to", "toward", "towards", "at", "on", "onto", "in", "into", "upon", "for",
    "from", "off", "out of", "of", "near", "by", "beside", "next to", "in front of",
)  # fmt: skip
_AIMED = ("sit", "stand", "open", "close")
_GENERATED = {"lift", "carry", "put", "overhead", "turn"}, {"push", "put"}, {"pull", "put"}


def _noun(name: str) -> str:
    return "" if name in ("it", "them") else name.rpartition(" ")[2]


def _hint(step: Step, word: str) -> str:
    if step.action not in (*HANDLING, "walk") or word not in _TOWARD:
        return ""
    source = word in ("from", "off")
    return "; give its height as `start_height`" if source else "; give the place as `to`"


def _words(step: Step) -> list[str]:
    """Of its object, and not of its hands."""
    return re.findall(r"[a-z]+|\d+", " ".join([step.thing, *(name for _, name in step.phrases)]))


def _points(name: str, value: Any, shapes: str) -> np.ndarray:
    try:
        points = np.array(value, float)
    except (TypeError, ValueError):
        raise InputError(f"`{name}` must be {shapes}") from None
    require(bool(np.isfinite(points).all()), f"`{name}` holds NaN or infinity; it must be {shapes}")
    far = f"`{name}` is out of reach: a clip lasts {LONGEST} s at most; check that it is in metres"
    require(np.abs(points).max(initial=0) < 1e4, far)
    return points


def goal_of(to: Any, path: Any) -> np.ndarray | None:
    """Both as one line of x, y and z, in which only the last z counts."""
    rows = []
    if path is not None:
        line = _points("path", path, wanted := "two or more points, each x and y in metres")
        require(
            line.ndim == 2 and len(line) > 1 and line.shape[1] == 2,
            f"`path` must be {wanted}; for one point use `to`",
        )
        require(len(line) <= MAX_POINTS, f"`path` is over the limit of {MAX_POINTS:,} points")
        require(bool(np.ptp(line, axis=0).any()), "the points of `path` are all the same; move one")
        rows.append(np.pad(line, ((0, 0), (0, 1))))
    if to is not None:
        end = _points("to", to, wanted := "x and y in metres, and perhaps a height")
        require(end.shape in ((2,), (3,)), f"`to` must be {wanted}")
        rows.append(np.r_[end, 0][None, :3])
        require(rows[-1][0, 2] >= 0, "`to` is under the floor; its height must be 0 or more")
    return np.vstack(rows) if rows else None


@dataclasses.dataclass(frozen=True, eq=False)
class Brief:
    """`goal` is from `goal_of`. With `from_path`, its first point is where the walk starts."""

    text: str
    read: tuple[Step, ...]
    subject: Prop | Jointed | None = None
    goal: np.ndarray | None = None
    from_path: bool = False
    pace: float | None = None
    start_height: float = 0.0
    seconds: float | None = None
    offsets: np.ndarray | None = None

    def __post_init__(self) -> None:
        low, high = PACES
        paced = self.pace is None or low <= self.pace <= high
        require(paced, f"`pace` must be {low} to {high} metres a second, not {self.pace}")
        require(0 <= self.start_height < 2, "`start_height` must be 0 to 2 metres")
        timed = self.seconds is None or 0 < self.seconds <= LONGEST
        require(timed, f"`seconds` must lie between 0 and {LONGEST}, not {self.seconds}")

    @functools.cached_property
    def leaf(self) -> Leaf | None:
        """The part that is opened or closed."""
        first = next((s for s in self._typed if s.action in ("open", "close")), None)
        if first is None:
            return None
        advice = "give a URDF with a hinge or a slide as `prop`"
        require(
            isinstance(self.subject, Jointed), f'"{first.words}": the object has no joint; {advice}'
        )
        assert isinstance(self.subject, Jointed)
        return self.subject.leaf(_words(first))

    @functools.cached_property
    def prop(self) -> Prop | None:
        """The object, if it is handled or sat on as a whole."""
        if not isinstance(self.subject, Jointed):
            return self.subject
        mesh = self.subject.mesh
        return None if self.leaf else Prop(mesh.vertices, mesh.faces, movable=False)

    @functools.cached_property
    def _typed(self) -> list[Step]:
        """With the readings that the object settles."""
        steps = []
        for step in self.read:
            action = step.action
            if isinstance(self.subject, Jointed) and _PART.search(step.thing):
                action = {"pull": "open", "lift": "open", "push": "close"}.get(action, action)
            if action == "turn" and not step.thing and (step.way or self.subject is None):
                action = "face"
            needs = action in (*HANDLING, "sit", "stand") and not (
                action == "stand" and not step.phrases
            )
            what = (
                "a seat's mesh"
                if action in ("sit", "stand")
                else "a URDF"
                if action in ("open", "close")
                else "its mesh"
            )
            require(
                self.subject is not None or not needs,
                f'"{step.words}" needs an object; give {what} as `prop`',
            )
            steps.append(dataclasses.replace(step, action=action))
        return steps

    def _object_of(self, step: Step) -> tuple[str, tuple[tuple[str, str], ...]]:
        """The noun by which a step names the object, and its other phrases."""
        own, phrases = step.thing * (step.action in HANDLING), step.phrases
        goes = step.action == "face" or (step.action == "walk" and self.goal is None)
        if (goes or step.action in _AIMED) and self.subject and phrases:
            handled = [_noun(s.thing) for s in self._typed if s.action in HANDLING]
            elsewhere = goes and any(handled) and _noun(phrases[0][1]) not in (*handled, "")
            if phrases[0][0] in _TOWARD and not elsewhere:
                own, phrases = own or phrases[0][1], phrases[1:]
        return _noun(own), phrases

    def _is_followed(self, step: Step, word: str, place: str) -> bool:
        placed = self.goal is not None and word in (*_TOWARD, "along", "across")
        raised = self.start_height > 0 and word in ("from", "off", "on")
        high = step.action == "overhead" and word in ("over", "above", "in", "to", "toward")
        return placed or raised or high or not place or bool(_ANYWHERE.search(place))

    def _is_of_another(self, step: Step, noun: str, name: str) -> bool:
        """`name` is what the steps before have called the object."""
        if not (self.leaf and isinstance(self.subject, Jointed)):
            return bool(noun and name and noun != name)
        if step.action not in ("open", "close"):
            return step.action in (*HANDLING, "sit")
        return bool(noun) and self.subject.leaf(_words(step)).joint is not self.leaf.joint

    @functools.cached_property
    def _sorted(self) -> tuple[list[Step], list[str]]:
        steps, notes, name = list[Step](), list[str](), ""
        for step in self._typed:
            notes += doubts_of(step)
            if step.action == "other":
                continue
            noun, phrases = self._object_of(step)
            if self._is_of_another(step, noun, name):
                notes.append(f'"{step.words}" is left out, since a clip has one object or joint')
                continue
            spare = (x for x in phrases if not self._is_followed(step, *x))
            notes += [left_out(step, f"{x} the {y}") + _hint(step, x) for x, y in spare]
            kept = step.phrases[: len(step.phrases) - len(phrases)]
            name, steps = name or noun, [*steps, dataclasses.replace(step, phrases=kept)]
        if self.leaf and not self.leaf.has_handle:
            notes.append(f"no handle was found on {self.leaf.joint.child!r}, so its edge is held")
        return steps, notes

    @property
    def steps(self) -> list[Step]:
        """Those that are done. One has a phrase only if that names the object."""
        return self._sorted[0]

    @property
    def notes(self) -> list[str]:
        """What is left out or guessed."""
        spare = self.goal is not None and self.guided is None
        notes = self._sorted[1] + ["no step goes anywhere, so `to` and `path` are not used"] * spare
        step = Step("") if self.guided is None else self.steps[self.guided]
        overruled = bool(step.metres or step.seconds or step.way in ("left", "right"))
        return notes + [f'in "{step.words}", `to` or `path` gives the way instead'] * overruled

    @functools.cached_property
    def guided(self) -> int | None:
        """The step that the goal is for: the object's last move, or else the last walk."""
        for kinds in (
            ("carry", "push", "pull"),
            ("put", "lift", "overhead"),
            ("walk",),
            ("sit",) * self.from_path,
        ):
            found = [i for i, step in enumerate(self.steps) if step.action in kinds]
            if found and self.goal is not None:
                return found[-1]
        return None

    @property
    def is_steered(self) -> bool:
        """Whether anything but the text directs it."""
        given = self.goal, self.pace, self.offsets, self.start_height or None
        return any(each is not None for each in given)

    @property
    def is_plain(self) -> bool:
        """Whether the generator alone makes it: one handling, with nothing that steers it."""
        if self.prop is None or self.is_steered:
            return False
        steps = [s for s in self.steps if s.action != "wait" or s.seconds]
        approaches = [s for s in steps[:1] if s.action == "walk" and s.phrases and len(steps) > 1]
        actions = {"put" if s.action == "walk" else s.action for s in steps[len(approaches) :]}
        told = any(
            s.metres or s.seconds or s.degrees or {s.way, s.hands} & {"left", "right", "one"}
            for s in steps
        )  # fmt: skip
        kinds = [s.action for s in steps]
        handles = not steps or any(kind in HANDLING for kind in kinds)
        again = "put" in kinds[:-1] or (kinds[:1] == ["walk"] and not approaches)
        return handles and not (told or again) and any(actions <= each for each in _GENERATED)
