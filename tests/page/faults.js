// Everything on the page that a passenger could not read or press, in words.
(async () => {
  await new Promise(requestAnimationFrame);
  const faults = [];
  const box = (node) => node.getBoundingClientRect();
  const shows = (node) => node.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && box(node).width > 1;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)].filter((node) => shows(node) && !node.closest("[inert]"));
  const inside = (a, b) => a.left > b.left - 1 && a.right < b.right + 1 && a.top > b.top - 1 && a.bottom < b.bottom + 1;
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const called = (node) => `${node.id || node.getAttribute("class") || node.tagName} "${node.ariaLabel ?? node.textContent}"`;
  const screen = new DOMRect(0, 0, innerWidth, innerHeight);

  // A sheet's list may scroll up and down, so all of its length counts as in sight.
  function cut(node, rect) {
    for (let frame = node.parentElement; frame; frame = frame.parentElement) {
      const { x, y, width } = box(frame);
      if (frame.matches(".scroll")) return !inside(rect, new DOMRect(x, y - frame.scrollTop, width, frame.scrollHeight));
      if (frame.matches("button, .face, .notice, #notices, .sheet, #stage") && !inside(rect, box(frame))) return true;
    }
    return !inside(rect, screen);
  }

  const marks = all(".plan, .lines svg, .more svg, .close").map((node) => ({ node, rect: box(node) }));
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    const parent = text.parentElement;
    if (!text.data.trim() || !shows(parent) || parent.closest("[inert], select, .brand")) continue;
    if (parseFloat(getComputedStyle(parent).fontSize) < 10) faults.push(`too small to read: ${called(parent)}`);
    const range = new Range();
    range.selectNode(text);
    for (const { x, y, width, height } of range.getClientRects()) {
      marks.push({ node: text, rect: new DOMRect(x, y + 0.15 * height, width, 0.7 * height) }); // the letters, without leading
    }
  }
  marks.forEach(({ node, rect }, index) => {
    if (cut(node, rect)) faults.push(`cut: ${called(node.data ? node.parentElement : node)}`);
    const list = (each) => each.parentElement.closest(".scroll");
    for (const other of marks.slice(0, index)) {
      if (other.node !== node && list(other.node) === list(node) && overlap(rect, other.rect)) {
        faults.push(`overlap: ${[node, other.node].map((each) => called(each.data ? each.parentElement : each))}`);
      }
    }
  });

  const smallest = Math.min(innerWidth, innerHeight) > 380 ? 48 : 44;
  for (const control of all("button, select, input")) {
    if (control.closest(".scroll")) control.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = box(control);
    if (Math.min(width, height) < smallest - 0.5) faults.push(`too small to press: ${called(control)}`);
    if (cut(control, box(control))) faults.push(`cut: ${called(control)}`);
    const top = control.matches(".toggle") ? 8 : height / 2; // its own corner button may reach the middle
    if (!control.contains(document.elementFromPoint(x + width / 2, y + top))) faults.push(`covered: ${called(control)}`);
  }

  for (const face of all(".face")) {
    const lines = ["call", "assistant"].filter((line) => face.hasAttribute(`data-${line}`)).map((line) => `.${line}`);
    for (const part of [".name", ".verdict span", ".plan", ...lines]) {
      if (!all(part, face).length) faults.push(`hidden: ${part} of ${called(face)}`);
    }
    if (all(".plan .hears", face).some((dot) => box(dot).width < 5.9)) faults.push(`too small a plan: ${called(face)}`);
  }
  for (const notice of document.querySelectorAll(".notice:not([hidden])")) {
    const { x, y, height } = box(notice);
    const uncovered = notice.contains(document.elementFromPoint(x + 12, y + height / 2));
    if (!shows(notice) || cut(notice, box(notice)) || !uncovered) faults.push(`out of sight: ${called(notice)}`);
  }
  return [...new Set(faults)];
})()
