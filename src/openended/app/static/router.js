// The URL fragment stores the complete view state, so that Back, reload and bookmarks restore it.

import { createElement } from "./dom.js";

// Browsers ignore or reject more than about ten history updates per second.
const WRITE_INTERVAL_MS = 150;

let pendingChanges = {};
let writeTimer = null;

const parseUrl = (url) => Object.fromEntries(new URLSearchParams(new URL(url).hash.slice(1)));

export const getRoute = () => ({ ...parseUrl(location.href), ...pendingChanges });

// Returns the `count` comma-separated numbers of the parameter `name`, or null if it is malformed.
export function getRouteNumbers(name, count) {
  const numbers = getRoute()[name]?.split(",").map(Number);
  return numbers?.length === count && numbers.every(Number.isFinite) ? numbers : null;
}

// Returns the fragment of `route` with `changes` applied; a null value removes its parameter.
export function buildUrl(changes, route = getRoute()) {
  const parameters = Object.entries({ ...route, ...changes }).filter(([, value]) => value != null);
  return `#${new URLSearchParams(parameters)}`.replaceAll("%2C", ",");
}

export function navigateTo(changes, { replace = false } = {}) {
  flushViewState();
  location[replace ? "replace" : "assign"](buildUrl(changes));
}

// Creates a link that applies `changes` to the route that is current when the link is activated.
export function createRouteLink(selector, changes, properties, ...children) {
  const updateHref = (event) => event.currentTarget.setAttribute("href", buildUrl(changes));
  const link = createElement(selector, { href: buildUrl(changes), ...properties }, children);
  for (const type of ["pointerdown", "click"]) link.addEventListener(type, updateHref);
  return link;
}

// Records `changes` in the current history entry, without rendering the route again.
export function storeViewState(changes) {
  Object.assign(pendingChanges, changes);
  writeTimer ??= setTimeout(flushViewState, WRITE_INTERVAL_MS);
}

function flushViewState() {
  if (writeTimer === null) return;
  const url = buildUrl({});
  discardViewState();
  if (url !== location.hash) history.replaceState(null, "", url);
}

function discardViewState() {
  clearTimeout(writeTimer);
  [pendingChanges, writeTimer] = [{}, null];
}

// Removes the parameter `name` by returning to the history entry that preceded it, so that Back
// does not restore it. If there is no such entry, the earliest one that has it is replaced.
export async function leaveOverlay(name) {
  flushViewState();
  const removeOverlay = (entry) => buildUrl({ [name]: null }, parseUrl(entry.url));
  const entries = navigation.entries();
  const targetUrl = removeOverlay(navigation.currentEntry);
  let { index } = navigation.currentEntry;
  while (name in parseUrl(entries[index].url)) {
    const previous = entries[index - 1];
    if (!previous?.sameDocument || removeOverlay(previous) !== targetUrl) break;
    index--;
  }
  await navigation.traverseTo(entries[index].key).committed;
  if (name in getRoute()) navigateTo({ [name]: null }, { replace: true });
}

// Stores the scroll offsets of `element` in the parameter "scroll". Returns a function that
// restores them, and that reports whether the route has any.
export function bindScrollPosition(element) {
  element.addEventListener("scroll", () => {
    storeViewState({ scroll: [element.scrollLeft, element.scrollTop].map(Math.round).join() });
  });
  return function restoreScrollPosition() {
    const offsets = getRouteNumbers("scroll", 2);
    if (offsets) element.scrollTo(...offsets);
    return offsets !== null;
  };
}

// Links flush before they navigate (capture phase); gestures flush when they end.
for (const type of ["click", "scrollend"]) addEventListener(type, flushViewState, true);
for (const type of ["click", "pointerup", "keyup"]) addEventListener(type, flushViewState);
addEventListener("popstate", discardViewState);
