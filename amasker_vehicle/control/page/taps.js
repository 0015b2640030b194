// From a finger to the service. A double tap counts once, and whatever exposes a seat is asked about first.

import { change, seatRoute } from "./api.js";
import { showNotes, showRefusal } from "./notices.js";
import { confirmed } from "./sheets.js";
import { names, t, told } from "./words.js";

const DOUBLE_TAP = { ms: 450, px: 40 };
const HOLD_MS = 400; // a brush of the finger opens no intercom
const RENEW_MS = 500; // the service closes an intercom that it has not heard of for 2 s

let last = { timeStamp: -Infinity, clientY: 0 };

// A locked button still takes the tap, to say why it does nothing.
export function lock(button, why) {
  button.refusal = why;
  button.ariaDisabled = Boolean(why);
}

function screenTap(event) {
  const button = event.target.closest("button");
  if (!button) return;
  const near = Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < DOUBLE_TAP.px;
  const stepping = button.dataset.step && button === last.button;
  const again = event.detail > 0 && near && event.timeStamp - last.timeStamp < DOUBLE_TAP.ms && !stepping;
  last = { button, timeStamp: event.timeStamp, clientX: event.clientX, clientY: event.clientY };
  if (again || button.refusal) event.stopPropagation();
  if (!again && button.refusal) showRefusal(told(button.refusal));
}

addEventListener("click", screenTap, { capture: true });
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

export function mayExpose(action, seats) {
  return confirmed(action, t("Others may then hear: {seats}", { seats: names(seats) }), last.clientY);
}

export function sure(action, text) {
  return confirmed(action, text, last.clientY);
}

// `action` heads the question, if the service finds that the change exposes more than the `agreed` seats.
export async function ask(action, method, route, body, agreed = []) {
  if (!document.body.hasAttribute("data-connected")) return showRefusal(t("There is no connection."));
  const button = Object.assign(last.button ?? {}, { ariaBusy: true });
  try {
    showNotes((await change(method, route, body, agreed)).coded_notes ?? []);
    return true;
  } catch (error) {
    if (!error.status) return showRefusal(t("Nothing will change later. Check the seats."), t("No answer"));
    if (error.code !== "would_expose") return showRefusal(told(error));
    const seats = [...new Set([...agreed, ...error.parameters.seats])];
    return mayExpose(action, seats).then((yes) => yes && ask(action, method, route, body, seats));
  } finally {
    button.ariaBusy = false;
  }
}

export function holdToTalk(button, seatOf) {
  let held = null;
  const renew = () => {
    held.open = true;
    change("PUT", held.route, { held: true, press: held.press }).catch((error) => error.status && showRefusal(told(error)));
    held.timer = setTimeout(() => (button.checkVisibility() ? renew() : release()), RENEW_MS);
  };
  const press = () => {
    held ??= { route: `${seatRoute(seatOf())}/intercom`, press: Date.now(), timer: setTimeout(renew, HOLD_MS) };
  };
  const release = () => {
    if (!held) return;
    clearTimeout(held.timer);
    if (held.open) change("PUT", held.route, { held: false, press: held.press }).catch(() => {}); // it lapses anyway
    else showNotes([{ text: t("Keep the button held while you speak.") }]);
    held = null;
  };
  button.onpointerdown = (event) => event.button === 0 && press();
  button.onkeydown = (event) => [" ", "Enter"].includes(event.key) && !event.repeat && press();
  button.onpointerup = button.onpointercancel = button.onpointerleave = button.onkeyup = button.onblur = release;
  button.oncontextmenu = (event) => event.preventDefault();
  addEventListener("blur", release);
  document.addEventListener("visibilitychange", release);
}
