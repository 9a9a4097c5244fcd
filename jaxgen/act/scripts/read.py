"""A script as commands, from sentences or from a JSON list."""

import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxgen import rog
from jaxgen.act.scripts.commands import FIELDS, Command
from jaxgen.act.scripts.sentences import commands_of
from jaxgen.errors import InputError, Notify, require
from jaxgen.io.documents import naming, parse, read_bytes, read_json

MAX_STEPS = 100


def _of_json(step: Any) -> Command:
    if isinstance(step, Command):
        step = step.fields
    require(isinstance(step, Mapping), 'a step is an object, such as {"action": "stand"}')
    fields = {"into" if key == "in" else key: value for key, value in step.items()}
    if isinstance(action := fields.get("action"), str):
        fields["action"] = "_".join(action.lower().split())
    command = parse(Command, fields)
    spare = sorted(command.fields.keys() - {"action", "speed", *FIELDS[command.action]})
    require(not spare, f"{command.action} takes no {' or '.join(spare)}")
    require(not (command.on and command.into), "give `on` or `in`, not both")
    return command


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
        commands = commands_of(rog.read_steps(script, walker), notes.append)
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
