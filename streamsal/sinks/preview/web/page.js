// site.py describes the messages.

const RETRY_MS = 2000;
const AIM_STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const element = (id) => document.getElementById(id);
const picture = element("picture");
const controls = element("controls");
let socket;
let status = { controls: {}, keys: [] };

function connect() {
  socket = new WebSocket(new URL("live", location.href.replace(/^http/, "ws")));
  let drawing = Promise.resolve();
  socket.onmessage = ({ data }) => {
    if (typeof data === "string") showStatus(JSON.parse(data));
    else drawing = drawing.then(() => draw(data));
  };
  socket.onclose = async () => {
    controls.disabled = true;
    if (status.ended) return;
    // A refused WebSocket gives no reason, but a plain request does.
    const answer = await fetch("live").catch(() => null);
    showState({ 403: "Ended", 503: "Too many viewers" }[answer?.status] ?? "Connection lost");
    setTimeout(connect, RETRY_MS);
  };
}

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(message);
}

const order = (what) => send(JSON.stringify(what));

async function draw(jpeg) {
  const image = await createImageBitmap(jpeg);
  if (picture.width !== image.width || picture.height !== image.height) {
    Object.assign(picture, { width: image.width, height: image.height });
    element("frame").style.setProperty("--shape", image.width / image.height);
  }
  picture.getContext("2d").drawImage(image, 0, 0);
  image.close();
  send("next");
}

// Status

function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

function showState(state) {
  write("state", state);
  document.body.classList.toggle("playing", state === "Playing");
  document.body.classList.toggle("stale", !["Playing", "Paused", "Ended"].includes(state));
}

function showStatus(news) {
  const before = status.controls;
  status = news;
  showState(status.state);
  for (const id of ["source", "note", "analysis"]) write(id, status[id]);
  write("fps", `${status.fps.toFixed(0)} fps`);
  write("latency", status.latency === null ? "–" : `${status.latency.toFixed(0)} ms`);
  write("dropped", String(status.dropped));
  showControls(before);
  if (Object.keys(status.stages).length) showStages(Object.entries(status.stages));
}

// A control is set only when its value has changed, so that it is not pulled from under a hand.
function showControls(before) {
  controls.disabled = status.ended;
  document.body.classList.toggle("followable", "following" in status.controls);
  for (const part of document.querySelectorAll("[data-for]")) part.hidden = !(part.dataset.for in status.controls);
  write("pause", status.controls.paused?.value ? "Resume" : "Pause");
  for (const [name, { value, choices }] of Object.entries(status.controls)) {
    const input = controls.elements[name];
    if (!input || before[name]?.value === value) continue;
    if (!before[name] && choices.length) {
      input.replaceChildren(...[...new Set([...choices, value])].map((choice) => new Option(choice)));
    }
    input[input.type === "checkbox" ? "checked" : "value"] = value;
  }
}

function showStages(stages) {
  const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const longest = Math.max(...stages.map(([, time]) => time));
  const rows = stages.map(([name, time]) => {
    const row = made("div");
    row.append(
      made("span", { textContent: name }),
      made("progress", { max: longest, value: time, ariaHidden: true }),
      made("span", { textContent: `${time.toFixed(1)} ms` }),
    );
    return row;
  });
  element("stages").replaceChildren(...rows);
  write("total", `${stages.reduce((sum, [, time]) => sum + time, 0).toFixed(1)} ms`);
}

// Controls

function snapshot() {
  Object.assign(document.createElement("a"), { href: "snapshot.png", download: "streamsal.png" }).click();
}

controls.oninput = ({ target }) => {
  const value = { checkbox: target.checked, range: target.valueAsNumber }[target.type] ?? target.value;
  order({ control: target.name, value });
};
element("pause").onclick = () => order({ key: " " });
element("let-go").onclick = () => order({ key: "x" });
element("snapshot").onclick = snapshot;

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const meantForAControl = key === " " && event.target.matches("button, input, select");
  if (event.ctrlKey || event.metaKey || event.altKey || meantForAControl || controls.disabled) return;
  if (key === "s") snapshot();
  else if (status.keys.includes(key)) order({ key });
  else return;
  event.preventDefault();
};

// Pointing. Places are shares of the picture.

let pressedAt = null;
let aim = [0.5, 0.5];

const within = (share) => Math.min(Math.max(share, 0), 1);

function placeOf({ clientX, clientY }) {
  const { left, top, width, height } = picture.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map(within);
}

function mark([x1, y1], [x2, y2]) {
  const inset = [Math.min(y1, y2), 1 - Math.max(x1, x2), 1 - Math.max(y1, y2), Math.min(x1, x2)];
  element("marker").style.inset = inset.map((share) => `${100 * share}%`).join(" ");
  element("marker").hidden = false;
}

function unmark() {
  pressedAt = null;
  element("marker").hidden = true;
}

picture.onpointerdown = (event) => {
  if (event.button || !status.controls.following) return;
  pressedAt = placeOf(event);
  picture.setPointerCapture(event.pointerId);
};
picture.onpointermove = (event) => {
  if (pressedAt) mark(pressedAt, placeOf(event));
};
picture.onpointerup = (event) => {
  if (pressedAt) order({ drag: [...pressedAt, ...placeOf(event)] });
  unmark();
};
picture.onpointercancel = picture.onblur = unmark;
picture.onkeydown = (event) => {
  if (!status.controls.following || !(event.key in ARROWS || event.key === "Enter")) return;
  event.preventDefault();
  if (event.key === "Enter") order({ drag: [...aim, ...aim] });
  else aim = aim.map((share, axis) => within(share + AIM_STEP * ARROWS[event.key][axis]));
  mark(aim, aim);
};

connect();
