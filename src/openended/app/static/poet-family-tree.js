// The family tree of a POET run's environments, as an SVG with one card per environment.

import { createElement } from "./dom.js";
import { createRouteLink } from "./router.js";

const [CARD_WIDTH, CARD_HEIGHT, COLUMN_GAP, ROW_GAP, PADDING] = [92, 46, 22, 8, 2];

const findMaximum = (values) => values.reduce((a, b) => Math.max(a, b));

export function describeEnvironment({ created, solved, archived }) {
  const events = [
    `Admitted at iteration ${created}`,
    solved >= 0 ? `solved at ${solved}` : "not solved",
    archived >= 0 && `archived at ${archived}`,
  ];
  return events.filter(Boolean).join(", ");
}

// Generations are columns from left to right. All terrain profiles share one vertical scale.
export function createFamilyTree(environments) {
  const getHeightRange = ({ ground }) =>
    2 * findMaximum(ground.map(([, y]) => Math.abs(y - ground[0][1])));
  const heightRange = findMaximum([4, ...environments.map(getHeightRange)]);
  const positions = [];
  for (const { parent, row } of environments) {
    const x = parent < 0 ? PADDING : positions[parent][0] + CARD_WIDTH + COLUMN_GAP;
    positions.push([x, PADDING + row * (CARD_HEIGHT + ROW_GAP)]);
  }
  const edges = environments.map(({ parent }, index) => {
    if (parent < 0) return "";
    const [[parentX, parentY], [x, y]] = [positions[parent], positions[index]];
    return `M${parentX + CARD_WIDTH} ${parentY + CARD_HEIGHT / 2}h${COLUMN_GAP / 2}V${y + CARD_HEIGHT / 2}H${x}`;
  });
  const cards = environments.map((environment, index) =>
    createEnvironmentCard(environment, index, positions[index], heightRange),
  );
  const [width, height] = [CARD_WIDTH, CARD_HEIGHT].map(
    (size, axis) => findMaximum(positions.map((position) => position[axis])) + size + PADDING,
  );
  return createElement(
    "svg:svg",
    { width, height },
    createElement("svg:path", { d: edges.join("") }),
    cards,
  );
}

function createEnvironmentCard(environment, index, position, heightRange) {
  const { ground, solved } = environment;
  const [[, startHeight], [courseLength]] = [ground[0], ground.at(-1)];
  const profile = ground.map(([x, y]) => [
    4 + (x / courseLength) * (CARD_WIDTH - 8),
    CARD_HEIGHT * (0.6 - (0.7 * (y - startHeight)) / heightRange),
  ]);
  const label = `Environment ${index}. ${describeEnvironment(environment)}`;
  return createRouteLink(
    solved >= 0 ? "svg:a.solved" : "svg:a",
    { environment: index, agent: null },
    { "aria-label": label, transform: `translate(${position})` },
    createElement("svg:title", {}, label),
    createElement("svg:rect", { width: CARD_WIDTH, height: CARD_HEIGHT, rx: 6 }),
    createElement("svg:polyline", { points: profile.join(" ") }),
    createElement("svg:text", { x: 6, y: 15 }, index, solved >= 0 && " ✓"),
  );
}
