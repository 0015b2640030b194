// One seat's zone and settings.

import { element, list, sentence, setChildren, setText } from "./words.js";

const SETTINGS = {
  call: { on: true, off: false },
  assistant: { on: true, off: false },
  focus: { on: true, off: false },
  level: { on: "confidential", off: "normal" },
  occupied: { on: true, off: false },
  relay: { on: true, off: false },
};
const RELAY_DB = { lowest: -12, highest: 6 };

export function showDetails(name, seats, mayBeEmpty, change) {
  const seat = seats[name];
  setText(document.getElementById("details-title"), sentence(name));
  showZones(name, seats, change);
  showRelayVolume(seat, change);
  setText(document.getElementById("relay-news"), relayNews(name, seats));
  for (const button of document.querySelectorAll("[data-setting]")) {
    const key = button.dataset.setting;
    const isOn = seat[key] === SETTINGS[key].on;
    button.ariaChecked = isOn;
    button.disabled = key === "occupied" && isOn && !mayBeEmpty;
    button.onclick = () => change({ [key]: isOn ? SETTINGS[key].off : SETTINGS[key].on });
  }
}

// `giveCall` is null on a screen that may change only its own seat.
export function showLines(name, { seats, uplinks }, giveCall) {
  const lines = document.getElementById("lines");
  lines.hidden = !Object.keys(uplinks).length;
  for (const button of lines.children) button.hidden = !uplinks[button.dataset.setting];
  const { zone, call } = seats[name];
  const shared = Object.values(seats).filter((seat) => seat.zone === zone).length > 1;
  const wholeZone = document.getElementById("zone-call");
  wholeZone.hidden = !(uplinks.call && giveCall && shared && !call);
  wholeZone.onclick = () => giveCall(zone);
}

function showRelayVolume(seat, change) {
  setText(document.getElementById("relay-db"), `${seat.relay_db > 0 ? "+" : ""}${seat.relay_db} dB`);
  for (const button of document.querySelectorAll("[data-step]")) {
    const stepped = Math.round(seat.relay_db) + Number(button.dataset.step);
    const wanted = Math.min(Math.max(stepped, RELAY_DB.lowest), RELAY_DB.highest);
    button.ariaDisabled = wanted === seat.relay_db; // `disabled` would drop the keyboard's focus
    button.onclick = () => change({ relay: true, relay_db: wanted });
  }
}

// A limit belongs to a talker, and matters both to that seat and to its partners.
function relayNews(name, seats) {
  const zone = Object.keys(seats).filter((other) => seats[other].zone === seats[name].zone);
  const limits = Map.groupBy(zone.filter((talker) => seats[talker].relay_limit), (talker) => seats[talker].relay_limit);
  const news = [...limits].map(([limit, talkers]) => sentence(`${list(talkers)} may be hard to hear: ${limit}.`));
  return news.join(" ") || "Lifts your partners' voices over the noise.";
}

function showZones(name, seats, change) {
  const others = Object.entries(seats).filter(([other, seat]) => other !== name && !seat.call);
  const zones = [...new Set(others.map(([, seat]) => seat.zone))];
  const own = zones.includes(seats[name].zone) ? unusedZone(name, seats) : seats[name].zone;
  const group = document.getElementById("zones");
  group.hidden = document.getElementById("zones-title").hidden = seats[name].call;
  setChildren(group, [...zones.map(sentence), "Nobody"], (label) => element("button", label));
  [...zones, own].forEach((zone, index) => {
    group.children[index].ariaPressed = zone === seats[name].zone;
    group.children[index].onclick = () => change({ zone });
  });
}

function unusedZone(name, seats) {
  const zones = Object.values(seats).map((seat) => seat.zone);
  let zone = name;
  for (let number = 1; zones.includes(zone); number++) zone = `solo ${number}`;
  return zone;
}
