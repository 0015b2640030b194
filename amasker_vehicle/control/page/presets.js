// The whole cabin's presets.

import { byId, element, setIcon } from "./dom.js";
import { closeSheet } from "./sheets.js";
import { ask, lock } from "./taps.js";
import { nameOf, t } from "./words.js";

export function drawPresets(cabin) {
  const builtIn = new Map([
    ["rear-private", t("Rear private")],
    ["rows-apart", t("Rows apart")],
    ["everyone-together", t("All together")],
    ["all-off", t("All off")],
  ]);
  const draw = ({ name, display_name }) => {
    const label = (!display_name && builtIn.get(name)) || nameOf(name.replaceAll("-", " "), display_name);
    const button = byId("preset").content.firstElementChild.cloneNode(true);
    setIcon(button.firstElementChild, builtIn.has(name) ? name : "preset");
    button.append(element("span", label));
    button.onclick = async () => {
      const done = await ask(label, "POST", `presets/${encodeURIComponent(name)}`);
      if (done && button.closest("#menu") && !byId("menu").hidden) closeSheet();
    };
    return button;
  };
  byId("choices").replaceChildren(...cabin.presets.map(draw));
}

export function showPresets(rights) {
  for (const button of byId("choices").children) lock(button, rights.presets);
}
