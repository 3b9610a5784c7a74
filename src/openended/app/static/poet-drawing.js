// Canvas drawings of a walker on its terrain and of its controller network.

import { clampValue, getThemeColor, resetCanvas } from "./dom.js";

const VIEWPORT_HEIGHT_METERS = 8;
const BODY_COLORS = ["#fed395", "#b73779", "#b73779", "#f1605d", "#f1605d"];

export function drawWalker(canvas, { poses, outlines, finish }, ground, step) {
  const { context, width, height } = resetCanvas(canvas);
  const [[hullX, hullY]] = poses[step];
  const scale = height / VIEWPORT_HEIGHT_METERS;
  const fillPolygon = (points, color) => {
    context.beginPath();
    for (const [x, y] of points) context.lineTo(x, y);
    context.fillStyle = color;
    context.fill();
  };
  context.translate(width / 3, 0.42 * height);
  context.scale(scale, -scale);
  context.translate(-hullX, -hullY);
  const bottom = hullY - VIEWPORT_HEIGHT_METERS;
  fillPolygon([[0, bottom], ...ground, [ground.at(-1)[0], bottom]], "#25413c");
  // Tick marks make horizontal motion visible on flat terrain.
  context.fillStyle = getThemeColor("slp");
  for (const [x, y] of ground.filter((_, point) => point % 4 === 0))
    context.fillRect(x, y - 0.3, 0.04, 0.3);
  const [, flagBase] = ground.findLast(([x]) => x <= finish);
  fillPolygon(
    [
      [0, 0],
      [0, 3],
      [1, 2.6],
      [0.07, 2.2],
      [0.07, 0],
    ].map(([x, y]) => [finish + x, flagBase + y]),
    getThemeColor("text"),
  );
  for (const body of [1, 2, 0, 3, 4]) {
    const [x, y, angle] = poses[step][body];
    context.save();
    context.translate(x, y);
    context.rotate(angle);
    fillPolygon(outlines[body], BODY_COLORS[body]);
    context.restore();
  }
}

export function drawNetwork(canvas, { nodes, links, inputCount, outputCount }) {
  const { context, width, height } = resetCanvas(canvas);
  const positions = nodes.map(([x, y]) => [10 + x * (width - 20), (1 - y) * height]);
  const maxWeight = links.reduce((max, [, , weight]) => Math.max(max, Math.abs(weight)), 1e-9);
  const radius = clampValue(height / nodes.length / 1.5, 2.5, 5);
  for (const [source, target, weight] of links) {
    const strength = Math.abs(weight) / maxWeight;
    const [x, y] = positions[target];
    context.globalAlpha = (0.15 + 0.85 * strength) * Math.min(1, 20 / Math.sqrt(links.length));
    context.lineWidth = 0.4 + 1.6 * strength;
    context.strokeStyle = weight > 0 ? "#56b4e9" : "#f0883e";
    context.setLineDash(source >= target ? [4, 3] : []);
    context.beginPath();
    if (source === target) context.arc(x, y - 2 * radius, 2 * radius, 0, 2 * Math.PI);
    else for (const node of [source, target]) context.lineTo(...positions[node]);
    context.stroke();
  }
  context.globalAlpha = 1;
  positions.forEach(([x, y], node) => {
    context.fillStyle = getThemeColor(
      node < inputCount || node >= nodes.length - outputCount ? "text" : "accent",
    );
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  });
}
