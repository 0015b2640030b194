// Shows only what the service has said. A tap asks for a change and never assumes it.

import { follow, request, seatRoute } from "./api.js";
import { showDetails, showLines } from "./details.js";
import { showNotes, showNotices, showTrouble } from "./notices.js";
import { drawSeats, focusSettingsButton, showSeats } from "./seats.js";
import { offerSimulation } from "./simulation.js";
import "./theme.js";
import { sentence, setText } from "./words.js";

const byId = (id) => document.getElementById(id);

let cabin = null;
let status = null; // null while the service cannot be heard from
let opened = null; // the seat whose settings are showing

async function ask(method, route, body) {
  try {
    showNotes((await (await request(method, route, body)).json()).notes ?? []);
  } catch (error) {
    showNotes([`Not done: ${error.status ? error.message : "the service did not answer"}`], "exposed");
  }
}

const changeSeat = (name, change) => ask("PATCH", seatRoute(name), change);
const mayChange = (name) => [null, name].includes(cabin.token_seat);

function accept(hosts, newcomers) {
  for (const host of hosts) ask("POST", `${seatRoute(host)}/accept`, { newcomers });
}

function closeUplink(line, names) {
  for (const name of names) changeSeat(name, { [line]: false });
}

function openDetails(name) {
  const before = opened;
  opened = name === before || !status ? null : name;
  show();
  if (opened) byId("close").focus();
  else focusSettingsButton(before);
}

function summary() {
  if (!status) return "Not connected";
  const speed = status.vehicle.speed_kph;
  const parts = [sentence(cabin.name), speed === null ? "" : `${Math.round(speed)} km/h`];
  return [...parts, status.health.not_playing ? "Not playing" : ""].filter(Boolean).join(" · ");
}

function show() {
  showSeats(status?.seats, status?.vehicle.occupied, opened);
  showNotices(status, mayChange, accept, closeUplink);
  setText(byId("summary"), summary());
  byId("mute").ariaChecked = Boolean(status?.muted);
  setText(byId("mute").lastElementChild, status?.muted ? "Muted" : "Mute");
  byId("overview").hidden = opened !== null;
  byId("details").hidden = opened === null;
  if (opened === null) return;
  const mayBeEmpty = cabin.token_seat === null && !cabin.seats.find((seat) => seat.name === opened).driver;
  showLines(opened, status, cabin.token_seat === null ? (zone) => changeSeat(zone, { call: true }) : null);
  showDetails(opened, status.seats, mayBeEmpty, (change) => {
    changeSeat(opened, change);
    if ("zone" in change) openDetails(null); // back to the cabin, where a private seat may have to agree
  });
}

byId("mute").onclick = () => ask("PUT", "mute", { muted: !status?.muted });
byId("close").onclick = () => openDetails(null);
onkeydown = (event) => {
  if (event.key === "Escape") openDetails(null);
};
for (const button of document.querySelectorAll("[data-preset]")) {
  button.onclick = () => ask("POST", `presets/${button.dataset.preset}`);
}

follow({
  onCabin(latest) {
    if (JSON.stringify(latest) === JSON.stringify(cabin)) return;
    cabin = latest;
    const onToggle = (name) => changeSeat(name, { private: !status?.seats[name].private });
    drawSeats(cabin, { onToggle, onMore: openDetails });
    byId("presets").hidden = cabin.token_seat !== null;
    offerSimulation(cabin, ask);
    show();
  },
  onStatus(latest) {
    status = latest;
    showTrouble("");
    show();
  },
  onLost(error) {
    status = opened = null;
    const refused = "This screen needs a valid token. Open the address that ends in #token=…";
    showTrouble(error.status === 401 ? refused : "Connection lost. Assume that everybody can hear you.");
    show();
  },
});
