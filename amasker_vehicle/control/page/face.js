// What a seat shows, wherever it is drawn: its name, its state, and who hears it, in words and on a small plan.

import { byId, element, fit, setIcon, setText } from "./dom.js";
import { list, nameOf, t, told } from "./words.js";

const OFF_CENTRE_M = 0.15;

// Rows from the front, each from the left. `draw` makes a seat's node, and a gap keeps a lone seat to its side.
export function drawRows(cabin, draw) {
  const lefts = cabin.seats.map((seat) => seat.left_m);
  const centre = (Math.min(...lefts) + Math.max(...lefts)) / 2;
  const rows = Object.groupBy(cabin.seats.toSorted((a, b) => b.left_m - a.left_m), (seat) => seat.row);
  return Object.values(rows).map((seats) => {
    const row = element("span", "", { className: "row" });
    row.append(...seats.map((seat) => draw(seat.name)));
    if (seats.at(-1).left_m > centre + OFF_CENTRE_M) row.append(element("span", ""));
    if (seats[0].left_m < centre - OFF_CENTRE_M) row.prepend(element("span", ""));
    return row;
  });
}

export function drawFace(cabin) {
  const face = byId("face").content.firstElementChild.cloneNode(true);
  face.querySelector(".plan").append(...drawRows(cabin, (name) => element("i", "", { seat: name })));
  face.querySelector(".voice span").textContent = t("Speaking");
  return face;
}

function heardByAll(name, seats) {
  const others = Object.keys(seats).filter((other) => other !== name && seats[other].occupied);
  return others.length > 0 && others.every((other) => seats[name].heard_by.includes(other));
}

// The service's verdict, but no shield for a seat that hides from nobody or is talking to the driver.
export function stateOf(name, seats) {
  const seat = seats?.[name];
  if (!seat) return "unknown";
  if (seat.privacy === "exposed") return "exposed";
  if (seat.intercom) return "intercom";
  if (["ready", "private"].includes(seat.privacy) && heardByAll(name, seats)) return "shared";
  return seat.privacy === "off" && !seat.occupied ? "empty" : seat.privacy;
}

export function stateWord(state) {
  return {
    unknown: t("Unknown"),
    empty: t("Empty"),
    off: t("Open"),
    ready: t("Ready"),
    private: t("Private"),
    shared: t("All hear"),
    intercom: t("Intercom"),
    partial: t("Partial"),
    exposed: t("Exposed"),
  }[state];
}

function hearers(name, seats) {
  const seat = seats?.[name];
  if (!seat) return t("Everybody may hear");
  const all = heardByAll(name, seats) && seat.heard_by.length > 1;
  const lines = [seat.call && t("Far end"), seat.assistant && t("Assistant")].filter(Boolean);
  const listeners = [...(all ? [t("Everybody")] : seat.heard_by.map((other) => nameOf(other))), ...lines];
  if (all && !lines.length) return t("Heard by everybody");
  return listeners.length ? t("Heard by: {listeners}", { listeners: list(listeners) }) : t("Heard by nobody");
}

export function afterCall(isPrivate) {
  return isPrivate ? t("Private after the call too.") : t("Open after the call.");
}

function explanation(state, seat, sensed) {
  if (seat.coded_reason) return told(seat.coded_reason);
  if (seat.after_call) return afterCall(seat.after_call.private);
  if (state === "shared") return t("Nobody is outside this zone.");
  if (state === "ready") return t("Hidden as soon as you speak.");
  if (state === "empty" && sensed === false) return t("Its sensor finds nobody.");
  return seat.focus ? t("Focus is on.") : "";
}

// `status` is null while the service cannot be heard from.
export function showFace(face, name, status) {
  const [seats, part] = [status?.seats, (selector) => face.querySelector(selector)];
  const [seat, state] = [seats?.[name], stateOf(name, seats)];
  face.parentElement.closest(".seat").dataset.kind = state;
  setText(part(".name"), nameOf(name));
  setIcon(part(".verdict svg"), state === "empty" ? "off" : state);
  setText(part(".verdict span"), stateWord(state));
  setText(part(".hearers"), state === "empty" && !seat.call && !seat.assistant ? "" : hearers(name, seats));
  setText(part(".why"), seat ? explanation(state, seat, status.vehicle.occupied[name]) : "");
  setText(part(".zone"), seat ? t("Zone: {zone}", { zone: nameOf(seat.zone) }) : "");
  for (const flag of ["speaking", "call", "assistant"]) face.toggleAttribute(`data-${flag}`, Boolean(seat?.[flag]));
  for (const dot of face.querySelectorAll(".plan i")) {
    const hears = !seat || seat.heard_by.includes(dot.seat);
    dot.className = dot.seat === name ? "self" : hears ? "hears" : seats[dot.seat].occupied ? "" : "vacant";
  }
  fit(face);
}
