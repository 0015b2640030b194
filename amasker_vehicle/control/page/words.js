// The page's words, in the chosen language. A phrase is looked up by its English, and a code by itself.

const RIGHT_TO_LEFT = /^(ar|fa|he|ur)\b/;

let catalogue = new Map();
let displayNames = new Map();

export function speak(language, messages) {
  catalogue = new Map(Object.entries(messages));
  Object.assign(document.documentElement, { lang: language, dir: RIGHT_TO_LEFT.test(language) ? "rtl" : "ltr" });
  for (const node of document.querySelectorAll("[data-words]")) node.textContent = t(node.textContent);
  for (const node of document.querySelectorAll("[aria-label]")) node.ariaLabel = t(node.ariaLabel);
}

export function nameSeats(seats) {
  displayNames = new Map(seats.map((seat) => [seat.name, seat.display_name]));
}

export function t(phrase, values = {}) {
  return (catalogue.get(phrase) ?? phrase).replace(/\{(\w+)\}/g, (_, key) => values[key] ?? "");
}

export function capital(text) {
  return text.replace(/^./u, (first) => first.toLocaleUpperCase(document.documentElement.lang));
}

// Of a seat, a zone or a preset. The catalogues know the usual ones, and an installer's can add more.
export function nameOf(name, displayName = displayNames.get(name)) {
  const shown = displayName ?? name.replaceAll("_", " ").replace(/^./u, (first) => first.toUpperCase());
  return catalogue.get(shown) ?? shown;
}

export function list(words) {
  return words.join(t(", "));
}

export function names(seats) {
  return list(seats.map((seat) => nameOf(seat)));
}

// The keys are the vehicle's signals, such as window.rear_left or sunroof. Several of a kind are only counted.
function openings(keys) {
  const words = ([kind, [first, ...others]]) => {
    const place = others.length ? others.length + 1 : nameOf(first.slice(kind.length + 1));
    return place ? `${nameOf(kind)} (${place})` : nameOf(kind);
  };
  return list([...Map.groupBy(keys, (key) => key.split(".")[0])].map(words));
}

const PARAMETERS = { seat: nameOf, zone: nameOf, line: nameOf, seats: names, openings };

// A reason, note, warning or refusal. One that no catalogue knows is shown in the service's English.
export function told({ code, parameters, text }) {
  if (!catalogue.has(code)) return capital(text);
  const values = Object.entries(parameters).map(([key, value]) => [key, PARAMETERS[key]?.(value) ?? value]);
  return t(code, Object.fromEntries(values));
}
