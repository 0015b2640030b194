// Shows only what the service has said. A tap asks for a change and never assumes it.

import { follow, get, seatRoute, zoneRoute } from "./api.js";
import { drawCabin, showCabin, switchOf } from "./cabin.js";
import { byId, setText } from "./dom.js";
import { afterCall, drawFace } from "./face.js";
import { dress } from "./look.js";
import { showNotes, showNotices, showTrouble } from "./notices.js";
import { drawPresets, showPresets } from "./presets.js";
import { endCall, showSettings } from "./settings.js";
import { closeSheet, dropQuestion, openSheet } from "./sheets.js";
import { offerSimulation } from "./simulation.js";
import { ask, holdToTalk, lock, mayExpose } from "./taps.js";
import { nameOf, names, nameSeats, t } from "./words.js";

let cabin = null;
let status = null; // null while the service cannot be heard from
let rights = {}; // why this screen would be refused, by what it might ask
let rightsAskedFor = null;
let ownSeat = null; // the only one that a fare's view shows
let opened = null; // the seat whose settings were opened last

const mayChange = (name) => [null, name].includes(cabin.token_seat);

async function togglePrivacy(name) {
  const [wanted, inCall] = [!switchOf(status?.seats[name]), status?.seats[name].call];
  const done = await ask(t("Turn privacy off"), "PATCH", seatRoute(name), { private: wanted });
  if (done && inCall) showNotes([{ text: afterCall(wanted) }]);
}

function openSettings(name, button) {
  opened = name;
  openSheet("settings", button);
  show();
}

const noticeActions = {
  async accept(hosts, newcomers) {
    if (!(await mayExpose(`${t("Let in")} (${names(newcomers)})`, hosts))) return;
    for (const host of hosts) await ask(t("Let in"), "POST", `${seatRoute(host)}/accept`, { newcomers }, hosts);
  },
  refuse: ([host], newcomers) => ask(t("Refuse"), "POST", `${seatRoute(host)}/refuse`, { newcomers }),
  endCall: (seats) => endCall(seats, seats.length > 1 ? zoneRoute(status.seats[seats[0]].zone) : seatRoute(seats[0])),
  stopAssistant: (seats) => seats.forEach((name) => ask(t("Stop"), "PATCH", seatRoute(name), { assistant: false })),
};

function summary() {
  if (!status) return t("Not connected");
  if (status.health.not_playing) return t("Not playing");
  const speed = status.vehicle.speed_kph;
  return speed === null ? nameOf(cabin.name) : `${nameOf(cabin.name)} · ${Math.round(speed)} km/h`;
}

// A panel stands beside the cabin where the screen has room for its items, and is otherwise in the menu.
function dock(id, wanted, items = 1) {
  const [panel, room] = [byId(id), getComputedStyle(byId("dock")).getPropertyValue(`--room-for-${id}`)];
  const home = wanted && items <= Number(room) ? byId("dock") : byId("undocked");
  if (panel.parentElement !== home) home.append(panel);
}

function show() {
  const focused = document.activeElement;
  document.body.toggleAttribute("data-connected", Boolean(status));
  setText(byId("summary"), summary());
  if (!cabin) return;
  dock("presets", cabin.token_seat === null && !ownSeat, cabin.presets.length);
  dock("simulation", cabin.simulated);
  showCabin(status, (name) => (mayChange(name) ? null : rights.other_seats));
  showPresets(rights);
  showNotices(status, ownSeat ? [ownSeat] : cabin.seats.map((seat) => seat.name), mayChange, noticeActions);
  if (!byId("settings").hidden) showSettings(opened, cabin, status, rights);
  byId("talk").ariaPressed = Boolean(status?.seats[ownSeat]?.intercom);
  byId("mute").ariaChecked = Boolean(status?.muted);
  setText(byId("mute").lastElementChild, status?.muted ? t("Muted") : t("Mute"));
  lock(byId("mute"), status?.muted ? null : rights.mute);
  if (!focused.isConnected) byId("notices").focus(); // its notice has gone
}

// A passenger's token, or ?seat=NAME in the address, starts with that seat alone.
function draw() {
  const name = new URLSearchParams(location.search).get("seat") ?? cabin.token_seat;
  const fare = cabin.seats.find((seat) => seat.name.toLowerCase() === name?.toLowerCase() && !seat.driver);
  byId("whole-cabin").hidden = !fare;
  ownSeat = fare && byId("whole-cabin").ariaChecked !== "true" ? fare.name : null;
  nameSeats(cabin.seats);
  drawCabin(cabin, ownSeat, { onToggle: togglePrivacy, onMore: openSettings });
  drawPresets(cabin);
  byId("settings-face").replaceChildren(drawFace(cabin));
  show();
}

// What a seat's token may do depends on the other seats' switches.
function renewRights() {
  const switches = Object.values(status.seats).map((s) => [s.zone, s.private, s.call, s.assistant, s.after_call]);
  const asked = JSON.stringify([switches, status.muted]);
  if (cabin.token_seat === null || asked === rightsAskedFor) return;
  rightsAskedFor = asked;
  get("rights").then(
    (latest) => asked === rightsAskedFor && (rights = latest),
    () => (rightsAskedFor = null),
  );
}

byId("mute").onclick = () => ask(t("Mute"), "PUT", "mute", { muted: !status?.muted });
byId("open-menu").onclick = () => (byId("menu").hidden ? openSheet("menu", byId("open-menu")) : closeSheet());
byId("whole-cabin").onclick = () => {
  byId("whole-cabin").ariaChecked = Boolean(ownSeat);
  draw();
  closeSheet();
};
holdToTalk(byId("talk"), () => ownSeat);
holdToTalk(byId("settings-talk"), () => opened);
addEventListener("resize", show);

await dress();
follow({
  onCabin(latest) {
    if (JSON.stringify(latest) === JSON.stringify(cabin)) return;
    if (cabin) closeSheet();
    cabin = latest;
    draw();
    offerSimulation(cabin);
  },
  onStatus(latest) {
    status = latest;
    renewRights();
    showTrouble("");
    show();
  },
  onLost(error) {
    status = null;
    dropQuestion();
    const refused = t("This screen needs a valid token. Open the address that ends in #token=…");
    showTrouble(error.status === 401 ? refused : t("Connection lost. Assume that everybody can hear you."));
    show();
  },
});
