// The tree view: one card per node. On wide screens, CSS positions a card by --column and --depth.

import { fetchJson } from "./api.js";
import {
  createElement,
  formatCount,
  formatInteger,
  formatPercent,
  renderIfChanged,
  setChildren,
  setStyle,
} from "./dom.js";
import { buildNodeSelection, CLASS_LABELS, CLASSES, formatNodeName } from "./exploration-state.js";
import { bindScrollPosition, createRouteLink } from "./router.js";

export function createTreeView(exploration) {
  const list = createElement("ul.tree", { "aria-label": "Tree of goal spaces" });
  const element = createElement(".scroller", {}, list);
  const restoreScrollPosition = bindScrollPosition(element);
  const cards = new Map();
  let [revealedNodeCount, isScrollRestored] = [0, false];

  async function updateTree(signal) {
    const samples = await fetchJson(`${exploration.apiPath}/samples?${exploration.filterQuery}`, {
      signal,
    });
    const { nodes } = exploration.summary;
    const columns = new Map(nodes.map((node) => [node.name, node.column]));
    for (const node of nodes) {
      if (!cards.has(node.name)) cards.set(node.name, createNodeCard(exploration, node.name));
      const parentOffset = node.column - (columns.get(node.name.slice(0, -1)) ?? node.column);
      cards.get(node.name).updateCard(node, samples[node.name], parentOffset);
    }
    renderIfChanged(list, nodes.length, () => nodes.map((node) => cards.get(node.name).element));
    setStyle(list, {
      "--column-count": Math.max(...columns.values()) + 1,
      "--level-count": Math.max(...nodes.map((node) => node.name.length)),
    });
    updateScores();
    if (!isScrollRestored && !restoreScrollPosition())
      list.firstChild.scrollIntoView({ block: "nearest", inline: "center" });
    isScrollRestored = true;
    revealNewLeaves();
  }

  // Scrolls once per split to the leaves that it created, so that their sliders are visible.
  function revealNewLeaves() {
    const { liveStatus, summary } = exploration;
    if (liveStatus?.phase !== "split" || revealedNodeCount === summary.nodes.length) return;
    revealedNodeCount = summary.nodes.length;
    for (const name of summary.newestNodes)
      cards.get(name).element.scrollIntoView({ block: "nearest", inline: "nearest" });
    cards.get(summary.newestNodes[0]).slider.scrollIntoView({ block: "nearest" });
  }

  function updateScores() {
    list.classList.toggle("steerable", exploration.isSteerable);
    for (const card of cards.values()) card.updateScore();
  }

  return { element, update: updateTree, updateScores };
}

function createNodeCard(exploration, name) {
  const [heading, sample, classBar, classCounts] = [
    ".heading",
    ".sample",
    ".class-bar",
    ".class-counts",
  ].map((selector) => createElement(selector));
  const [totals, finalScore, scoreLabel] = ["span", "span", "span"].map((selector) =>
    createElement(selector),
  );
  const probability = createElement("strong.probability");
  const slider = createElement("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.1,
    "aria-label": `Score of leaf ${name}`,
    oninput: () => setChildren(scoreLabel, slider.valueAsNumber.toFixed(1)),
    onchange: submitScore,
  });
  const scoreControl = createElement(
    ".score-control",
    {},
    createElement(".row", {}, slider, scoreLabel),
    createElement("span.muted", {}, probability, " of next goals"),
  );
  const footer = createElement(".totals.muted", {}, totals, finalScore);
  const element = createElement(
    "li.node",
    { "data-node": name },
    heading,
    scoreControl,
    sample,
    classBar,
    classCounts,
    footer,
  );
  let [isLeaf, pendingRequestCount] = [false, 0];

  async function submitScore() {
    pendingRequestCount++;
    try {
      await exploration.updateControls({ scores: { [name]: slider.valueAsNumber } });
    } finally {
      pendingRequestCount--;
      updateScore();
    }
  }

  function updateCard(node, sampleRollouts, parentOffset) {
    const rolloutCount = node.classCounts.reduce((sum, count) => sum + count);
    const share = formatPercent(rolloutCount / (exploration.summary.rolloutCount || 1));
    const describeClass = (category) =>
      `${CLASS_LABELS[category]}: ${formatInteger(node.classCounts[category])}`;
    ({ isLeaf } = node);
    element.classList.toggle("leaf", isLeaf);
    element.classList.toggle("right-child", parentOffset > 0);
    setStyle(element, {
      "--column": node.column,
      "--depth": name.length - 1,
      "--edge-columns": Math.abs(parentOffset),
    });
    renderIfChanged(heading, [share, isLeaf], () =>
      createRouteLink(
        "a",
        { view: "gallery", ...buildNodeSelection(name) },
        { "data-id": `open-${name}`, title: "Show its patterns" },
        createElement("span", {}, formatNodeName(node)),
        createElement("strong", {}, share),
      ),
    );
    renderIfChanged(sample, sampleRollouts, () =>
      sampleRollouts.length
        ? sampleRollouts.map((rollout) => exploration.createTile(rollout))
        : createElement("span.muted", {}, "No pattern matches the filters"),
    );
    renderIfChanged(classBar, [node.classCounts, exploration.listedCategories], () =>
      exploration.listedCategories.map((category) =>
        createElement(`span.${CLASSES[category]}`, { style: { flex: node.classCounts[category] } }),
      ),
    );
    renderIfChanged(classCounts, [node.classCounts, exploration.listedCategories], () =>
      exploration.listedCategories.map((category) =>
        createElement(
          `span.${CLASSES[category]}`,
          { title: describeClass(category) },
          createElement("span.dot"),
          formatInteger(node.classCounts[category]),
        ),
      ),
    );
    setChildren(
      totals,
      formatCount(rolloutCount, "rollout"),
      node.goalCount > 0 && `, ${formatCount(node.goalCount, "goal")}`,
    );
  }

  function updateScore() {
    const { liveStatus, summary, isSteerable } = exploration;
    const scores = liveStatus?.scores ?? summary.scores;
    // A leaf without a score of its own inherits that of its nearest scored ancestor.
    const score =
      scores[
        Object.keys(scores)
          .filter((other) => name.startsWith(other))
          .sort()
          .pop()
      ];
    scoreControl.hidden = !(
      isSteerable &&
      name in liveStatus.probabilities &&
      summary.nodes.length > 1
    );
    setChildren(finalScore, !isSteerable && isLeaf && score !== undefined && `, score ${score}`);
    if (scoreControl.hidden) return;
    setChildren(probability, formatPercent(liveStatus.probabilities[name]));
    if (pendingRequestCount > 0 || slider.matches(":active")) return;
    slider.value = score ?? 0;
    setChildren(scoreLabel, slider.valueAsNumber.toFixed(1));
  }

  return { element, slider, updateCard, updateScore };
}
