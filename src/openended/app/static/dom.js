// DOM construction and formatting helpers. Strings are always inserted as text, never as markup.

// `selector` is "tag.class1.class2"; the default tag is div, and "svg:tag" creates an SVG element.
export function createElement(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") setStyle(element, value);
    else if (value !== false && value != null)
      element.setAttribute(key, value === true ? "" : value);
  }
  return setChildren(element, ...children);
}

// Nested arrays are flattened; false, null, undefined and "" are skipped.
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function setStyle(element, style) {
  for (const [key, value] of Object.entries(style)) element.style.setProperty(key, value);
}

const renderedStates = new WeakMap();

// Replaces the children of `element` only if `state` differs from the previous call's, and moves
// the focus to the new child with the same data-id.
export function renderIfChanged(element, state, createChildren) {
  const serializedState = JSON.stringify(state);
  if (renderedStates.get(element) === serializedState) return;
  renderedStates.set(element, serializedState);
  const focusedId = element.contains(document.activeElement) && document.activeElement.dataset.id;
  setChildren(element, createChildren());
  if (focusedId) element.querySelector(`[data-id="${CSS.escape(focusedId)}"]`)?.focus();
}

// Clears `canvas`, resizes it to its layout size, and returns a context scaled to CSS pixels.
export function resetCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width, height };
}

export const getThemeColor = (name) =>
  getComputedStyle(document.body).getPropertyValue(`--${name}`);
export const formatInteger = (value) => value.toLocaleString("en");
export const formatCount = (count, noun) =>
  `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
export const formatPercent = (fraction) =>
  `${(100 * fraction).toFixed(fraction > 0 && fraction < 0.1 ? 1 : 0)}%`;
export const clampValue = (value, min, max) => Math.max(min, Math.min(max, value));

export function setTitle(title, subtitle = "") {
  setChildren(document.getElementById("title"), title);
  setChildren(document.getElementById("subtitle"), subtitle);
  document.title = title ? `${title} · openended` : "openended";
}
