// Prints the CPU seconds that tldraw's sync server takes for the traffic of benches/sharing.rs: 50 people who each
// send a pointer and a sample 60 times a second, for ten seconds. It keeps the room in memory, and saves nothing.
import { fork } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { diffRecord, getTlsyncProtocolVersion, TLSocketRoom } from "@tldraw/sync-core";
import { b64Vecs, createTLSchema, InstancePresenceRecordType } from "@tldraw/tlschema";
import { WebSocket, WebSocketServer } from "ws";

const [PEOPLE, TICKS, TICKS_A_STROKE, PORT] = [50, 600, 60, 5858];
const schema = createTLSchema();

async function serve() {
  const room = new TLSocketRoom({ schema });
  const server = new WebSocketServer({ host: "127.0.0.1", port: PORT });
  server.on("connection", (/** @type {unknown} */ socket) => room.handleSocketConnect({ sessionId: crypto.randomUUID(), socket }));
  await once(server, "listening");
  const people = fork(import.meta.filename ?? "", ["people"]);
  await once(people, "message");
  const before = process.cpuUsage();
  const [status] = await once(people, "exit");
  const { user, system } = process.cpuUsage(before);
  const shapes = room.getCurrentSnapshot().documents.length;
  if (status !== 0 || shapes < (PEOPLE * TICKS) / TICKS_A_STROKE) throw new Error("the room did not take all the strokes");
  console.log((user + system) / 1e6);
}

/** @param {string} id @param {{x: number, y: number, z: number}[]} points */
function stroke(id, points) {
  const segments = [{ type: "free", path: b64Vecs.encodePoints(points) }];
  const look = { color: "black", fill: "none", dash: "draw", size: "m", scale: 1, scaleX: 1, scaleY: 1 };
  const props = { ...look, segments, isComplete: false, isClosed: false, isPen: true };
  const place = { x: 0, y: 0, rotation: 0, index: "a1", parentId: "page:page" };
  return { id, typeName: "shape", type: "draw", ...place, isLocked: false, opacity: 1, meta: {}, props };
}

/** @param {number} person @param {number} start */
async function draw(person, start) {
  const socket = new WebSocket(`ws://127.0.0.1:${PORT}`);
  await once(socket, "open");
  const protocolVersion = getTlsyncProtocolVersion();
  socket.send(JSON.stringify({ type: "connect", connectRequestId: "1", lastServerClock: 0, protocolVersion, schema: schema.serialize() }));
  await once(socket, "message");
  const presence = InstancePresenceRecordType.create({ userId: `user:${person}`, userName: `${person}`, currentPageId: "page:page" });
  let [points, shape] = [/** @type {{x: number, y: number, z: number}[]} */ ([]), stroke("", [])];
  for (let tick = 0; tick < TICKS; tick++) {
    await sleep(Math.max(0, start + ((tick + person / PEOPLE) * 1000) / 60 - performance.now()));
    const [step, line] = [(tick + person * 7) % TICKS_A_STROKE, Math.floor((tick + person * 7) / TICKS_A_STROKE)];
    const at = { x: 2 * step, y: 17 * line + 8 * Math.sin(step / 2) };
    points = [...(step === 0 ? [] : points), { ...at, z: 0.7 }];
    const next = stroke(`shape:${person}-${line}`, points);
    const diff = { [next.id]: next.id === shape.id ? ["patch", diffRecord(shape, next)] : ["put", next] };
    const cursor = ["put", { ...at, type: "default", rotation: 0 }];
    socket.send(JSON.stringify({ type: "push", clientClock: tick, diff, presence: tick ? ["patch", { cursor }] : ["put", presence] }));
    shape = next;
  }
  // The answer to this comes once the server has dealt with all before it.
  socket.send(JSON.stringify({ type: "ping" }));
  await new Promise((resolve, reject) => {
    socket.on("message", (/** @type {string} */ message) => message.length < 20 && message.includes("pong") && resolve(null));
    socket.on("close", reject);
    if (socket.readyState !== WebSocket.OPEN) reject(new Error("the server has closed the connection"));
  });
}

if (process.argv[2] === "people") {
  const start = performance.now() + 2000;
  setTimeout(() => process.send?.("started"), 2000);
  await Promise.all(Array.from({ length: PEOPLE }, (_, person) => draw(person, start)));
} else {
  await serve();
}
process.exit(0);
