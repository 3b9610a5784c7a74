// The busy indicator and the error banner that all pages share.

import { setChildren } from "./dom.js";

const banner = document.getElementById("error");
let pendingTaskCount = 0;

// Shows the busy indicator until `promise` settles, and returns its result.
export async function trackBusy(promise) {
  updateBusyState(1);
  try {
    return await promise;
  } finally {
    updateBusyState(-1);
  }
}

function updateBusyState(change) {
  pendingTaskCount += change;
  document.getElementById("page").ariaBusy = pendingTaskCount > 0;
}

// A request that was aborted because a newer one replaced it is not an error.
export const isAbortError = (error) => error?.name === "AbortError";

export function showError(error) {
  if (isAbortError(error)) return;
  banner.hidden = false;
  setChildren(banner.querySelector("p"), error.message);
}

export function clearError() {
  banner.hidden = true;
}
