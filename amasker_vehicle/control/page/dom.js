// Changes the page no more than it must, so that focus, taps and screen readers survive ten statuses a second.
// Text from the service only ever goes into textContent.

const TIGHTEST_FIT = 6;

export const byId = (id) => document.getElementById(id);

export function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setIcon(svg, name) {
  const use = svg.firstElementChild;
  if (use.getAttribute("href") !== `#icon-${name}`) use.setAttribute("href", `#icon-${name}`);
}

// A child stays for as long as its item is unchanged.
export function setChildren(node, items, build) {
  const old = new Map([...node.children].map((child) => [child.key, child]));
  const keyed = new Map(items.map((item) => [JSON.stringify(item), item]));
  for (const [key, child] of old) if (!keyed.has(key)) child.remove();
  [...keyed].forEach(([key, item], index) => {
    const child = old.get(key) ?? Object.assign(build(item), { key });
    if (node.children[index] !== child) node.insertBefore(child, node.children[index] ?? null);
  });
}

// A box never grows, since that would move its neighbours from under a finger. Its content tightens instead:
// data-fit goes "1", "1 2" and so on until all of it shows, and the style sheets say what each step gives up.
export function fit(box) {
  const content = [box.clientWidth, box.clientHeight, box.textContent].join();
  if (box.fitted === content) return;
  box.dataset.fit = "";
  const tooWide = (part) => part.scrollWidth > part.clientWidth;
  const overflows = () => box.scrollHeight > box.clientHeight || [...box.children].some(tooWide);
  for (let step = 1; step <= TIGHTEST_FIT && overflows(); step++) box.dataset.fit += ` ${step}`;
  box.fitted = content;
}
