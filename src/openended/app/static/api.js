// Requests to the server. URLs are relative, so that they include the token.

import { createElement } from "./dom.js";
import { clearError, showError, trackBusy } from "./status.js";

// Sends a GET request, or a POST request if there is a `body`, and returns the parsed response.
export function fetchJson(path, { body, signal } = {}) {
  const postOptions = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  return sendRequest(path, { ...postOptions, signal }, (response) => response.json());
}

// Returns a function that aborts the signal it returned last, and returns a new one.
export function createSignalSource(parentSignal) {
  let controller;
  return function renewSignal() {
    controller?.abort();
    controller = new AbortController();
    return AbortSignal.any([parentSignal, controller.signal]);
  };
}

// `getDownload` returns the {path, fileName} to download when the button is clicked.
export function createDownloadButton(label, getDownload, reportError = showError) {
  const button = createElement("button", { onclick: downloadFile }, label);

  async function downloadFile() {
    if (button.ariaBusy === "true") return;
    const { path, fileName } = getDownload();
    button.ariaBusy = true;
    clearError();
    try {
      const blob = await trackBusy(sendRequest(path, {}, (response) => response.blob()));
      const link = createElement("a", { href: URL.createObjectURL(blob), download: fileName });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    } catch (error) {
      reportError(error);
    } finally {
      button.ariaBusy = false;
    }
  }

  return button;
}

async function sendRequest(path, options, readBody) {
  const throwConnectionError = (error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("The server did not respond. Check that openended is still running.");
  };
  const response = await fetch(`api/${path}`, options).catch(throwConnectionError);
  if (response.ok) return readBody(response).catch(throwConnectionError);
  if (response.status === 403)
    throw new Error("The server has restarted. Open the new URL that it printed.");
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(`The request failed: ${detail ?? `HTTP status ${response.status}`}.`);
}
