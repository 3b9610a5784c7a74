// The page of an exploration: a toolbar above a tree, gallery or map view.

import { createSignalSource, fetchJson } from "./api.js";
import {
  createElement,
  formatCount,
  formatInteger,
  renderIfChanged,
  setChildren,
  setTitle,
} from "./dom.js";
import {
  buildNodeSelection,
  CLASS_LABELS,
  CLASSES,
  ExplorationState,
  formatNodeName,
} from "./exploration-state.js";
import { createFeatureFilter } from "./feature-filter.js";
import { createGalleryView } from "./gallery.js";
import { createLivePanel } from "./live.js";
import { createMapView } from "./map.js";
import { createRolloutDialog } from "./rollout-dialog.js";
import { createRouteLink, getRoute, navigateTo } from "./router.js";
import { createTreeView } from "./tree.js";

// A view has an `element` and an async `update(signal)` that renders the current route.
const VIEW_FACTORIES = { tree: createTreeView, gallery: createGalleryView, map: createMapView };

export async function createExplorationPage(root, key, pageSignal) {
  const exploration = new ExplorationState(key);
  const [viewControls, filters] = [createElement(".row"), createElement(".row")];
  const [notice, viewContainer] = [createElement("p.notice"), createElement(".view-container")];
  const dialog = createRolloutDialog(exploration, () => view?.getRollouts?.() ?? [], pageSignal);
  const featureFilter = createFeatureFilter(exploration);
  const renewSignal = createSignalSource(pageSignal);
  let [view, viewName] = [null, null];

  async function loadSummary(signal) {
    exploration.summary = await fetchJson(`${exploration.apiPath}/summary`, { signal });
    const { variant, seed, system, rolloutCount, shape, failure } = exploration.summary;
    const systemName = system?.split(":").pop() ?? "Lenia";
    setTitle(
      `${variant}, seed ${seed}`,
      `${formatCount(rolloutCount, "rollout")} of ${systemName}, ${shape.join(" × ")}`,
    );
    setChildren(notice, failure && `This exploration ended early: ${failure}`);
  }

  async function updateView() {
    const signal = renewSignal();
    if (exploration.isLive) await loadSummary(signal);
    const { nodes } = exploration.summary;
    const defaultName = nodes.length > 1 || exploration.liveStatus?.canSplit ? "tree" : "gallery";
    const name = Object.hasOwn(VIEW_FACTORIES, getRoute().view) ? getRoute().view : defaultName;
    const countedNode = name === "tree" ? "0" : exploration.node;
    const classCounts = nodes.find((node) => node.name === countedNode)?.classCounts ?? [];
    renderIfChanged(viewControls, [name, exploration.node, nodes.length], () =>
      createViewControls(exploration, name),
    );
    renderIfChanged(filters, [exploration.classes, exploration.listedCategories, classCounts], () =>
      exploration.listedCategories.map((category) =>
        createClassFilter(exploration, category, classCounts[category] ?? 0),
      ),
    );
    featureFilter.update();
    if (viewName !== name) {
      [view, viewName] = [VIEW_FACTORIES[name](exploration), name];
      setChildren(viewContainer, view.element);
    }
    await view.update(signal);
    dialog.updateArrows();
  }

  await loadSummary(pageSignal);
  const updateScores = () => view?.updateScores?.();
  const livePanel =
    exploration.isLive &&
    (await createLivePanel(exploration, updateView, updateScores, pageSignal));
  const toolbar = createElement(".toolbar", {}, viewControls, featureFilter.element, filters);
  setChildren(root, livePanel, toolbar, notice, viewContainer, dialog.element);
  return () => Promise.all([dialog.update(), updateView()]);
}

function createViewControls({ summary: { nodes }, node: selectedNode }, viewName) {
  const tabs = Object.keys(VIEW_FACTORIES).map((name) =>
    createRouteLink(
      "a",
      { view: name },
      { "aria-current": name === viewName && "page", "data-id": name },
      name[0].toUpperCase() + name.slice(1),
    ),
  );
  const options = nodes.map((node) =>
    createElement(
      "option",
      { value: node.name, selected: node.name === selectedNode },
      formatNodeName(node),
    ),
  );
  const selectNode = (event) => navigateTo(buildNodeSelection(event.target.value));
  return [
    createElement("nav.tabs", { "aria-label": "View" }, tabs),
    viewName !== "tree" &&
      nodes.length > 1 &&
      createElement(
        "select",
        { "aria-label": "Node", "data-id": "node", onchange: selectNode },
        options,
      ),
  ];
}

function createClassFilter(exploration, category, rolloutCount) {
  const name = CLASSES[category];

  function toggleClass() {
    const classes = CLASSES.filter(
      (other) => exploration.classes.includes(other) !== (other === name),
    );
    navigateTo({ classes: classes.join(), row: null });
  }

  return createElement(
    `button.chip.${name}`,
    {
      "aria-pressed": String(exploration.classes.includes(name)),
      "data-id": name,
      "data-repeatable": true,
      onclick: toggleClass,
    },
    createElement("span.dot"),
    CLASS_LABELS[category],
    createElement("span.muted", {}, formatInteger(rolloutCount)),
  );
}
