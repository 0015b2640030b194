// The installer's brand, the language, and day or night. A screen remembers its own choices.

import { pause } from "./api.js";
import { byId } from "./dom.js";
import { capital, speak, t } from "./words.js";

const root = document.documentElement;
const systemNight = matchMedia("(prefers-color-scheme: dark)");

async function load(file) {
  for (;;) {
    try {
      return await (await fetch(file)).json();
    } catch {
      await pause();
    }
  }
}

export async function dress() {
  offerNight();
  const brand = await load("brand.json");
  await offerLanguages(brand.languages);
  document.title = byId("title").textContent = brand.title ?? t("Cabin privacy");
  if (brand.logo) Object.assign(byId("logo"), { src: "logo", hidden: false });
  for (const time of ["day", "night"]) {
    for (const [part, colour] of Object.entries(brand[time] ?? {})) root.style.setProperty(`--${time}-${part}`, colour);
  }
}

// Choosing what the system has chosen goes back to following it.
function offerNight() {
  const system = () => (systemNight.matches ? "night" : "day");
  const show = () => {
    root.dataset.theme = localStorage.theme || system();
    byId("night").ariaChecked = root.dataset.theme === "night";
  };
  byId("night").onclick = () => {
    const other = root.dataset.theme === "night" ? "day" : "night";
    localStorage.theme = other === system() ? "" : other;
    show();
  };
  systemNight.onchange = show;
  show();
}

function closest(wanted, tags) {
  const base = (tag) => tag.toLowerCase().split("-")[0];
  const exact = (tag) => tags.find((known) => known.toLowerCase() === tag.toLowerCase());
  return exact(wanted) ?? exact(base(wanted)) ?? tags.find((known) => base(known) === base(wanted));
}

async function offerLanguages(languages) {
  const tags = Object.keys(languages);
  const wanted = [localStorage.language ?? "", ...navigator.languages, "en"];
  const language = wanted.map((tag) => closest(tag, tags)).find(Boolean);
  speak(language, await load(`languages/${language}.json`));
  const ownName = (tag) => capital(new Intl.DisplayNames(tag, { type: "language" }).of(tag));
  const select = byId("language");
  select.append(...tags.map((tag) => Object.assign(new Option(ownName(tag), tag), { lang: tag })));
  select.value = localStorage.language === language ? language : "";
  select.onchange = () => {
    localStorage.language = select.value;
    location.reload();
  };
  for (const mark of document.querySelectorAll(".machine")) mark.hidden = !languages[language].machine_translated;
}
