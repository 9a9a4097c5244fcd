// The controls. The server holds the pose; this page sends what was done, and shows the answer.

import { View, add, carried, unpack } from "./view.js";

const $ = (id) => document.getElementById(id);
const say = (text) => ($("note").textContent = text);

async function ask(path, body) {
  const reply = await fetch(path, body && { method: "POST", body }).catch(() => {
    throw new Error("The editor has stopped. Your poses are saved; start it again, and reload.");
  });
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}
const read = async (...request) => (await ask(...request)).json();

addEventListener("error", (event) => say(event.message));
addEventListener("unhandledrejection", (event) => say(event.reason.message));

const mesh = await read("mesh");
const { bones } = mesh;
const view = new View($("scene"), mesh);
const overlay = $("overlay");
let state, maps, chosen, gesture, playing, drawing;

function drawOverlay() {
  [overlay.width, overlay.height] = [view.canvas.width, view.canvas.height];
  const pen = overlay.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  bones.names.forEach((_, bone) => {
    const [joint, tip] = [bones.joints, bones.tips].map((ends) => view.project(carried(maps, bones.leads[bone], ends[bone])));
    const pinned = state.pins.includes(bone);
    if (!($("bones").checked || pinned || bone === chosen)) return;
    pen.strokeStyle = pen.fillStyle = pinned ? "#d3222a" : bone === chosen ? "#f08c00" : "#2f6fd0a0";
    pen.lineWidth = pinned || bone === chosen ? 4 : 1.5;
    pen.stroke(new Path2D(`M${joint[0]} ${joint[1]}L${tip[0]} ${tip[1]}`));
    pen.beginPath();
    pen.arc(joint[0], joint[1], 1.5 + pen.lineWidth, 0, 2 * Math.PI);
    pen.fill();
  });
}

function draw() {
  drawing ??= requestAnimationFrame(() => {
    drawing = null;
    view.draw(maps);
    drawOverlay();
  });
}

function showControls() {
  $("part").textContent = bones.names[chosen]?.replace("mixamorig:", "") ?? "No part chosen";
  $("pin").textContent = state.pins.includes(chosen) ? "Unpin" : "Pin";
  $("pin").disabled = $("straighten").disabled = chosen === undefined;
  $("play").textContent = playing ? "Stop" : "Play";
  $("play").disabled = $("delete").disabled = state.poses.length < 2;
  [$("undo").disabled, $("redo").disabled] = [!state.undo, !state.redo];
  [$("mirror").checked, $("mirror").disabled] = [state.mirror, !bones.symmetric];
  if (document.activeElement !== $("name")) $("name").value = state.current;
  $("poses").replaceChildren(
    ...state.poses.map((name) => {
      const item = Object.assign(document.createElement("li"), { textContent: name });
      item.setAttribute("aria-current", name === state.current);
      item.onclick = () => act("open", { name });
      return item;
    }),
  );
}

function show(answer) {
  [state, maps, playing] = [answer, unpack(answer.maps), null];
  say(state.note);
  showControls();
  draw();
}

// Requests go in order, one at a time. A drag that is still waiting gives way to the next.
const waiting = [];
async function act(action, given = {}) {
  if (waiting.length > 1 && waiting.at(-1).action === action && ["pull", "turn"].includes(action)) waiting.pop();
  if (waiting.push({ action, ...given }) > 1) return;
  document.body.ariaBusy = true;
  for (; waiting.length; waiting.shift()) {
    await read("do", JSON.stringify(waiting[0])).then(show, (error) => say(error.message));
  }
  document.body.ariaBusy = false;
}

async function play() {
  if (playing) return show(state);
  const film = (playing = await read("film"));
  const [frames, start] = [film.frames.map((frame) => unpack(frame)), performance.now()];
  showControls();
  (function step() {
    if (playing !== film) return;
    const time = (((performance.now() - start) / 1000) * film.fps) % (frames.length + film.fps / 2);
    const [a, b] = [0, 1].map((ahead) => frames[Math.min(Math.floor(time) + ahead, frames.length - 1)]);
    maps = a.map((x, i) => x + (time % 1) * (b[i] - x));
    draw();
    requestAnimationFrame(step);
  })();
}

async function download(what, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await ask(`download?what=${what}`)).blob());
  link.download = name;
  link.click();
}

overlay.onpointerdown = (event) => {
  document.activeElement.blur();
  if (playing) show(state);
  const { offsetX: x, offsetY: y } = event;
  const hit = event.button === 0 && view.pick(maps, x, y);
  overlay.setPointerCapture(event.pointerId);
  gesture = { x, y, pans: event.button > 0 || event.shiftKey };
  if (hit) {
    chosen = bones.bone_of_blob[hit.blob];
    gesture = { x, y, depth: hit.depth, turns: event.shiftKey, start: view.unproject(x, y, hit.depth) };
  }
  showControls();
  draw();
};

overlay.onpointermove = ({ offsetX: x, offsetY: y }) => {
  if (!gesture) return;
  const [dx, dy] = [x - gesture.x, y - gesture.y];
  if (gesture.start) {
    gesture.moved ||= Math.hypot(dx, dy) > 3;
    if (!gesture.moved) return;
    if (!gesture.turns) return act("pull", { bone: chosen, start: gesture.start, end: view.unproject(x, y, gesture.depth) });
    const [left, top] = view.project(carried(maps, bones.leads[chosen], bones.joints[chosen]));
    const angle = Math.atan2(gesture.y - top, gesture.x - left) - Math.atan2(y - top, x - left);
    return act("turn", { bone: chosen, angles: view.axes[2].map((part) => angle * part) });
  }
  if (gesture.pans) {
    view.target = add(view.target, add(view.unproject(dx, dy, view.distance), view.unproject(0, 0, view.distance), -1), -1);
  } else {
    view.azimuth -= dx / 150;
    view.elevation = Math.max(-1.5, Math.min(1.5, view.elevation + dy / 150));
  }
  Object.assign(gesture, { x, y });
  draw();
};

overlay.onpointerup = overlay.onpointercancel = () => {
  if (gesture?.moved) act("drop");
  gesture = null;
};
overlay.ondblclick = (event) => view.pick(maps, event.offsetX, event.offsetY) && $("pin").click();
overlay.oncontextmenu = (event) => event.preventDefault();
overlay.onwheel = (event) => {
  event.preventDefault();
  view.distance = Math.max(0.5, Math.min(40, view.distance * Math.exp(event.deltaY / 1000)));
  draw();
};
onresize = $("bones").onchange = draw;

for (const id of ["undo", "redo", "reset", "mirror", "new"]) $(id).onclick = () => act(id);
for (const id of ["pin", "straighten"]) $(id).onclick = () => act(id, { bone: chosen });
$("delete").onclick = () => confirm(`Delete "${state.current}"?`) && act("delete");
$("earlier").onclick = () => act("move", { step: -1 });
$("later").onclick = () => act("move", { step: 1 });
$("name").onchange = () => act("rename", { name: $("name").value });
$("play").onclick = play;
$("like").onclick = () => $("file").click();
$("file").onchange = async () => {
  const [file] = $("file").files;
  say(`Fitting the rig to ${file.name}…`);
  await read(`like?name=${encodeURIComponent(file.name)}`, file).then(show).finally(() => ($("file").value = ""));
};
$("pose").onclick = () => download("pose", `${state.current}.glb`);
$("obj").onclick = () => download("obj", `${state.current}.zip`);
$("animation").onclick = () => download("animation", `${mesh.title}.glb`);

onkeydown = (event) => {
  if (event.target === $("name")) return event.key === "Enter" && $("name").blur();
  const keys = event.ctrlKey || event.metaKey
    ? { z: event.shiftKey ? "redo" : "undo", y: "redo" }
    : { p: "pin", r: "straighten", m: "mirror", b: "bones", n: "new", " ": "play" };
  const id = keys[event.key.toLowerCase()];
  if (!id || event.altKey) return;
  event.preventDefault();
  $(id).click();
};

document.title = `${mesh.title}: jaxgen`;
await view.ready;
show(await read("state"));
document.body.ariaBusy = false;
