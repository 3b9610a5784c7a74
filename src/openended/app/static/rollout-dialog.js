// The modal dialog of the rollout that the route selects: its replay, details and exports.

import { createSignalSource, fetchJson } from "./api.js";
import { createElement, setChildren } from "./dom.js";
import { CLASS_LABELS, CLASSES } from "./exploration-state.js";
import { hasModifierKey } from "./input.js";
import { createPlayer } from "./player.js";
import { createExportButtons, createRolloutDetails } from "./rollout-details.js";
import { getRoute, leaveOverlay, navigateTo } from "./router.js";
import { isAbortError } from "./status.js";

const REPLAY_FPS = 30;
const REPLAY_MISMATCH_MESSAGE =
  "This replay does not end in the stored pattern. The rollout may have been computed on another CPU, or with other code.";

// `getSiblings` returns the rollout indices that Previous and Next step through.
export function createRolloutDialog(exploration, getSiblings, pageSignal) {
  const [heading, classChip] = [createElement("h2", { id: "rollout-name" }), createElement("span")];
  const [frame, controls, details] = [".frame", ".controls", ".details"].map((selector) =>
    createElement(selector),
  );
  const message = createElement("p.message", { role: "status" });
  // The header's buttons persist across rollouts, so that they keep the keyboard focus.
  const createArrowButton = (label, symbol, step) =>
    createElement(
      "button",
      { "aria-label": label, "data-repeatable": true, onclick: () => showSibling(step) },
      symbol,
    );
  const arrows = new Map([
    [-1, createArrowButton("Previous", "←", -1)],
    [1, createArrowButton("Next", "→", 1)],
  ]);
  const closeButton = createElement(
    "button",
    { "aria-label": "Close", autofocus: true, onclick: () => element.close() },
    "✕",
  );
  const header = createElement(
    "header",
    {},
    heading,
    classChip,
    createElement(".row", {}, [...arrows.values()], closeButton),
  );
  const element = createElement(
    "dialog.rollout-dialog",
    {
      "aria-labelledby": "rollout-name",
      onclose: handleClose,
      onkeydown: handleKey,
      onpointerdown: (event) => (isBackdropPress = event.target === element),
      onpointerup: (event) => (isBackdropPress &&= event.target === element),
      onclick: (event) => event.detail > 0 && isBackdropPress && element.close(),
    },
    createElement(
      ".dialog-body",
      {},
      header,
      createElement("div", {}, frame, controls, message),
      details,
    ),
  );
  const renewSignal = createSignalSource(pageSignal);
  // A drag between the body and the backdrop also ends in a click event on the dialog element.
  let isBackdropPress = false;
  let shownRollout;

  function handleClose() {
    if (!element.open && !pageSignal.aborted && getRoute().rollout) leaveOverlay("rollout");
  }

  function handleKey(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && !hasModifierKey(event) && event.target.type !== "range") showSibling(step);
  }

  function findSibling(step) {
    const siblings = getSiblings();
    const index = siblings.indexOf(Number(getRoute().rollout));
    return index < 0 ? undefined : siblings[index + step];
  }

  function showSibling(step) {
    const rollout = findSibling(step);
    if (rollout !== undefined) navigateTo({ rollout }, { replace: true });
  }

  function updateArrows() {
    for (const [step, button] of arrows) {
      button.hidden = getSiblings().length === 0;
      button.ariaDisabled = findSibling(step) === undefined;
    }
  }

  function showMessage(error) {
    if (!isAbortError(error)) setChildren(message, error.message);
  }

  async function updateDialog() {
    const { rollout } = getRoute();
    if (rollout === shownRollout) return;
    shownRollout = rollout;
    const signal = renewSignal();
    const hadFocus = element.contains(document.activeElement);
    for (const part of [classChip, frame, controls, message, details]) setChildren(part);
    if (!rollout) return element.close();
    setChildren(heading, `Rollout ${rollout}`);
    setChildren(
      frame,
      createElement("img", {
        src: exploration.buildThumbnailUrl(rollout),
        alt: `Last frame of rollout ${rollout}`,
        draggable: "false",
      }),
    );
    updateArrows();
    if (!element.open) element.showModal();
    else if (hadFocus && !element.contains(document.activeElement)) closeButton.focus();
    await loadRollout(rollout, signal).catch((error) => {
      if (!signal.aborted) setChildren(controls);
      showMessage(error);
    });
  }

  async function loadRollout(rollout, signal) {
    const path = `${exploration.apiPath}/rollouts/${encodeURIComponent(rollout)}`;
    setChildren(controls, createElement("span.muted", { role: "status" }, "Loading…"));
    const record = await fetchJson(path, { signal });
    const { category, replayUnavailableReason } = record;
    setChildren(
      classChip,
      createElement(
        `span.chip.${CLASSES[category]}`,
        {},
        createElement("span.dot"),
        CLASS_LABELS[category],
      ),
    );
    setChildren(
      details,
      createRolloutDetails(exploration, record),
      createExportButtons(exploration, rollout, record, showMessage),
    );
    setChildren(message, replayUnavailableReason);
    setChildren(
      controls,
      !replayUnavailableReason && createElement("span.muted", { role: "status" }, "Simulating…"),
    );
    if (!replayUnavailableReason) await loadReplay(path, signal);
  }

  async function loadReplay(path, signal) {
    const { spriteSheet, frameIndices, matchesStored } = await fetchJson(`${path}/replay`, {
      signal,
    });
    const sheet = createElement("img", { src: spriteSheet });
    await sheet.decode();
    signal.throwIfAborted();
    setChildren(message, !matchesStored && REPLAY_MISMATCH_MESSAGE);
    setChildren(controls);
    if (frameIndices.length < 2) return;
    const [height, width] = exploration.summary.shape.slice(-2);
    const canvas = createElement("canvas", {
      width,
      height,
      role: "img",
      "aria-label": "Replay of the rollout",
    });
    const columnCount = sheet.width / width;
    const player = createPlayer({
      frameCount: frameIndices.length,
      fps: REPLAY_FPS,
      drawFrame: (index) =>
        canvas
          .getContext("2d")
          .drawImage(
            sheet,
            -(index % columnCount) * width,
            -Math.floor(index / columnCount) * height,
          ),
      formatLabel: (index) => `${frameIndices[index]} / ${frameIndices.at(-1)}`,
    });
    setChildren(frame, canvas);
    setChildren(controls, player.element);
  }

  return { element, update: updateDialog, updateArrows };
}
