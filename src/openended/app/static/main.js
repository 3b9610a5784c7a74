// Renders the page that the route selects. A page factory receives its root element, the file's
// key and an abort signal, and returns a function that is called for every route of that page.

import { createElement, setChildren, setTitle } from "./dom.js";
import { createExplorationPage } from "./exploration.js";
import { createHomePage } from "./home.js";
import { suppressRepeatedActivations } from "./input.js";
import { createPoetPage } from "./poet.js";
import { getRoute } from "./router.js";
import { clearError, showError, trackBusy } from "./status.js";
import { createStudyPage } from "./study.js";

const PAGE_FACTORIES = {
  home: createHomePage,
  exploration: createExplorationPage,
  poet: createPoetPage,
  study: createStudyPage,
};
let currentPage = null;

function mountPage(name, key) {
  currentPage?.controller.abort();
  const controller = new AbortController();
  const root = createElement(`.page.${name}`);
  setTitle("");
  setChildren(document.getElementById("page"), root);
  currentPage = {
    name,
    key,
    controller,
    ready: PAGE_FACTORIES[name](root, key, controller.signal),
  };
}

async function renderRoute({ remount = false } = {}) {
  clearError();
  const { page, key } = getRoute();
  const name = Object.hasOwn(PAGE_FACTORIES, page) ? page : "home";
  if (remount || currentPage?.name !== name || currentPage.key !== key) mountPage(name, key);
  const { controller, ready } = currentPage;
  const updatePage = await ready;
  if (!controller.signal.aborted) await updatePage?.();
}

suppressRepeatedActivations();
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  showError(event.reason);
});
addEventListener("hashchange", () => trackBusy(renderRoute()));
document
  .getElementById("retry")
  .addEventListener("click", () => trackBusy(renderRoute({ remount: true })));
document.getElementById("dismiss").addEventListener("click", clearError);
trackBusy(renderRoute());
