// What needs attention, the gravest first, in a place that nothing covers. Notices with buttons stand at its
// foot, so that the others come and go without moving them.

import { byId, element, fit, setChildren, setText } from "./dom.js";
import { stateOf } from "./face.js";
import { nameOf, names, t, told } from "./words.js";

const NOTE_MS = 8000;
const GRAVITY = ["exposed", "refused", "partial", "shared", "warning", "note"];
// Notes that say again what a standing notice says.
const STANDING = ["not_private", "nobody_outside", "newcomers_wait", "line_open", "openings", "switches_unsaved", "switches_unknown"];

let standing = [];
let passing = []; // the reply to the last tap
let timer;

function draw({ kind, title, who, detail, text }) {
  const node = element("div", "", { className: "notice" });
  const words = node.appendChild(element("p", ""));
  const parts = Object.entries({ title, who, detail, text }).filter(([, part]) => part);
  for (const [className, part] of parts) words.append(element("span", part, { className }), " ");
  node.dataset.kind = kind;
  return node;
}

function showTold() {
  const items = [...standing, ...passing].sort((a, b) => GRAVITY.indexOf(a.kind) - GRAVITY.indexOf(b.kind));
  setChildren(byId("told"), items, draw);
  fit(byId("notices"));
}

function pass(items) {
  passing = items;
  showTold();
  clearTimeout(timer);
  if (items.length) timer = setTimeout(() => pass([]), NOTE_MS);
}

export function showNotes(notes) {
  const text = notes.filter((note) => !STANDING.includes(note.code)).map(told).join(" ");
  pass(text ? [{ kind: "note", text }] : []);
}

export function showRefusal(text, title = t("Not done")) {
  pass([{ kind: "refused", title, text }]);
}

export function showTrouble(text) {
  byId("trouble").hidden = !text;
  setText(byId("trouble"), text);
}

// `shown` are the seats that the screen shows. An action is called with the seats that it is for.
export function showNotices(status, shown, mayChange, actions) {
  const waiting = status ? [...newcomers(status.seats, shown, mayChange), ...lines(status, shown)] : [];
  const items = waiting.map((item) => ({ ...item, seats: item.seats.filter(mayChange) }));
  setChildren(byId("waiting"), items, (item) => {
    const node = draw(item);
    const buttons = node.appendChild(element("div", "", { className: "buttons", hidden: !item.seats.length }));
    for (const [action, label] of Object.entries(item.buttons)) {
      buttons.append(element("button", label, { onclick: () => actions[action](item.seats, item.guests) }));
    }
    return node;
  });
  standing = status ? [...lapses(status.seats, shown), ...warnings(status), ...advice(status.seats, shown)] : [];
  showTold();
}

function lapses(seats, shown) {
  const titles = { exposed: t("Not private"), partial: t("Partly private"), shared: t("Heard by everybody") };
  const why = (name) => (seats[name].coded_reason ? told(seats[name].coded_reason) : t("Nobody is outside this zone."));
  const byState = Object.groupBy(shown, (name) => stateOf(name, seats));
  return Object.keys(titles).filter((kind) => byState[kind]).map((kind) => ({
    kind,
    title: titles[kind],
    who: shown.length > 1 && `(${names(byState[kind])})`,
    detail: [...new Set(byState[kind].map(why))].join(" "),
  }));
}

function advice(seats, shown) {
  const loud = shown.filter((name) => seats[name].speak_softly);
  const who = shown.length > 1 && `(${names(loud)})`;
  return loud.length ? [{ kind: "note", title: t("Speak more softly"), who, detail: t("The others then hear less noise.") }] : [];
}

function warnings(status) {
  const open = Object.values(status.uplinks).filter((uplink) => uplink.open && uplink.problem);
  const { coded = [], other } = Object.groupBy(status.coded_warnings, (each) => (each.code === "other" ? "other" : "coded"));
  const all = [...coded.map(told), ...open.map(() => t("The line has a fault."))].map((text) => ({ text }));
  // Those with no code are for the installer, and may be long.
  if (other) all.push({ title: t("Warning"), detail: other.map(told).join(" · ") });
  return all.map((each) => ({ kind: "warning", ...each }));
}

// One request at a time, with a count of the rest, and first one that this screen may answer.
function newcomers(seats, shown, mayChange) {
  const hosts = shown.filter((name) => seats[name].unaccepted.length).sort((a, b) => mayChange(b) - mayChange(a));
  const [asked, ...later] = Map.groupBy(hosts, (name) => seats[name].unaccepted.join("/")).values();
  if (!asked) return [];
  const { unaccepted, zone } = seats[asked[0]];
  return [{
    kind: "note",
    title: t("Asking to join: {seats}", { seats: names(unaccepted) }) + (later.length ? ` (+${later.length})` : ""),
    who: shown.length > 1 && `(${t("Zone: {zone}", { zone: nameOf(zone) })})`,
    seats: asked,
    guests: unaccepted,
    buttons: { refuse: t("Refuse"), accept: t("Let in") },
  }];
}

function lines({ uplinks }, shown) {
  const kinds = {
    assistant: { title: t("Assistant listening"), buttons: { stopAssistant: t("Stop") } },
    call: { title: t("In a call"), buttons: { endCall: t("End call") } },
  };
  const open = Object.keys(kinds).filter((line) => uplinks[line]?.seats.some((name) => shown.includes(name)));
  return open.map((line) => ({ kind: "note", ...kinds[line], who: `(${names(uplinks[line].seats)})`, seats: uplinks[line].seats }));
}
