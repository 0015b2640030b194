// What needs attention: why a seat is not private, who waits to be let in, and replies to a tap.

import { element, list, sentence, setChildren, setText } from "./words.js";

const NOTE_MS = 8000;
const TITLES = { partial: "partly private", exposed: "not private" };
const LINES = {
  call: { title: "In a call", hearer: "The far end", close: "End call" },
  assistant: { title: "Assistant listening", hearer: "The assistant", close: "Stop listening" },
};

let noteTimer;

function notice({ kind, title, text }) {
  const node = element("div", "", { className: "notice" });
  node.dataset.kind = kind;
  if (title) node.append(element("strong", sentence(title)));
  node.append(text);
  return node;
}

export function showNotices(status, mayChange, accept, closeUplink) {
  const seats = Object.entries(status?.seats ?? {});
  const items = [...newcomers(seats, mayChange), ...reasons(seats), ...uplinks(status, mayChange), ...warnings(status)];
  setChildren(document.getElementById("notices"), items, (item) => {
    const node = notice(item);
    if (item.hosts?.length) node.append(element("button", "Let in", { onclick: () => accept(item.hosts, item.guests) }));
    if (item.closable?.length) {
      node.append(element("button", LINES[item.line].close, { onclick: () => closeUplink(item.line, item.closable) }));
    }
    return node;
  });
}

// Seats with the same thing to say share one notice.
function grouped(seats, describe) {
  const groups = new Map();
  for (const [name, seat] of seats) {
    const key = describe(seat);
    if (key) groups.set(key, { seat, names: [...(groups.get(key)?.names ?? []), name] });
  }
  return [...groups.values()];
}

function newcomers(seats, mayChange) {
  return grouped(seats, (seat) => seat.unaccepted.join("/")).map(({ seat, names }) => ({
    kind: "off",
    title: `${list(seat.unaccepted)} joined`,
    text: sentence(`${list(names)} must agree to be heard.`),
    hosts: names.filter(mayChange),
    guests: seat.unaccepted,
  }));
}

function reasons(seats) {
  return grouped(seats, (seat) => seat.reason && seat.privacy + seat.reason).map(({ seat, names }) => ({
    kind: seat.privacy,
    title: `${list(names)}: ${TITLES[seat.privacy]}`,
    text: sentence(seat.reason),
  }));
}

function uplinks(status, mayChange) {
  const open = Object.entries(status?.uplinks ?? {}).filter(([, uplink]) => uplink.open);
  return open.map(([line, { seats, problem }]) => ({
    kind: problem ? "partial" : "off",
    title: LINES[line].title,
    text: problem ? `Open for ${list(seats)}, but: ${problem}` : `${LINES[line].hearer} hears ${list(seats)}.`,
    line,
    closable: seats.filter(mayChange),
  }));
}

function warnings(status) {
  return (status?.warnings ?? []).map((text) => ({ kind: "partial", title: "Warning", text }));
}

export function showNotes(texts, kind = "off") {
  const notes = document.getElementById("notes");
  notes.replaceChildren(...texts.map((text) => notice({ kind, text: sentence(text) })));
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => notes.replaceChildren(), NOTE_MS);
}

export function showTrouble(text) {
  const trouble = document.getElementById("trouble");
  trouble.hidden = !text;
  setText(trouble, text);
}
