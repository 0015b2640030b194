// The cabin from above.

import { VERDICTS, list, sentence, setText, spaced } from "./words.js";

const ZONE_HUES = [215, 280, 35, 330, 190, 85, 250, 15, 140];
const OFF_CENTRE_M = 0.15;

const hues = new Map();
let places = new Map();

export function drawSeats(cabin, { onToggle, onMore }) {
  const lefts = cabin.seats.map((seat) => seat.left_m);
  const centre = (Math.min(...lefts) + Math.max(...lefts)) / 2;
  const rows = [];
  places = new Map();
  for (const seat of [...cabin.seats].sort((a, b) => b.left_m - a.left_m)) {
    (rows[seat.row] ??= []).push(seat);
    places.set(seat.name, drawSeat(seat.name, cabin.token_seat, onToggle, onMore));
  }
  document.documentElement.style.setProperty("--rows", rows.length);
  document.getElementById("rows").replaceChildren(...rows.map((seats) => drawRow(seats, centre)));
}

function drawRow(seats, centre) {
  const row = Object.assign(document.createElement("div"), { className: "row" });
  row.append(...seats.map((seat) => places.get(seat.name)));
  if (seats.at(-1).left_m > centre + OFF_CENTRE_M) row.append(document.createElement("div"));
  if (seats[0].left_m < centre - OFF_CENTRE_M) row.prepend(document.createElement("div"));
  return row;
}

function drawSeat(name, tokenSeat, onToggle, onMore) {
  const place = document.getElementById("seat").content.firstElementChild.cloneNode(true);
  const [toggle, more] = place.querySelectorAll("button");
  place.dataset.seat = name;
  place.querySelector(".name").textContent = sentence(name);
  place.querySelector(".facts").id = `facts-${places.size}`;
  toggle.setAttribute("aria-describedby", `facts-${places.size}`);
  toggle.ariaLabel = `${sentence(name)} privacy`;
  toggle.onclick = () => onToggle(name);
  more.ariaLabel = `${sentence(name)} settings`;
  more.onclick = () => onMore(name);
  toggle.disabled = more.hidden = tokenSeat !== null && tokenSeat !== name;
  return place;
}

// `seats` is null while the service cannot be heard from.
export function showSeats(seats, sensors, opened) {
  if (seats) colourZones(new Set(Object.values(seats).map((seat) => seat.zone)));
  for (const [name, place] of places) {
    const seat = seats?.[name];
    const verdict = seat?.privacy ?? "unknown";
    const sharesZone = (other) => Boolean(seat) && seats[other?.dataset.seat]?.zone === seat.zone;
    place.dataset.kind = verdict;
    place.style.setProperty("--hue", hues.get(seat?.zone) ?? ZONE_HUES[0]);
    place.toggleAttribute("data-speaking", Boolean(seat?.speaking));
    place.toggleAttribute("data-empty", seat?.occupied === false);
    place.toggleAttribute("data-joins-previous", sharesZone(place.previousElementSibling));
    place.toggleAttribute("data-joins-next", sharesZone(place.nextElementSibling));
    place.querySelector(".toggle").ariaChecked = Boolean(seat?.private);
    place.querySelector(".more").ariaExpanded = name === opened;
    const icon = place.querySelector(".verdict use");
    if (icon.href.baseVal !== `#icon-${verdict}`) icon.setAttribute("href", `#icon-${verdict}`);
    const empty = verdict === "off" && !seat.occupied;
    setText(place.querySelector(".verdict span"), empty ? "Empty" : VERDICTS[verdict]);
    setText(place.querySelector(".why"), seat ? explanation(seat, sensors[name]) : "");
    setText(place.querySelector(".zone b"), seat ? spaced(seat.zone) : "");
  }
}

// A zone keeps its colour for as long as it exists.
function colourZones(zones) {
  for (const zone of hues.keys()) if (!zones.has(zone)) hues.delete(zone);
  for (const zone of zones) {
    if (!hues.has(zone)) hues.set(zone, ZONE_HUES.find((hue) => ![...hues.values()].includes(hue)));
  }
}

function explanation(seat, sensed) {
  if (seat.reason) return sentence(seat.reason);
  if (!seat.occupied && sensed === false) return "Its sensor finds nobody";
  if (seat.assistant) return "Heard by the assistant";
  if (seat.call) return `Heard by ${list(["the far end", ...seat.heard_by])}`;
  if (seat.private) return seat.heard_by.length ? `Heard by ${list(seat.heard_by)}` : "Heard by nobody";
  return seat.focus ? "Focus on" : "";
}

export function focusSettingsButton(name) {
  places.get(name)?.querySelector(".more").focus();
}
