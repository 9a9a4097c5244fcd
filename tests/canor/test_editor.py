import asyncio
import contextlib
import importlib.util
import re
import shutil
import socket
import sys
import time
from urllib.parse import urlsplit

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jaxgen.canor.editor import Session, edit, serve
from jaxgen.canor.editor.session import MAX_FACES
from jaxgen.canor.pipeline.pose_file import read_pose, write_pose
from jaxgen.canor.pipeline.rig_file import write_rig
from jaxgen.errors import InputError
from jaxgen.mesh.read import read_geometry
from tests.canor.export.rigs import bent, moved_rig, rig_of, same, tube
from tests.support import missing

RIG = rig_of()
UP = np.array([0, 1.0, 0])


@pytest.fixture
def viser():
    if importlib.util.find_spec("viser") is None:
        missing("needs the extra `editor`")
    return importlib.import_module("viser")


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
    assert np.array_equal(session.blobs.position[3], goal)
    assert session.blobs.position[2, 1] > alone.position[2, 1] + 0.2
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
    assert read_pose(saved[0], rig).placed.tolist() == [False, False, False, True]
    assert len(read_geometry(saved[1]).faces) == len(rig.mesh.faces)


def test_a_missing_extra_gets_the_fix(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "viser", None)
    with pytest.raises(InputError, match=r"pip install .*\[editor\]"):
        edit(tmp_path)


def test_edit_leaves_a_busy_port_prints_its_address_and_stops(viser, tmp_path, monkeypatch, capsys):
    write_rig(tmp_path, RIG)
    write_pose(tmp_path / "bent.json", RIG, bent(RIG))
    ports = []

    class Interrupted:
        def sleep(_):
            ports.append(int(re.search(r"at http://127.0.0.1:(\d+)", capsys.readouterr().out)[1]))
            socket.create_connection(("127.0.0.1", ports[0])).close()
            raise KeyboardInterrupt

    monkeypatch.setattr(serve, "time", Interrupted)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        edit(tmp_path, port=busy.getsockname()[1], pose=tmp_path / "bent.json")
        assert ports[0] != busy.getsockname()[1]
    socket.create_server(("127.0.0.1", ports[0])).close()
    with pytest.raises(InputError, match="65535"):
        edit(tmp_path, port=70000)


def test_a_page_cannot_ask_for_a_public_tunnel(viser, monkeypatch):
    from jaxgen.canor.editor.server import serving

    tunnels = []
    monkeypatch.setattr(viser._viser, "ViserTunnel", lambda *args: tunnels.append(args))
    with serving(0) as server:
        request = viser._messages.ShareUrlRequest()
        asyncio.run(server._websock_server._handle_incoming_message(0, request))
        server._thread_executor.shutdown()
    assert not tunnels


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


def until(tab, condition, nudge=lambda: None):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "the page never got there"
        nudge()
        tab.wait_for_timeout(300)


def pixel_of(camera, point, size):
    seen = Rotation.from_quat(camera.wxyz, scalar_first=True).inv().apply(point - camera.position)
    return np.divide(size, 2) + seen[:2] / seen[2] * size[1] / 2 / np.tan(camera.fov / 2)


@pytest.mark.slow
def test_a_mouse_selects_drags_undoes_and_saves(viser, tmp_path):
    from jaxgen.canor.editor.page import Page
    from jaxgen.canor.editor.server import serving

    z_up = Rotation.from_euler("x", 90, degrees=True).as_matrix()
    rig, size, addresses = moved_rig(RIG, z_up, 100, [5000, 0, -300]), (800, 400), []
    session = Session(rig)
    with browser_tab(size) as tab, serving(0) as server:
        Page(server, session, tmp_path)
        tab.context.on("request", lambda request: addresses.append(request.url))
        tab.goto(f"http://127.0.0.1:{server.get_port()}")
        tab.get_by_role("button", name="Undo").wait_for()
        until(tab, server.get_clients)
        (client,) = server.get_clients().values()
        gizmo, blob = map(server.scene.get_handle_by_name, ("/gizmo", "/blobs/blob_03"))
        pieces = [server.scene.get_handle_by_name(f"/mesh/{i}") for i in range(3)]

        def height():
            return max(piece.vertices[:, 2].max() for piece in pieces)

        def at(lift):
            return pixel_of(client.camera, blob.position + np.array([0, 0, lift]), size)

        def drag():
            start, end = at(0.17), at(0.42)
            tab.mouse.move(*start)
            tab.mouse.down()
            tab.mouse.move(*end, steps=3)
            tab.mouse.up()

        until(tab, lambda: np.allclose(client.camera.position, server.initial_camera.position))
        until(tab, lambda: gizmo.visible, lambda: tab.mouse.click(*at(0)))
        assert np.array_equal(gizmo.position, blob.position)
        level = height()
        tab.screenshot()  # Waits for a frame, which has the gizmo in it.
        drag()
        until(tab, lambda: height() > level + 0.2)
        shift = session.blobs.position - rig.rest.position
        np.testing.assert_allclose(shift, [[0, 0, 0]] * 3 + [[0, 0, 50]], atol=5)
        assert np.array_equal(session.blobs.rotation, rig.rest.rotation)

        tab.get_by_role("button", name="Save pose").click()
        tab.get_by_text("pose_01.json").wait_for()
        dragged = session.blobs
        tab.get_by_role("button", name="Undo").click()
        until(tab, lambda: height() == level)
        assert same(session.blobs, rig.rest)
        assert tab.locator(".tabler-icon-share").count() == 0
    saved = read_pose(tmp_path / "pose_01.json", rig)
    np.testing.assert_allclose(saved.blobs.position, dragged.position, atol=1e-3)
    fetched = [urlsplit(url) for url in addresses if not url.startswith(("data:", "blob:"))]
    assert {url.hostname for url in fetched} == {"127.0.0.1"}
