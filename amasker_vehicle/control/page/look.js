// The installer's brand, the language, and day or night. A screen remembers its own choices.

import { pause } from "./api.js";
import { byId } from "./dom.js";
import { capital, speak, t } from "./words.js";

const TAG = /^[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?\b/i; // a kiosk may ask for "C" or "en-US@posix"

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

// The script counts before the region: a browser that asks for zh-HK reads zh-TW rather than zh.
function closest(wanted, tags) {
  const sharing = (part, among) => {
    const partOf = (tag) => new Intl.Locale(tag).maximize()[part];
    return among.filter((tag) => partOf(tag) === partOf(wanted));
  };
  const language = sharing("language", tags.toSorted());
  const script = sharing("script", language);
  return language.find((tag) => tag === wanted) ?? sharing("region", script)[0] ?? script[0] ?? language[0];
}

async function offerLanguages(languages) {
  const tags = Object.keys(languages);
  const wanted = [localStorage.language ?? "", ...navigator.languages, "en"].flatMap((tag) => tag.match(TAG)?.[0] ?? []);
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
