// Lists what is wrong with the page as drawn: contrast under WCAG AA, overflow, unnamed controls, overlapping labels.
() => {
  const problems = [];
  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const known = new Map();
  const describe = (element) => `<${element.tagName.toLowerCase()}> ${element.textContent.trim().slice(0, 40)}`;

  function luminance(layers) {
    if (!known.has(layers.join())) {
      for (const colour of layers) {
        brush.fillStyle = colour;
        brush.fillRect(0, 0, 1, 1);
      }
      const [red, green, blue] = [...brush.getImageData(0, 0, 1, 1).data]
        .map((value) => value / 255)
        .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
      known.set(layers.join(), 0.2126 * red + 0.7152 * green + 0.0722 * blue);
    }
    return known.get(layers.join());
  }

  function contrast(element, colour) {
    const box = element.closest(".node")?.querySelector("rect");
    const layers = box ? [getComputedStyle(box).fill] : [];
    for (let at = element; at; at = at.parentElement) layers.unshift(getComputedStyle(at).backgroundColor);
    const [dark, light] = [luminance(layers), luminance([...layers, colour])].sort((a, b) => a - b);
    return (light + 0.05) / (dark + 0.05);
  }

  for (const fold of document.querySelectorAll("main details")) fold.open = true;
  for (const drawer of document.querySelectorAll("main form[hidden]")) drawer.hidden = false;

  for (const element of document.body.querySelectorAll("*")) {
    if (!element.checkVisibility() || element.closest(":disabled, title, option")) continue;
    const style = getComputedStyle(element);
    if ([...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim())) {
      const ratio = contrast(element, element instanceof SVGElement ? style.fill : style.color);
      if (ratio < 4.5) problems.push(`contrast ${ratio.toFixed(2)}: ${describe(element)}`);
    }
    if (element.matches("input, select, textarea") && !element.labels.length && !element.ariaLabel) {
      problems.push(`no label: ${element.name}`);
    }
    if (element.matches("a, button") && !element.textContent.trim() && !element.ariaLabel) {
      problems.push(`no name: ${element.outerHTML.slice(0, 80)}`);
    }
  }

  const boxes = [...document.querySelectorAll(".graph .node > rect")].map((box) => box.getBoundingClientRect());
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  if (boxes.some((box, at) => boxes.slice(at + 1).some((other) => meet(box, other)))) problems.push("boxes overlap");

  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) problems.push(`overflows by ${scrollWidth - clientWidth} px`);
  if (document.querySelectorAll("h1").length !== 1) problems.push("not one h1");
  if (document.querySelector("[data-injected]")) problems.push("text became markup");
  return problems;
}
