// The text column of the rollout dialog: origin, parameters, relatives and exports.

import { createDownloadButton } from "./api.js";
import { createElement, formatInteger } from "./dom.js";
import { buildNodeSelection } from "./exploration-state.js";
import { createRouteLink } from "./router.js";

const MAX_RELATIVE_COUNT = 60;
const MAX_INLINE_VALUE_LENGTH = 60;

export function createRolloutDetails(exploration, record) {
  return [
    createElement("p", {}, describeOrigin(exploration, record)),
    createElement("h3", {}, "Parameters"),
    createValueList(record.parameters),
    Object.keys(record.features).length > 0 && [
      createElement("h3", {}, "Features"),
      createValueList(record.features),
    ],
    createRelativeList(exploration, "Ancestors", record.ancestors),
    createRelativeList(exploration, "Children", record.children),
  ];
}

function describeOrigin({ summary }, { ancestors, goalLeaf, leaf }) {
  const parent = ancestors.at(-1);
  const hasTree = summary.nodes.length > 1;
  const leafRoute = { view: "gallery", rollout: null, ...buildNodeSelection(leaf) };
  return [
    parent === undefined
      ? "It has no parent: its parameters were sampled at random, or given as a start."
      : [
          "A mutation of ",
          createRouteLink("a", { rollout: parent }, {}, `rollout ${parent}`),
          hasTree && `, selected in node ${goalLeaf}`,
          ".",
        ],
    hasTree && leaf && [" It lies in ", createRouteLink("a", leafRoute, {}, `leaf ${leaf}`), "."],
  ];
}

function createValueList(values) {
  const rows = Object.entries(values).map(([name, value]) => [
    createElement("dt", {}, name),
    createElement("dd", {}, formatValue(value)),
  ]);
  return createElement("dl", {}, rows);
}

function formatValue(value) {
  const roundNumber = (key, item) =>
    typeof item === "number" && !Number.isInteger(item) ? Number(item.toPrecision(4)) : item;
  const text =
    typeof value === "string" ? value : JSON.stringify(value, roundNumber).replaceAll(",", ", ");
  if (text.length <= MAX_INLINE_VALUE_LENGTH) return text;
  return createElement(
    "details",
    {},
    createElement("summary", {}, "Show"),
    createElement("code", {}, text),
  );
}

function createRelativeList(exploration, heading, rollouts) {
  if (rollouts.length === 0) return null;
  const truncationNote =
    rollouts.length > MAX_RELATIVE_COUNT && `, the last ${MAX_RELATIVE_COUNT} shown`;
  const tiles = rollouts
    .slice(-MAX_RELATIVE_COUNT)
    .map((rollout) => exploration.createTile(rollout));
  return [
    createElement(
      "h3",
      {},
      heading,
      createElement("span.muted", {}, ` ${formatInteger(rollouts.length)}`, truncationNote),
    ),
    createElement(".relatives", {}, tiles),
  ];
}

export function createExportButtons(exploration, rollout, record, reportError) {
  const suffixes = [
    "png",
    ...(record.replayUnavailableReason ? [] : ["gif", "mp4"]),
    ...(exploration.summary.system ? [] : ["json"]),
    "csv",
  ];
  const buttons = suffixes.map((suffix) => {
    const path = `${exploration.apiPath}/rollouts/${rollout}/export.${suffix}`;
    const fileName = exploration.buildExportName(`rollout-${rollout}`, suffix);
    return createDownloadButton(suffix.toUpperCase(), () => ({ path, fileName }), reportError);
  });
  return [createElement("h3", {}, "Export"), createElement(".row", {}, buttons)];
}
