// The panel of a running exploration: progress, pause and resume, and the newest patterns.

import { fetchJson } from "./api.js";
import { createElement, formatInteger, renderIfChanged, setChildren } from "./dom.js";
import { createRouteLink, getRoute } from "./router.js";
import { clearError, isAbortError, trackBusy } from "./status.js";

const POLL_INTERVAL_MS = 600;
const REQUEST_TIMEOUT_MS = 20_000;
const PHASE_LABELS = {
  sampling: "Sampling at random",
  exploring: "Exploring goals",
  training: "Training",
  paused: "Paused",
  split: "The tree has split. Score the leaves that interest you, then resume.",
  finished: "Finished. The history is saved.",
};

// Calls `updateView` when the exploration has advanced, and `updateScores` after every status.
// Sets `exploration.updateControls`, which sends a change of the controls to the server.
export async function createLivePanel(exploration, updateView, updateScores, signal) {
  const phaseLabel = createElement("strong", { role: "status" });
  const progressBar = createElement("progress", { "aria-label": "Rollouts" });
  const [progressLabel, recentTiles] = [createElement("span.muted"), createElement(".recent")];
  const connectionWarning = createElement("p.connection-warning", { role: "status" });
  const treeLink = createRouteLink("a", { view: "tree" }, {}, "Show the leaves");
  const pauseButton = createElement("button.primary", {
    onclick: () => exploration.updateControls({ paused: !exploration.liveStatus.pauseRequested }),
  });
  const splitCheckbox = createElement("input", {
    type: "checkbox",
    onchange: () => exploration.updateControls({ pauseAtSplits: splitCheckbox.checked }),
  });
  const splitLabel = createElement("label", {}, splitCheckbox, "Wait for me at each split");
  const progressRow = createElement(".row", {}, progressBar, progressLabel, splitLabel, treeLink);
  const element = createElement(
    "section.live",
    { "aria-label": "Progress" },
    createElement(
      ".live-controls",
      {},
      pauseButton,
      createElement("div", {}, phaseLabel, progressRow),
    ),
    recentTiles,
    connectionWarning,
  );
  // Requests are serialized, so that a stale status never overwrites the response to an update.
  let requestQueue = Promise.resolve();
  let [pendingUpdateCount, renderedVersion, isViewUpdating] = [0, null, false];

  function requestStatus(body) {
    const sendStatusRequest = () =>
      fetchJson("live", {
        body,
        signal: AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]),
      });
    const response = requestQueue.then(sendStatusRequest).then(renderStatus);
    requestQueue = response.catch(() => {});
    return response;
  }

  exploration.updateControls = async (update) => {
    clearError();
    pendingUpdateCount++;
    await trackBusy(requestStatus(update)).finally(() => pendingUpdateCount--);
  };

  function renderStatus(status) {
    exploration.liveStatus = status;
    const { phase, pauseRequested, rolloutCount, budget } = status;
    const isPausing = pauseRequested && !["paused", "split", "finished"].includes(phase);
    element.dataset.phase = phase;
    renderIfChanged(phaseLabel, [phase, isPausing], () =>
      isPausing ? "Pausing…" : PHASE_LABELS[phase],
    );
    renderIfChanged(pauseButton, pauseRequested, () => (pauseRequested ? "Resume" : "Pause"));
    pauseButton.hidden = phase === "finished";
    splitLabel.hidden = pauseButton.hidden || !status.canSplit;
    treeLink.hidden = phase !== "split" || (getRoute().view ?? "tree") === "tree";
    if (pendingUpdateCount === 0) splitCheckbox.checked = status.pauseAtSplits;
    Object.assign(progressBar, { max: budget, value: rolloutCount });
    setChildren(progressLabel, `${formatInteger(rolloutCount)} of ${formatInteger(budget)}`);
    renderIfChanged(recentTiles, status.recent, () =>
      status.recent.map((rollout) => exploration.createTile(rollout, { tabindex: -1 })),
    );
    updateScores();
  }

  function getStatusVersion() {
    const { rolloutCount, encodedCount, phase } = exploration.liveStatus;
    return [rolloutCount, encodedCount, phase].join();
  }

  function showConnectionWarning(error) {
    if (!isAbortError(error)) setChildren(connectionWarning, `${error.message} Retrying…`);
  }

  async function refreshStaleView() {
    const version = getStatusVersion();
    if (isViewUpdating || version === renderedVersion) return;
    isViewUpdating = true;
    try {
      await updateView();
      renderedVersion = version;
      setChildren(connectionWarning);
    } finally {
      isViewUpdating = false;
    }
  }

  // A failed request is repeated at the next poll. A slow view does not delay the status.
  async function pollStatus() {
    try {
      await requestStatus();
      if (getStatusVersion() === renderedVersion) setChildren(connectionWarning);
      refreshStaleView().catch(showConnectionWarning);
    } catch (error) {
      showConnectionWarning(error);
    }
    const isComplete = !exploration.isSteerable && getStatusVersion() === renderedVersion;
    if (!signal.aborted && !isComplete) setTimeout(pollStatus, POLL_INTERVAL_MS);
  }

  await requestStatus();
  setTimeout(pollStatus, POLL_INTERVAL_MS);
  return element;
}
