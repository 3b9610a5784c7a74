// A 2D projection of a node's space: a dot for each rollout, and thumbnails for a subset.
// The route stores the camera as "camera=X,Y,WIDTH,HEIGHT"; without it, the map fits its points.

import { fetchJson } from "./api.js";
import {
  createElement,
  formatCount,
  formatInteger,
  formatPercent,
  getThemeColor,
  resetCanvas,
  setChildren,
  setStyle,
} from "./dom.js";
import { CATEGORY_DISPLAY_ORDER, CLASSES } from "./exploration-state.js";
import { hasModifierKey } from "./input.js";
import {
  fitCamera,
  MARGIN_PIXELS,
  panCamera,
  projectPoints,
  selectRepresentatives,
  zoomCamera,
} from "./map-geometry.js";
import { getRoute, getRouteNumbers, navigateTo, storeViewState } from "./router.js";

const DRAG_THRESHOLD_PIXELS = 4;
const HIT_RADIUS_PIXELS = 12;
const KEY_PAN_FRACTION = 0.1;

export function createMapView(exploration) {
  const canvas = createElement("canvas", { onclick: openNearestPoint });
  const thumbnailLayer = createElement(".thumbnails");
  const emptyHint = createElement(
    "p.empty-hint.muted",
    { hidden: true },
    "No pattern lies in this area. Press Fit to see all.",
  );
  const viewport = createElement(
    ".map",
    {
      tabindex: 0,
      role: "group",
      "aria-label": "Map; arrow keys pan, plus and minus zoom",
      onkeydown: handleKey,
      onwheel: handleWheel,
      onpointerdown: startDrag,
      onpointermove: continueDrag,
      onpointerup: () => (dragPosition = null),
    },
    canvas,
    thumbnailLayer,
    emptyHint,
  );
  const caption = createElement("span.muted", { role: "status" });
  const thumbnailCheckbox = createElement("input", {
    type: "checkbox",
    onchange: () =>
      navigateTo({ thumbnails: thumbnailCheckbox.checked ? null : "off" }, { replace: true }),
  });
  const createZoomButton = (label, symbol, factor) =>
    createElement(
      "button",
      { "aria-label": label, "data-repeatable": true, onclick: () => zoomMap(factor) },
      symbol,
    );
  const controls = createElement(
    ".row",
    {},
    createElement("label", {}, thumbnailCheckbox, "Pictures"),
    createZoomButton("Zoom out", "−", 0.5),
    createZoomButton("Zoom in", "+", 2),
    createElement("button", { onclick: () => setCamera(null) }, "Fit"),
  );
  const element = createElement(
    ".view",
    {},
    createElement(".caption.map-caption", {}, caption, controls),
    viewport,
  );
  const tiles = new Map();
  let [points, loadedNode, loadedPath, isComplete] = [[], null, null, false];
  let [dragPosition, dragDistance] = [null, 0];

  const getViewportSize = () => ({ width: viewport.clientWidth, height: viewport.clientHeight });

  function getCamera() {
    const [x, y, width, height] = getRouteNumbers("camera", 4) ?? [];
    return width > 0 && height > 0 ? { x, y, width, height } : fitCamera(points, getViewportSize());
  }

  function setCamera(camera) {
    const values = camera && [camera.x, camera.y, camera.width, camera.height];
    storeViewState({ camera: values?.map((value) => Number(value.toPrecision(6))).join() });
    drawMap();
  }

  const panMap = (dx, dy) => setCamera(panCamera(getCamera(), dx, dy));
  const zoomMap = (factor, dx, dy) => setCamera(zoomCamera(getCamera(), factor, dx, dy));

  async function updateMap(signal) {
    const path = `${exploration.nodeApiPath}/map?${exploration.filterQuery}`;
    const isNewFilter = loadedNode === exploration.node && path !== loadedPath;
    thumbnailCheckbox.checked = getRoute().thumbnails !== "off";
    if (loadedNode !== exploration.node) {
      [points, loadedNode, loadedPath] = [[], exploration.node, path];
      isComplete = false;
      setChildren(caption, "Computing the map…");
    }
    drawMap();
    if (isComplete && !isNewFilter && !exploration.isLive) return;
    let drawnCount = 0;
    do {
      const map = await fetchJson(path, { signal });
      [loadedPath, isComplete] = [path, map.pendingCount === 0];
      setChildren(caption, describeMap(map));
      // Every batch changes the projection, so a partial map is redrawn only when it has doubled.
      if (!isComplete && map.mappedCount < 2 * drawnCount) continue;
      drawnCount = map.mappedCount;
      points = map.rollouts.map((rollout, index) => ({
        rollout,
        x: map.x[index],
        y: map.y[index],
        category: map.categories[index],
      }));
      if (isNewFilter && !projectPoints(points, getCamera(), getViewportSize(), 0).length)
        storeViewState({ camera: null });
      drawMap();
    } while (!isComplete);
  }

  function drawMap() {
    const { context, ...size } = resetCanvas(canvas);
    const camera = getCamera();
    const visiblePoints = projectPoints(points, camera, size, MARGIN_PIXELS / 2);
    const dotSize = visiblePoints.length > 5000 ? 2 : 4;
    context.globalAlpha = 0.75;
    for (const category of CATEGORY_DISPLAY_ORDER.toReversed()) {
      context.fillStyle = getThemeColor(CLASSES[category]);
      for (const point of visiblePoints) {
        if (point.category === category)
          context.fillRect(point.left - dotSize / 2, point.top - dotSize / 2, dotSize, dotSize);
      }
    }
    emptyHint.hidden = visiblePoints.length > 0 || points.length === 0;
    renderTiles(
      thumbnailCheckbox.checked ? selectRepresentatives(visiblePoints, camera, size) : [],
    );
  }

  function renderTiles(selectedPoints) {
    const selectedRollouts = new Set(selectedPoints.map((point) => point.rollout));
    for (const [rollout, tile] of tiles)
      if (!selectedRollouts.has(rollout) && tiles.delete(rollout)) tile.remove();
    for (const { rollout, category, left, top } of selectedPoints) {
      if (!tiles.has(rollout)) {
        const tile = exploration.createTile(rollout);
        tile.classList.add(CLASSES[category]);
        tiles.set(rollout, thumbnailLayer.appendChild(tile));
      }
      setStyle(tiles.get(rollout), { left: `${left}px`, top: `${top}px` });
    }
  }

  function handleWheel(event) {
    event.preventDefault();
    const { left, top, width, height } = viewport.getBoundingClientRect();
    zoomMap(
      Math.exp(-event.deltaY / 400),
      (event.clientX - left) / width - 0.5,
      (event.clientY - top) / height - 0.5,
    );
  }

  function startDrag(event) {
    [dragPosition, dragDistance] = [[event.clientX, event.clientY], 0];
  }

  // Capturing the pointer retargets the final click to the viewport, so a drag opens no rollout.
  function continueDrag(event) {
    if (!dragPosition || !event.buttons) return;
    const [dx, dy] = [event.clientX - dragPosition[0], event.clientY - dragPosition[1]];
    dragDistance = Math.max(dragDistance, Math.hypot(dx, dy));
    if (dragDistance <= DRAG_THRESHOLD_PIXELS) return;
    viewport.setPointerCapture(event.pointerId);
    dragPosition = [event.clientX, event.clientY];
    panMap(-dx / viewport.clientWidth, -dy / viewport.clientHeight);
  }

  function handleKey(event) {
    const action = {
      ArrowLeft: () => panMap(-KEY_PAN_FRACTION, 0),
      ArrowRight: () => panMap(KEY_PAN_FRACTION, 0),
      ArrowUp: () => panMap(0, -KEY_PAN_FRACTION),
      ArrowDown: () => panMap(0, KEY_PAN_FRACTION),
      "+": () => zoomMap(2),
      "=": () => zoomMap(2),
      "-": () => zoomMap(0.5),
      0: () => setCamera(null),
    }[event.key];
    if (!action || hasModifierKey(event)) return;
    event.preventDefault();
    action();
  }

  function openNearestPoint({ offsetX, offsetY }) {
    const getDistance = (point) => Math.hypot(point.left - offsetX, point.top - offsetY);
    const [nearest] = points
      .filter((point) => getDistance(point) < HIT_RADIUS_PIXELS)
      .sort((a, b) => getDistance(a) - getDistance(b));
    if (nearest) navigateTo({ rollout: nearest.rollout });
  }

  new ResizeObserver(drawMap).observe(viewport);
  return { element, update: updateMap };
}

function describeMap({
  space,
  rollouts,
  mappedCount,
  pendingCount,
  totalCount,
  explainedVariance,
}) {
  if (pendingCount > 0)
    return `Computing the map: ${formatInteger(mappedCount)} of ${formatCount(mappedCount + pendingCount, "rollout")}…`;
  if (rollouts.length === 0) return "No pattern matches the filters";
  const subset =
    mappedCount < totalCount
      ? ` (${formatInteger(mappedCount)} of ${formatCount(totalCount, "rollout")} are mapped)`
      : "";
  const spaceName = space === "goal" ? "this node’s goal space" : "their power spectra";
  return `${formatCount(rollouts.length, "pattern")}${subset} on two principal axes of ${spaceName}, with ${formatPercent(explainedVariance)} of the variance`;
}
