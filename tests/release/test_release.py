"""Programs written against a release keep working."""

import json
from pathlib import Path

import pytest

from tests.release.surface import facts
from tests.support import ROOT, run_python

HERE = Path(__file__).parent


def broken(released, now):
    """What has gone, and each new requirement of something that was released."""
    gone = {fact for fact in released - now if " is required" not in fact}
    for fact in now - released:
        owner = fact.split("(")[0] if "(" in fact else fact.split(" -")[0].split(" argument")[0]
        if " is required" in fact and owner in released:
            gone.add(f"new: {fact}")
    return sorted(gone)


@pytest.mark.parametrize("pinned", sorted(HERE.glob("*.txt")), ids=lambda path: path.stem)
def test_every_released_name_argument_key_and_flag_is_still_there(pinned):
    assert broken(set(pinned.read_text().splitlines()), facts()) == []


def test_a_lost_name_and_a_new_required_argument_count_as_breaks():
    released = {"f", "f(a)", "f(a) is required", "g", "command x"}
    assert broken(released, released | {"f(b)", "h", "h(a) is required"}) == []
    now = {"f", "f(a)", "f(b) is required", "command x", "command x --y is required"}
    assert broken(released, now) == ["g", "new: command x --y is required", "new: f(b) is required"]


@pytest.mark.slow
@pytest.mark.parametrize("script", sorted(HERE.glob("*.snippets")), ids=lambda path: path.stem)
def test_the_python_in_a_released_manual_runs_unchanged(script, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    run_python(script, cwd=tmp_path)
    assert (tmp_path / "kitchens.png").exists()


@pytest.mark.slow
def test_the_tabletops_module_still_runs_as_a_script(public_scenes):
    printed = run_python("-m", "jaxgen.physcene.datasets.tabletops", public_scenes)
    assert json.loads(printed)["format"] == "jaxgen.tabletops/1"
