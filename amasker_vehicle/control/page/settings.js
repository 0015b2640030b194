// One seat's zone and settings. No control comes, goes or moves because of a tap on another.

import { seatRoute, zoneRoute } from "./api.js";
import { byId, element, setChildren, setText } from "./dom.js";
import { showFace } from "./face.js";
import { ask, lock, sure } from "./taps.js";
import { nameOf, names, t, told } from "./words.js";

const LEVELS = ["normal", "confidential"];
const RELAY_DB = { lowest: -12, highest: 6 };

export function showSettings(name, cabin, status, rights) {
  showFace(byId("settings").querySelector(".face"), name, status);
  if (!status) return;
  const { seats, uplinks } = status;
  const [seat, driver] = [seats[name], cabin.seats.some((place) => place.name === name && place.driver)];
  const change = (action, switches) => ask(action, "PATCH", seatRoute(name), switches);
  const refusals = { ...rights, occupied: driver ? { code: "driver_never_empty", parameters: {} } : rights.empty };
  for (const button of document.querySelectorAll("[data-setting]")) {
    const key = button.dataset.setting;
    const isOn = key === "level" ? seat.level === LEVELS[1] : seat[key];
    const toggle = () => change(button.querySelector("[data-words]").textContent, { [key]: key === "level" ? LEVELS[+!isOn] : !isOn });
    button.ariaChecked = isOn;
    button.hidden = ["call", "assistant"].includes(key) && !uplinks[key];
    button.onclick = toggle;
    if (key === "call" && isOn) button.onclick = () => endCall([name], seatRoute(name));
    lock(button, isOn === (key === "occupied") ? refusals[key] : null);
  }
  const zone = (seat.after_call ?? seat).zone;
  byId("zone-call").hidden = !uplinks.call;
  byId("zone-call").onclick = () => ask(t("Give the call to the whole zone"), "PATCH", zoneRoute(zone), { call: true });
  const shared = Object.values(seats).filter((other) => (other.after_call ?? other).zone === zone).length > 1;
  lock(byId("zone-call"), shared ? rights.other_seats : { text: t("This seat is alone in its zone.") });
  Object.assign(byId("settings-talk"), { hidden: driver, ariaPressed: seat.intercom });
  showZones(name, seats, rights, change);
  showSounds(seat, cabin.sounds, change);
  showRelay(name, seats, change);
  const dose = Math.floor(seat.dose_dba ?? 0);
  setText(byId("dose"), t("Today's noise dose from this system: {dose} of 80 dBA", { dose }));
}

export async function endCall(callers, route) {
  const text = t("The call ends for: {seats}", { seats: names(callers) });
  if (await sure(t("End call"), text)) ask(t("End call"), "PATCH", route, { call: false }, callers);
}

// The choices are the other seats' zones and one of the seat's own, so choosing one leaves them as they are.
function showZones(name, seats, rights, change) {
  const zoneOf = (other) => (seats[other].after_call ?? seats[other]).zone;
  const zones = [...new Set(Object.keys(seats).filter((other) => other !== name).map(zoneOf))];
  let own = zones.includes(zoneOf(name)) ? name : zoneOf(name);
  for (let number = 1; zones.includes(own); number++) own = `solo ${number}`;
  const group = byId("zones");
  setChildren(group, [...zones, null], (zone) => element("button", zone === null ? t("Nobody") : nameOf(zone)));
  [...zones, own].forEach((zone, index) => {
    const button = group.children[index];
    button.ariaPressed = zone === zoneOf(name);
    button.onclick = () => change(t("Talks with"), { zone });
    lock(button, new Map(Object.entries(rights.zones ?? {})).get(zone));
  });
}

function showSounds(seat, sounds, change) {
  const group = byId("sounds");
  setChildren(group, sounds, (sound) => element("button", nameOf(sound.name, sound.display_name)));
  sounds.forEach(({ name }, index) => {
    group.children[index].ariaPressed = name === seat.sound;
    group.children[index].onclick = () => change(t("What this seat hears"), { sound: name });
  });
}

function showRelay(name, seats, change) {
  const seat = seats[name];
  setText(byId("relay-db"), `${seat.relay_db > 0 ? "+" : ""}${seat.relay_db} dB`);
  for (const button of document.querySelectorAll("[data-step]")) {
    const stepped = Math.round(seat.relay_db) + Number(button.dataset.step);
    const wanted = Math.min(Math.max(stepped, RELAY_DB.lowest), RELAY_DB.highest);
    button.ariaDisabled = wanted === seat.relay_db; // `disabled` would drop the keyboard's focus
    button.onclick = () => change(t("Relay"), { relay: true, relay_db: wanted });
  }
  // A limit belongs to a talker, and matters both to that seat and to its partners.
  const limited = Object.keys(seats).filter((talker) => seats[talker].zone === seat.zone && seats[talker].coded_relay_limit);
  const news = [...Map.groupBy(limited, (talker) => told(seats[talker].coded_relay_limit))].map(
    ([limit, talkers]) => `${t("May be hard to hear: {seats}.", { seats: names(talkers) })} ${limit}`,
  );
  setText(byId("relay-news"), news.join(" ") || t("Lifts your partners' voices over the noise."));
}
