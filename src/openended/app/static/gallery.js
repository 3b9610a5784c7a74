// A virtualized grid of a node's patterns: only the rows near the viewport have elements.
// The route stores the scroll position as "row=ROLLOUT,FRACTION": the first rollout of the top row
// and the fraction of that row above the viewport, which are independent of the window's width.

import { createDownloadButton, fetchJson } from "./api.js";
import { clampValue, createElement, formatCount, setChildren, setStyle } from "./dom.js";
import { CLASSES } from "./exploration-state.js";
import { hasModifierKey } from "./input.js";
import { getRoute, getRouteNumbers, navigateTo, storeViewState } from "./router.js";

const TILE_GAP = 6;
const TARGET_TILE_PITCH = 122;

export function createGalleryView(exploration) {
  const grid = createElement(".grid", {
    role: "group",
    "aria-label": "Patterns; arrow keys move",
    onkeydown: moveFocus,
  });
  const scroller = createElement(".scroller", { onscroll: handleScroll, tabindex: -1 }, grid);
  const caption = createElement("span.muted", { role: "status" });
  const orderSelect = createElement(
    "select",
    { "aria-label": "Order", onchange: () => navigateTo({ order: orderSelect.value, row: null }) },
    createElement("option", { value: "newest" }, "Newest first"),
    createElement("option", { value: "oldest" }, "Oldest first"),
  );
  const exportButtons = (exploration.summary.system ? ["csv"] : ["json", "csv"]).map((suffix) =>
    createDownloadButton(`Export ${suffix.toUpperCase()}`, () => ({
      path: `${exploration.nodeApiPath}/export.${suffix}?${exploration.filterQuery}`,
      fileName: exploration.buildExportName(
        [
          "node",
          exploration.node,
          ...exploration.classes,
          ...Object.values(exploration.featureFilter),
        ].join("-"),
        suffix,
      ),
    })),
  );
  const header = createElement(
    ".caption",
    {},
    caption,
    createElement(".row", {}, orderSelect, exportButtons),
  );
  const element = createElement(".view", {}, header, scroller);
  const tiles = new Map();
  let [rollouts, categories, columnCount, pitch, focusIndex] = [[], [], 1, 1, 0];
  let [loadedListing, appliedRow, appliedScrollTop] = [null, null, 0];

  const getOrder = () => (getRoute().order === "oldest" ? "oldest" : "newest");
  const buildListingPath = () => `${exploration.nodeApiPath}/rollouts?${exploration.filterQuery}`;
  const getListingId = () => `${buildListingPath()} ${getOrder()}`;

  async function updateGallery(signal) {
    const [listingId, order] = [getListingId(), getOrder()];
    orderSelect.value = order;
    const isSameListing = listingId === loadedListing;
    // In a live view, prepending new rollouts would shift the ones that the user has scrolled to.
    const needsRefresh = exploration.isLive && (order === "oldest" || !getRoute().row);
    if (!isSameListing || needsRefresh) {
      ({ rollouts, categories } = await fetchJson(buildListingPath(), { signal }));
      if (order === "newest") for (const list of [rollouts, categories]) list.reverse();
      if (!isSameListing) focusIndex = 0;
      loadedListing = listingId;
    }
    setChildren(
      caption,
      rollouts.length ? formatCount(rollouts.length, "pattern") : "No pattern matches the filters",
    );
    for (const button of exportButtons) button.disabled = !rollouts.length;
    updateLayout(!isSameListing || (getRoute().row ?? null) !== appliedRow);
  }

  function updateLayout(restoreScroll) {
    const width = grid.clientWidth + TILE_GAP;
    columnCount = Math.max(3, Math.round(width / TARGET_TILE_PITCH));
    pitch = width / columnCount;
    setStyle(grid, {
      height: `${Math.ceil(rollouts.length / columnCount) * pitch}px`,
      "--tile-size": `${pitch - TILE_GAP}px`,
    });
    if (restoreScroll) {
      const [rollout, fraction] = getRouteNumbers("row", 2) ?? [];
      const index = rollouts.indexOf(rollout);
      scroller.scrollTop = index < 0 ? 0 : (Math.floor(index / columnCount) + fraction) * pitch;
      [appliedRow, appliedScrollTop] = [getRoute().row ?? null, scroller.scrollTop];
    }
    renderTiles();
  }

  function handleScroll() {
    renderTiles();
    if (loadedListing !== getListingId() || scroller.scrollTop === appliedScrollTop) return;
    appliedScrollTop = scroller.scrollTop;
    const row = appliedScrollTop / pitch;
    appliedRow =
      row > 0 ? `${rollouts[Math.floor(row) * columnCount]},${(row % 1).toFixed(3)}` : null;
    storeViewState({ row: appliedRow });
  }

  function renderTiles() {
    const start = Math.max(0, Math.floor(scroller.scrollTop / pitch) - 1) * columnCount;
    const end = Math.min(
      rollouts.length,
      start + (Math.ceil(scroller.clientHeight / pitch) + 3) * columnCount,
    );
    const visibleRollouts = new Set(rollouts.slice(start, end));
    for (const [rollout, tile] of tiles) {
      if (visibleRollouts.has(rollout)) continue;
      tile.firstChild.removeAttribute("src"); // Cancels the image request if it is still queued.
      tile.remove();
      tiles.delete(rollout);
    }
    const tabStopIndex = clampValue(focusIndex, start, end - 1);
    for (let index = start; index < end; index++) {
      const rollout = rollouts[index];
      if (!tiles.has(rollout)) tiles.set(rollout, grid.appendChild(createLabeledTile(index)));
      const [column, row] = [index % columnCount, Math.floor(index / columnCount)];
      setStyle(tiles.get(rollout), { left: `${column * pitch}px`, top: `${row * pitch}px` });
      tiles.get(rollout).tabIndex = index === tabStopIndex ? 0 : -1;
    }
  }

  function createLabeledTile(index) {
    const rollout = rollouts[index];
    const tile = exploration.createTile(rollout, {
      onfocus: () => (focusIndex = rollouts.indexOf(rollout)),
    });
    const labelSelector = `span.label.${CLASSES[categories[index]]}`;
    tile.append(
      createElement(labelSelector, { "aria-hidden": "true" }, createElement("span.dot"), rollout),
    );
    return tile;
  }

  function moveFocus(event) {
    const pageSize = columnCount * Math.max(1, Math.floor(scroller.clientHeight / pitch));
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columnCount,
      ArrowDown: columnCount,
      PageUp: -pageSize,
      PageDown: pageSize,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (!step || hasModifierKey(event)) return;
    event.preventDefault();
    focusIndex = clampValue(focusIndex + step, 0, rollouts.length - 1);
    const top = Math.floor(focusIndex / columnCount) * pitch;
    scroller.scrollTop = clampValue(
      scroller.scrollTop,
      top + pitch + TILE_GAP - scroller.clientHeight,
      top,
    );
    handleScroll();
    tiles.get(rollouts[focusIndex]).focus({ preventScroll: true });
  }

  new ResizeObserver(() => scroller.isConnected && updateLayout(true)).observe(scroller);
  return { element, update: updateGallery, getRollouts: () => rollouts };
}
