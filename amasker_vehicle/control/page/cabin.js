// The cabin from above, or one seat alone for a fare.

import { byId, setIcon } from "./dom.js";
import { drawFace, drawRows, showFace } from "./face.js";
import { lock } from "./taps.js";
import { nameOf, t } from "./words.js";

const ZONE_HUES = [215, 280, 35, 330, 190, 85, 250, 15, 140];

const hues = new Map();
let places = new Map();

// `ownSeat` is null for the whole cabin.
export function drawCabin(cabin, ownSeat, { onToggle, onMore }) {
  places = new Map();
  const draw = (name) => {
    const place = byId("place").content.firstElementChild.cloneNode(true);
    const [toggle, more] = place.querySelectorAll("button");
    const face = drawFace(cabin);
    face.querySelector(".facts").id = `facts-${places.size}`;
    toggle.append(face);
    toggle.setAttribute("aria-describedby", `facts-${places.size}`);
    toggle.ariaLabel = t("{seat} privacy", { seat: nameOf(name) });
    toggle.onclick = () => onToggle(name);
    more.ariaLabel = t("{seat} settings", { seat: nameOf(name) });
    more.onclick = () => onMore(name, more);
    place.dataset.seat = name;
    places.set(name, place);
    return place;
  };
  const rows = ownSeat ? [] : drawRows(cabin, draw);
  byId("rows").replaceChildren(...rows);
  byId("own-seat").replaceChildren(...(ownSeat ? [draw(ownSeat)] : []));
  byId("road").hidden = Boolean(ownSeat);
  byId("fare").hidden = !ownSeat;
  const rowOfEach = cabin.seats.map((seat) => seat.row);
  const abreast = Math.max(2, ...Object.values(Object.groupBy(rowOfEach, Number)).map((row) => row.length));
  document.body.style.setProperty("--rows", Math.max(...rowOfEach) + 1);
  document.body.style.setProperty("--abreast", abreast);
}

// During a call a seat is private anyway, and its switch says what holds afterwards.
export const switchOf = (seat) => Boolean((seat?.after_call ?? seat)?.private);

// `refusalFor` says why this screen may not change a seat, if it may not.
export function showCabin(status, refusalFor) {
  const seats = status?.seats;
  if (seats) colourZones(new Set(Object.values(seats).map((seat) => seat.zone)));
  for (const [name, place] of places) {
    const [seat, [toggle, more]] = [seats?.[name], place.querySelectorAll("button")];
    const sharesZone = (other) => Boolean(seat) && seats[other?.dataset.seat]?.zone === seat.zone;
    place.style.setProperty("--hue", hues.get(seat?.zone) ?? ZONE_HUES[0]);
    place.toggleAttribute("data-joins-previous", sharesZone(place.previousElementSibling));
    place.toggleAttribute("data-joins-next", sharesZone(place.nextElementSibling));
    toggle.ariaChecked = switchOf(seat);
    for (const button of [toggle, more]) lock(button, refusalFor(name));
    setIcon(more.firstElementChild, refusalFor(name) ? "locked" : "more");
    showFace(toggle.firstElementChild, name, status);
  }
}

// A zone keeps its colour for as long as it exists.
function colourZones(zones) {
  for (const zone of hues.keys()) if (!zones.has(zone)) hues.delete(zone);
  for (const zone of zones) {
    if (!hues.has(zone)) hues.set(zone, ZONE_HUES.find((hue) => ![...hues.values()].includes(hue)));
  }
}
