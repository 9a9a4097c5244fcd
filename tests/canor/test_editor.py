import contextlib
import http.client
import importlib.util
import io
import json
import re
import shutil
import socket
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

from jaxgen.canor.editor import Session, edit
from jaxgen.canor.editor.page import Page
from jaxgen.canor.editor.server import make_server
from jaxgen.canor.editor.session import MAX_FACES
from jaxgen.canor.pipeline.pose_file import read_pose, write_pose
from jaxgen.canor.pipeline.rig_file import write_rig
from jaxgen.errors import InputError
from jaxgen.mesh.read import read_geometry
from tests.canor.export.rigs import bent, rig_of, same, tube
from tests.canor.shipped import SITTING, diagonal, dog, dog_rig, error, paws
from tests.mesh.gltf_reader import Glb
from tests.support import missing

RIG = rig_of()
UP = np.array([0, 1.0, 0])


def test_a_drag_is_one_step_to_undo_and_so_is_a_reset():
    session = Session(RIG)
    for share in (0.2, 0.6, 1):
        session.drag(3, position=RIG.rest.position[3] + share * UP)
    session.drop()
    first = session.blobs
    np.testing.assert_allclose(session.vertices(), RIG.mesh.vertices + RIG.weights[:, 3:] * UP)
    session.drag(0, rotation=np.eye(3))
    session.drop()
    session.release(3)
    assert np.array_equal(session.blobs.position, RIG.rest.position)
    assert np.array_equal(session.blobs.rotation[0], np.eye(3))
    session.reset()
    assert same(session.blobs, RIG.rest)
    for _ in range(3):
        session.undo()
    assert same(session.blobs, first)
    session.undo()
    assert same(session.blobs, RIG.rest) and not session.can_undo


def test_following_moves_the_neighbours_and_can_be_undone():
    session, goal = Session(RIG), RIG.rest.position[3] + UP
    session.drag(3, position=goal)
    alone = session.blobs
    session.follow(True)
    lengths = np.linalg.norm(np.diff(session.blobs.position, axis=0), axis=1)
    assert session.blobs.position[3, 1] > 0.2 and lengths.max() < 1.02
    session.undo()
    assert same(session.blobs, alone) and not session.following


def test_a_large_mesh_is_shown_simplified_and_saved_whole_under_new_names(tmp_path):
    rig = rig_of(tube(rings=201, around=120))
    session = Session(rig)
    assert 1000 < len(session.preview.mesh.faces) <= MAX_FACES < len(rig.mesh.faces)
    session.drag(3, position=rig.rest.position[3] + UP)
    assert session.vertices()[:, 1].max() == pytest.approx(1.3, abs=0.02)
    for name in ("pose_01.json", "pose_01.glb", "pose_02.mtl"):
        (tmp_path / name).write_text("mine")
    saved = [session.save(tmp_path, suffix) for suffix in (".json", ".glb")]
    assert [file.read_text() for file in tmp_path.iterdir() if file not in saved] == ["mine"] * 3
    assert [file.name for file in saved] == ["pose_03.json", "pose_03.glb"]
    assert read_pose(saved[0], rig).placed.tolist() == [False, False, False, True]
    assert len(read_geometry(saved[1]).faces) == len(rig.mesh.faces)


def lifting(session, paw, way):
    """Drag a paw's sole, and give how far each sole then is from its rest."""
    rig = session.rig
    blob, sole = paws(rig)[paw]
    start = rig.vertices(session.blobs)[sole].mean(axis=0)
    session.pull(rig.armature.bone_of_blob[blob], start, start + way * diagonal(dog().vertices))
    session.drop()
    moved = (rig.vertices(session.blobs) - rig.mesh.vertices) / diagonal(dog().vertices)
    return np.array([moved[sole].mean(axis=0) for _, sole in paws(rig)])


def test_a_pull_bends_one_limb_or_with_the_mirror_two_and_can_be_redone():
    session, way = Session(dog_rig()), np.array([0.02, 0.06, 0.05])
    np.testing.assert_allclose(lifting(session, 0, way), [way, *np.zeros((3, 3))], atol=0.004)
    lifted, session.mirrored = session.blobs, True
    session.undo()
    session.redo()
    assert same(session.blobs, lifted) and not session.can_redo
    np.testing.assert_allclose(
        lifting(session, 2, way)[1:], [0 * way, way, way * (-1, 1, 1)], atol=0.004
    )
    session.straighten(dog_rig().armature.bone_of_blob[paws(dog_rig())[2][0]])
    assert error(dog_rig().vertices(session.blobs), dog_rig().vertices(lifted)) < 1e-5


def test_pinned_feet_stay_when_the_body_is_lowered():
    rig, session = dog_rig(), Session(dog_rig())
    session.pins = {int(rig.armature.bone_of_blob[blob]) for blob, _ in paws(rig)[2:]}
    root, size = rig.armature.joints[0], diagonal(dog().vertices)
    session.pull(0, root, root - 0.04 * size * UP)
    fallen = (rig.mesh.vertices - rig.vertices(session.blobs))[:, 1] / size
    np.testing.assert_allclose(
        [fallen[x].mean() for _, x in paws(rig)], [0.04, 0.04, 0, 0], atol=0.005
    )


def test_poses_are_named_ordered_and_come_back_with_those_of_the_release(tmp_path):
    write_rig(tmp_path, RIG)
    write_pose(tmp_path / "pose_01.json", RIG, bent(RIG))
    page = Page(RIG, tmp_path)
    page.do("new")
    page.do("rename", name=" Büg  2 ")
    page.do("turn", bone=1, angles=[0, 0.5, 0])
    for action, given in [("drop", {}), ("pin", {"bone": 2}), ("move", {"step": -1})]:
        page.do(action, **given)
    (tmp_path / "poses" / "mine.json").write_text("mine")
    for name, cause in [("../x", "file's name"), ("POSE_01", "already"), ("mine", "already")]:
        with pytest.raises(InputError, match=cause):
            page.do("rename", name=name)
    again = Page(RIG, tmp_path)
    assert (again.shelf.names, again.session.pins) == (["Büg 2", "pose_01"], {2})
    np.testing.assert_allclose(again.session.vertices(), page.session.vertices(), atol=1e-5)
    assert error(again.session.vertices(), RIG.vertices(bent(RIG))) > 0.01
    again.do("delete")
    assert sorted(p.name for p in (tmp_path / "poses").iterdir()) == ["mine.json", "pose_01.json"]


@contextlib.contextmanager
def serving(page):
    with make_server(page, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({}, '{"action": "new"}', 200),
        ({"Origin": "http://example.com"}, '{"action": "new"}', 403),
        ({"Origin": "http://127.0.0.1:1"}, '{"action": "new"}', 403),
        ({"Sec-Fetch-Site": "cross-site"}, '{"action": "new"}', 403),
        ({"Host": "example.com", "Origin": "http://example.com"}, '{"action": "new"}', 403),
        ({}, '{"action": "pull", "start": [0, 0, NaN], "end": [0, 0, 0]}', 400),
        ({}, "[", 400),
    ],
)
def test_only_the_editors_own_page_is_answered(tmp_path, headers, body, status):
    with serving(page := Page(RIG, tmp_path)) as port:
        (connection := http.client.HTTPConnection("127.0.0.1", port)).request(
            "POST", "/do", body, headers
        )
        reply = connection.getresponse()
        assert reply.status == status and ("error" in json.load(reply)) == (status != 200)
        connection.close()
    assert len(page.shelf.names) == 1 + (status == 200)


def test_edit_leaves_a_busy_port_prints_its_address_and_stops(tmp_path, monkeypatch, capsys):
    write_rig(tmp_path / "rig", RIG)
    write_pose(tmp_path / "bent.json", RIG, bent(RIG))

    def interrupted(server):
        assert server.server_address[0] == "127.0.0.1"
        raise KeyboardInterrupt

    monkeypatch.setattr("socketserver.BaseServer.serve_forever", interrupted)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        edit(tmp_path / "rig", port=busy.getsockname()[1], pose=tmp_path / "bent.json")
    assert re.search(r"as port \d+ is taken, at http://127.0.0.1:\d+\n", capsys.readouterr().out)
    assert Page(RIG, tmp_path / "rig").shelf.current == "bent"
    with pytest.raises(InputError, match="65535"):
        edit(tmp_path, port=70000)


@contextlib.contextmanager
def browser_tab(size):
    if not (shutil.which("chromium") and importlib.util.find_spec("playwright")):
        missing("needs chromium on PATH, and playwright")
    from playwright.sync_api import sync_playwright

    flags = ["--disable-quic", "--enable-unsafe-swiftshader", "--use-angle=swiftshader"]
    # Whatever the page asks for, no name resolves.
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        tab = browser.new_page(viewport=dict(zip(("width", "height"), size, strict=True)))
        tab.set_default_timeout(120_000)
        yield tab
        browser.close()


_PIXEL = """async (point) => {
  const { View } = await import("./view.js");
  const canvas = document.createElement("canvas"), shown = document.getElementById("scene");
  const view = new View(canvas, { ...(await (await fetch("mesh")).json()), parts: [] });
  view.canvas = shown;
  return view.project(point).slice(0, 2);
}"""


def settled(tab):
    tab.wait_for_function("() => document.body.ariaBusy === 'false'")


@pytest.mark.slow
def test_a_mouse_bends_a_leg_and_the_page_undoes_fits_plays_and_downloads(tmp_path):
    rig, addresses = dog_rig(), []
    (_, sole), *others = paws(rig)
    with browser_tab((900, 520)) as tab, serving(page := Page(rig, tmp_path)) as port:
        tab.context.on("request", lambda request: addresses.append(request.url))
        tab.goto(f"http://127.0.0.1:{port}")
        settled(tab)
        x, y = tab.evaluate(_PIXEL, rig.frame.inward(rig.mesh.vertices[sole]).mean(axis=0).tolist())
        tab.mouse.move(x, y)
        tab.mouse.down()
        tab.mouse.move(x - 40, y - 50, steps=5)
        tab.mouse.up()
        settled(tab)
        lifted = page.session.blobs
        moved = np.linalg.norm(rig.vertices(lifted) - rig.mesh.vertices, axis=1) / diagonal(
            dog().vertices
        )
        assert moved[sole].min() > 0.05 and max(moved[rows].max() for _, rows in others) < 1e-5
        assert tab.locator("#part").inner_text().startswith("front_leg") and "jaxgen" in tab.title()
        tab.screenshot(path=tmp_path / "editor.png")
        for keys, pose in (("Control+z", rig.rest), ("Control+Shift+z", lifted)):
            tab.keyboard.press(keys)
            settled(tab)
            assert error(rig.vertices(page.session.blobs), rig.vertices(pose)) < 1e-5

        tab.locator("#file").set_input_files(SITTING)
        tab.get_by_text("dog_sitting", exact=True).wait_for()
        tab.get_by_role("button", name="Play").click()
        tab.get_by_role("button", name="Stop").click()
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Animated GLB").click()
        glb = Glb(download.value.path().read_bytes())
    for time, truth in ((0, rig.vertices(lifted)), (1, dog(SITTING).vertices)):
        assert error(glb.triangles("mesh", time).reshape(-1, 3), truth[dog().faces.ravel()]) < 0.015
    fetched = [urlsplit(url) for url in addresses if not url.startswith(("data:", "blob:"))]
    assert {url.hostname for url in fetched} == {"127.0.0.1"}


@pytest.mark.slow
def test_the_page_shows_the_texture(tmp_path):
    with browser_tab((700, 400)) as tab, serving(Page(RIG, tmp_path)) as port:
        tab.goto(f"http://127.0.0.1:{port}")
        settled(tab)
        tab.keyboard.press("b")
        pixels = np.array(Image.open(io.BytesIO(tab.locator("main").screenshot())).convert("RGB"))
    strongest = pixels[np.ptp(pixels, axis=2) > 80].argmax(axis=1)
    assert np.bincount(strongest, minlength=3).min() > 500
