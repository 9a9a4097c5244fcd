"""The manual's links, anchors and paths resolve, and the tutorial's picture is reproducible."""

import re
import warnings

import numpy as np
import pytest
from PIL import Image

from jaxgen import physcene
from jaxgen.parallel import training_mesh
from jaxgen.training.program import Program
from jaxgen.training.unused import warn_of_unused
from tests.support import ROOT, run_python

PAGES = [ROOT / "README.md", *(p for d in ("docs", "jaxgen") for p in (ROOT / d).rglob("*.md"))]
CODE = re.compile(r"^```.*?^```", re.S | re.M)
FOLDERS = "benchmarks|configs|docs|examples|jaxgen|launch|tests"


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.*)", CODE.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken(page):
    text = page.read_text("utf-8")
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", CODE.sub("", text))
    paths = re.findall(rf"`((?:{FOLDERS})/[\w./-]*)`", text)
    modules = re.findall(r"python -m ((?:benchmarks|jaxgen)\.[\w.]+)", text)
    paths += [module.replace(".", "/") + ".py" for module in modules]

    def resolves(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [x for x in links if not resolves(x)] + [x for x in paths if not (ROOT / x).exists()]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_anchor_and_path_resolves(page):
    assert broken(page) == []


def test_a_missing_page_heading_file_or_module_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# FID, KID and `SCA`\n```sh\n# comment\npython -m benchmarks.gone\n```\n"
        "[a](#fid-kid-and-sca) [b](page.md#comment) ![c](gone.png) [d](https://example.com) "
        "`tests/formats/` `jaxgen/gone.py`\n"
    )
    assert broken(page) == ["page.md#comment", "gone.png", "jaxgen/gone.py", "benchmarks/gone.py"]


def test_the_pages_that_code_and_configs_name_exist():
    files = [*ROOT.glob("configs/*/*.toml")]
    files += [p for d in ("jaxgen", "benchmarks", "launch") for p in (ROOT / d).rglob("*.py")]
    named = {name for p in files for name in re.findall(r"docs/[\w/-]+\.md", p.read_text("utf-8"))}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.slow
def test_precision_and_remat_reach_the_network_on_the_training_page(model):
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/training.md").read_text(), re.S)
    page = {"__name__": __name__}
    exec(block, page)

    def warnings_for(network):
        task = physcene.make_task(physcene.Config(), model.catalogue, network=network)
        program = Program(task, page["config"], training_mesh())
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warn_of_unused(page["config"], program.trace(8).jaxpr, program.state.params)
        return [str(warning.message).split()[0] for warning in caught]

    assert warnings_for(page["network"]) == []
    assert warnings_for(page["Network"]()) == ["train.matmuls", "train.remat"]


@pytest.mark.slow
def test_the_tutorials_picture_shows_samples_of_the_tilted_mixture(tmp_path):
    output = run_python(ROOT / "examples" / "00_guided_mixture.py", cwd=tmp_path)
    sampled, exact = np.array(re.findall(r"(\d+)%.* (\d+)%", output), int).T
    assert exact.tolist() == [50, 79, 98] and np.abs(sampled - exact).max() <= 4
    drawn, shown = (
        np.asarray(Image.open(folder / "guidance.png").convert("L"), float)
        for folder in (tmp_path, ROOT / "docs" / "images")
    )
    assert np.abs(drawn - shown).mean() < 2
