// What can lie over the cabin: a sheet, and a question. Neither covers the notices, and what they cover is inert.

import { byId, setText } from "./dom.js";

const ARMED_MS = 500; // a question may appear under a finger that is already on its way
const PATIENCE_MS = 15_000;
const FINGER_PX = 20;

let sheet = null;
let opener = null;
let answer = null; // of the question that is showing

function arrange() {
  for (const each of document.querySelectorAll(".sheet")) Object.assign(each, { hidden: each !== sheet, inert: !!answer });
  byId("question").hidden = !answer;
  byId("view").inert = Boolean(sheet || answer);
  byId("open-menu").ariaExpanded = sheet === byId("menu");
}

export function openSheet(id, button) {
  dropQuestion();
  [sheet, opener] = [byId(id), button];
  arrange();
  sheet.querySelector(".scroll").scrollTop = 0;
  sheet.querySelector(".close").focus();
}

export function closeSheet() {
  sheet = null;
  arrange();
  opener?.focus();
}

export function dropQuestion() {
  answer?.(false);
}

// The question stands at the top if it ends above the finger, and else at the foot, so tapping again never answers it.
export function confirmed(title, text, fingerY) {
  dropQuestion();
  const [asker, yes, question] = [document.activeElement, byId("yes"), byId("question")];
  setText(byId("question-title"), title);
  setText(byId("question-text"), text);
  yes.ariaDisabled = true;
  const timers = [setTimeout(() => (yes.ariaDisabled = false), ARMED_MS), setTimeout(dropQuestion, PATIENCE_MS)];
  return new Promise((resolve) => {
    answer = (agreed) => {
      timers.forEach(clearTimeout);
      answer = null;
      arrange();
      asker.focus();
      resolve(agreed);
    };
    arrange();
    const endsAtY = question.getBoundingClientRect().top + question.firstElementChild.offsetHeight;
    question.dataset.side = endsAtY + FINGER_PX < fingerY ? "top" : "bottom";
    byId("no").focus();
  });
}

byId("yes").onclick = () => byId("yes").ariaDisabled === "false" && answer(true);
byId("no").onclick = dropQuestion;
for (const button of document.querySelectorAll(".close")) button.onclick = closeSheet;
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  if (answer) dropQuestion();
  else if (sheet) closeSheet();
});
