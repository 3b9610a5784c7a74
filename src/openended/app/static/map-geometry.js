// The map's camera, and the choice of the points that get a thumbnail. A camera is the rectangle
// {x, y, width, height} of the unit square that fills the viewport; (x, y) is its center.

import { clampValue } from "./dom.js";

export const MARGIN_PIXELS = 40;
const THUMBNAIL_CELL_PIXELS = 84;
const [MIN_CAMERA_WIDTH, MAX_CAMERA_WIDTH] = [0.001, 10];

export function fitCamera(points, viewport) {
  function fitAxis(axis, pixels) {
    const values = points.length ? points.map((point) => point[axis]) : [0, 1];
    const [min, max] = [Math.min, Math.max].map((select) => values.reduce((a, b) => select(a, b)));
    const marginFactor = Math.max(1, pixels) / Math.max(1, pixels - 2 * MARGIN_PIXELS);
    return [(min + max) / 2, Math.max(max - min, 0.05) * marginFactor];
  }
  const [[x, width], [y, height]] = [fitAxis("x", viewport.width), fitAxis("y", viewport.height)];
  return { x, y, width, height };
}

// `dx` and `dy` are fractions of the viewport.
export function panCamera({ x, y, width, height }, dx, dy) {
  return {
    x: clampValue(x + dx * width, 0, 1),
    y: clampValue(y + dy * height, 0, 1),
    width,
    height,
  };
}

// The point at the offset (`dx`, `dy`) from the viewport's center keeps its position on screen.
export function zoomCamera(camera, factor, dx = 0, dy = 0) {
  const ratio =
    clampValue(camera.width / factor, MIN_CAMERA_WIDTH, MAX_CAMERA_WIDTH) / camera.width;
  const { x, y } = panCamera(camera, dx * (1 - ratio), dy * (1 - ratio));
  return { x, y, width: camera.width * ratio, height: camera.height * ratio };
}

// Sets `left` and `top`, in pixels, on all `points`, and returns those within `margin` of the viewport.
export function projectPoints(points, camera, { width, height }, margin) {
  return points.filter((point) => {
    point.left = (0.5 + (point.x - camera.x) / camera.width) * width;
    point.top = (0.5 + (point.y - camera.y) / camera.height) * height;
    return (
      Math.abs(point.left - width / 2) < width / 2 + margin &&
      Math.abs(point.top - height / 2) < height / 2 + margin
    );
  });
}

// Returns the point nearest to the center of each grid cell, without overlaps. The grid is fixed
// in map coordinates, so panning does not change the selection.
export function selectRepresentatives(points, camera, viewport) {
  const [scaleX, scaleY] = [viewport.width / camera.width, viewport.height / camera.height];
  const cellSize = 2 ** (Math.ceil(2 * Math.log2(THUMBNAIL_CELL_PIXELS / scaleX)) / 2);
  const nearestByCell = new Map();
  for (const point of points) {
    const [x, y] = [point.x / cellSize, (point.y * scaleY) / scaleX / cellSize];
    const cell = Math.round(x) * 2 ** 24 + Math.round(y);
    point.distance = (x - Math.round(x)) ** 2 + (y - Math.round(y)) ** 2;
    if (!(nearestByCell.get(cell)?.distance <= point.distance)) nearestByCell.set(cell, point);
  }
  const selected = [];
  for (const point of [...nearestByCell.values()].sort((a, b) => a.distance - b.distance)) {
    const overlapsPoint = (other) =>
      Math.max(Math.abs(other.left - point.left), Math.abs(other.top - point.top)) <
      0.7 * THUMBNAIL_CELL_PIXELS;
    if (!selected.some(overlapsPoint)) selected.push(point);
  }
  return selected;
}
