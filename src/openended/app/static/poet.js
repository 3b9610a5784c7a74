// The page of a POET run: its environments' family tree, and an agent's episode and network.

import { createSignalSource, fetchJson } from "./api.js";
import { createElement, formatCount, resetCanvas, setChildren, setTitle } from "./dom.js";
import { createPlayer } from "./player.js";
import { drawNetwork, drawWalker } from "./poet-drawing.js";
import { createFamilyTree, describeEnvironment } from "./poet-family-tree.js";
import { bindScrollPosition, getRoute, navigateTo } from "./router.js";

const NETWORK_LEGEND =
  "Inputs on the left, motor outputs on the right. Blue weights are positive, orange ones negative, and dashed links are recurrent.";

export async function createPoetPage(root, key, pageSignal) {
  const apiPath = `poet/${encodeURIComponent(key)}`;
  const summary = await fetchJson(`${apiPath}/summary`, { signal: pageSignal });
  const { environments } = summary;
  setTitle(`${summary.name}, seed ${summary.seed}`, describeRun(summary));
  const familyScroller = createElement(".scroller", {}, createFamilyTree(environments));
  const [heading, controls, networkSize, description] = [
    "h2",
    ".controls",
    "span.muted",
    "p.episode-description.muted",
  ].map((selector) => createElement(selector));
  const agentSelect = createElement("select", {
    "aria-label": "Agent",
    hidden: true,
    onchange: () => navigateTo({ agent: agentSelect.selectedIndex }),
  });
  const scene = createElement("canvas.scene", { role: "img", "aria-label": "The agent walking" });
  const network = createElement("canvas.network", {
    role: "img",
    "aria-label": "The agent's network",
  });
  const createCard = (selector, header, ...body) =>
    createElement(selector, {}, createElement(".caption", {}, header), body);
  const familyLegend = createElement(
    "span.muted",
    {},
    "Children are mutations of their parent. Green is solved.",
  );
  setChildren(
    root,
    createCard(
      "section.card.family",
      [createElement("h2", {}, "Family tree"), familyLegend],
      familyScroller,
    ),
    createCard("section.card", [heading, agentSelect], description, scene, controls),
    createCard(
      "section.card",
      [createElement("h2", {}, "Network"), networkSize],
      network,
      createElement("p.muted", {}, NETWORK_LEGEND),
    ),
  );
  const restoreScrollPosition = bindScrollPosition(familyScroller);
  const renewSignal = createSignalSource(pageSignal);
  let redrawCanvases = null;
  new ResizeObserver(() => redrawCanvases?.()).observe(scene);

  function clearEpisode(index) {
    redrawCanvases = null;
    for (const canvas of [scene, network]) resetCanvas(canvas);
    setChildren(heading, `Environment ${index}`);
    setChildren(description, environments[index] && `${describeEnvironment(environments[index])}.`);
    setChildren(networkSize);
    for (const [cardIndex, card] of familyScroller.querySelectorAll("a").entries())
      card.ariaCurrent = String(cardIndex) === index;
    if (!restoreScrollPosition())
      familyScroller
        .querySelector("[aria-current=true]")
        ?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function renderEpisode(episode, environment, agentIndex) {
    const { nodes, links, inputCount, outputCount } = episode.network;
    setChildren(
      agentSelect,
      episode.agents.map((agent) => createElement("option", {}, describeAgent(agent))),
    );
    Object.assign(agentSelect, { selectedIndex: agentIndex, hidden: false });
    description.append(
      " ",
      describeScore(summary, episode, environment.solved >= 0 && agentIndex === 0),
    );
    setChildren(
      networkSize,
      `${formatCount(nodes.length - inputCount - outputCount, "hidden node")}, ${formatCount(links.length, "link")}`,
    );
    const player = createPlayer({
      frameCount: episode.poses.length,
      fps: 1 / episode.timeStep,
      drawFrame: (step) => drawWalker(scene, episode, environment.ground, step),
      formatLabel: (step) => `${(step * episode.timeStep).toFixed(1)} s`,
    });
    setChildren(controls, player.element);
    redrawCanvases = () => {
      player.redrawFrame();
      drawNetwork(network, episode.network);
    };
    redrawCanvases();
  }

  return async function updatePage() {
    const lastSolved = Math.max(
      0,
      environments.findLastIndex(({ solved }) => solved >= 0),
    );
    const { environment: index = String(lastSolved), agent = "0" } = getRoute();
    const signal = renewSignal();
    clearEpisode(index);
    setChildren(controls, createElement("span.muted", { role: "status" }, "Simulating…"));
    try {
      const path = `${apiPath}/environments/${encodeURIComponent(index)}/episode?${new URLSearchParams({ agent })}`;
      renderEpisode(await fetchJson(path, { signal }), environments[Number(index)], Number(agent));
    } catch (error) {
      if (signal.aborted) return;
      agentSelect.hidden = true;
      setChildren(controls, createElement("span.muted", {}, "The episode could not be simulated."));
      throw error;
    }
  };
}

function describeRun({ iterationCount, environments, annecs, validatedAnnecs }) {
  const solvedCount = environments.filter(({ solved }) => solved >= 0).length;
  const annecsLabel =
    validatedAnnecs === null
      ? `ANNECS ${annecs} (not validated)`
      : `validated ANNECS ${validatedAnnecs}`;
  return `${formatCount(iterationCount, "iteration")}, ${solvedCount} of ${formatCount(environments.length, "environment")} solved, ${annecsLabel}`;
}

function describeScore({ solvingScore, validationEpisodeCount }, { score, storedScore }, isSolver) {
  const [actual, required] = [score.toFixed(1), solvingScore.toFixed(1)];
  if (!validationEpisodeCount) return `This episode scores ${actual}; solving takes ${required}.`;
  const validation = isSolver ? ` This agent averaged ${storedScore.toFixed(1)}.` : "";
  return `This episode scores ${actual}; solving takes a mean above ${required} over ${validationEpisodeCount} random starts.${validation}`;
}

function describeAgent({ role, environment, iteration }) {
  return {
    best: `Best agent (iteration ${iteration})`,
    champion: `Last champion (iteration ${iteration})`,
    ancestor: `Ancestor from environment ${environment} (iteration ${iteration})`,
  }[role];
}
