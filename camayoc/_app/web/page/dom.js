// Making elements. A string only ever becomes a text node or an attribute's value, never markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** An HTML element. `tag` may carry classes, as in "p.note.wide". */
export function el(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.classList.add(...classes);
  return build(element, attributes, children);
}

export function svg(name, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

/** Replace an element's children. Arrays are flattened, and null, false and "" are left out. */
export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** Call `draw` once the element has a size, and whenever that changes. */
export function whenSized(element, draw) {
  new ResizeObserver(() => element.isConnected && requestAnimationFrame(draw)).observe(element);
  return element;
}

/** Say something to a screen reader. */
export function announce(text) {
  fill(document.getElementById("announcer"), text);
}
