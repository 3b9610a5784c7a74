// Playback controls for a sequence of frames. Playback loops, with a delay on the last frame.

import { createElement, setChildren } from "./dom.js";

const LOOP_DELAY_SECONDS = 1;

// The animation loop ends when the returned element is removed from the document.
export function createPlayer({ frameCount, fps, drawFrame, formatLabel }) {
  const button = createElement("button.play", { onclick: () => setPlaying(!isPlaying) });
  const slider = createElement("input", {
    type: "range",
    min: 0,
    max: frameCount - 1,
    "aria-label": "Frame",
  });
  const counter = createElement("span.counter.muted");
  const element = createElement(".player", {}, button, slider, counter);
  let isPlaying, startTime;

  function showFrame(frame) {
    slider.value = frame;
    setChildren(counter, formatLabel(frame));
    drawFrame(frame);
  }

  function setPlaying(value) {
    isPlaying = value;
    setChildren(button, isPlaying ? "Pause" : "Play");
    startTime = performance.now() - (slider.valueAsNumber % (frameCount - 1 || 1)) * (1000 / fps);
  }

  function advanceAnimation() {
    if (!element.isConnected) return;
    const elapsedFrames = ((performance.now() - startTime) / 1000) * fps;
    const frame = Math.min(
      frameCount - 1,
      Math.floor(elapsedFrames % (frameCount + LOOP_DELAY_SECONDS * fps)),
    );
    if (isPlaying && frame !== slider.valueAsNumber) showFrame(frame);
    requestAnimationFrame(advanceAnimation);
  }

  slider.addEventListener("input", () => {
    setPlaying(false);
    showFrame(slider.valueAsNumber);
  });
  const shouldAutoplay = !matchMedia("(prefers-reduced-motion)").matches;
  showFrame(shouldAutoplay ? 0 : frameCount - 1);
  setPlaying(shouldAutoplay);
  requestAnimationFrame(advanceAnimation);
  return { element, redrawFrame: () => showFrame(slider.valueAsNumber) };
}
