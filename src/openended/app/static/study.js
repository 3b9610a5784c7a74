// The study of section B.3 of the HOLMES supplement: pairs of sets of six patterns, and Table 2.

import { fetchJson } from "./api.js";
import { createElement, renderIfChanged, setTitle } from "./dom.js";
import { hasModifierKey } from "./input.js";
import { createRouteLink, getRoute } from "./router.js";
import { clearError, trackBusy } from "./status.js";

// A null choice undoes the last answer.
const CHOICE_BY_KEY = {
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowDown: "pass",
  Backspace: null,
};
const SUBSET_LABELS = { slp: "Localised", tlp: "Turing-like" };

export function createStudyPage(root, key, signal) {
  const apiPath = `study/${encodeURIComponent(key)}`;
  let [shownQuestion, isSubmitting] = [null, false];

  const reloadQuestion = async () =>
    renderQuestion(await fetchJson(`${apiPath}/question`, { signal }));

  async function submitAnswer(choice) {
    if (isSubmitting || !(choice ? shownQuestion?.sets : shownQuestion?.answerCount)) return;
    isSubmitting = true;
    clearError();
    const body = { question: shownQuestion.answerCount - (choice ? 0 : 1), choice };
    try {
      await trackBusy(fetchJson(`${apiPath}/answer`, { body }).then(renderQuestion));
    } catch (error) {
      await trackBusy(reloadQuestion()); // Another window may have answered the question.
      throw error;
    } finally {
      isSubmitting = false;
    }
  }

  async function renderQuestion(question) {
    const { sets, answerCount, questionCount } = question;
    const showsTable = !sets || getRoute().view === "table";
    const body = await (showsTable ? createResults(question) : createQuestion(question));
    signal.throwIfAborted();
    shownQuestion = question;
    setTitle("Study", `${answerCount} of ${questionCount} answered`);
    const progressBar = createElement("progress", {
      max: questionCount,
      value: answerCount,
      "aria-label": "Answered",
    });
    renderIfChanged(root, [question, showsTable], () => [progressBar, body]);
  }

  const createChoiceButton = (selector, choice, ...children) =>
    createElement(
      selector,
      { "data-id": choice ?? "undo", onclick: () => submitAnswer(choice) },
      children,
    );
  const createUndoButton = () =>
    createChoiceButton("button", null, "Undo ", createElement("kbd", {}, "⌫"));

  // Resolves when all twelve images are decoded, so that a question never appears partly loaded.
  async function createQuestion({ sets, version, answerCount }) {
    const images = sets.map((rows) =>
      rows.map((row) =>
        createElement("img", { src: `api/${apiPath}/patterns/${row}.png?v=${version}`, alt: "" }),
      ),
    );
    await Promise.all(images.flat().map((image) => image.decode())).catch(() => {
      throw new Error(`The images of question ${answerCount + 1} could not be loaded.`);
    });
    const createSetButton = (choice, setImages, label, symbol) =>
      createChoiceButton(
        "button.set",
        choice,
        createElement(".set-images", {}, setImages),
        createElement("span", {}, label, createElement("kbd", {}, symbol)),
      );
    return [
      createElement("h2", {}, "Which set is more diverse?"),
      createElement(
        ".pair",
        {},
        createSetButton("left", images[0], "First set ", "←"),
        createSetButton("right", images[1], "Second set ", "→"),
      ),
      createElement(
        ".row",
        {},
        createChoiceButton("button", "pass", "Pass ", createElement("kbd", {}, "↓")),
        answerCount > 0 && [
          createUndoButton(),
          createRouteLink("a.button", { view: "table" }, {}, "Results so far"),
        ],
      ),
      createElement(
        "p.muted",
        {},
        "Go by your own sense of diversity. Each answer is saved, so you can stop at any time.",
      ),
    ];
  }

  async function createResults({ sets, answerCount }) {
    return [
      createAgreementTable(await fetchJson(`${apiPath}/table`, { signal })),
      sets
        ? createRouteLink("a.button", { view: null }, {}, "Continue")
        : [
            createElement(
              "p.muted",
              {},
              "Run the workflow again to update Table 2 and the figures.",
            ),
            answerCount > 0 && createUndoButton(),
          ],
    ];
  }

  function handleKey(event) {
    const isPreviewingTable = getRoute().view === "table" && shownQuestion?.sets;
    if (
      !Object.hasOwn(CHOICE_BY_KEY, event.key) ||
      event.repeat ||
      hasModifierKey(event) ||
      isPreviewingTable
    )
      return;
    event.preventDefault();
    submitAnswer(CHOICE_BY_KEY[event.key]);
  }

  addEventListener("keydown", handleKey, { signal });
  return reloadQuestion;
}

function createAgreementTable({ rows, labels, selectedSpaces }) {
  const headerCells = ["Space", ...Object.values(SUBSET_LABELS)].map((text) =>
    createElement("th", { scope: "col" }, text),
  );
  const bodyRows = Object.entries(labels).map(([space, label]) =>
    createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, label),
      rows.filter((row) => row.space === space).map(createScoreCell),
    ),
  );
  return [
    createElement("h2", {}, "How often each space agrees with you"),
    createElement("table", {}, createElement("tr", {}, headerCells), bodyRows),
    createElement(
      "p.muted",
      {},
      "Mean ± standard deviation (answers). Chance gives 0.5, and bold is above it at the 5% level.",
    ),
    selectedSpaces.map(({ subset, space, chosen_by: source }) =>
      createElement(
        "p",
        {},
        `${SUBSET_LABELS[subset]} patterns are measured in ${labels[space]}: ${source === "study" ? "your" : "the paper’s"} choice.`,
      ),
    ),
  ];
}

function createScoreCell({ mean, std, answers, significant }) {
  if (!answers) return createElement("td", {}, "–");
  const score = createElement(
    significant ? "strong" : "span",
    {},
    mean.toFixed(2),
    std !== null && ` ± ${std.toFixed(2)}`,
  );
  return createElement("td", {}, score, createElement("span.muted", {}, ` (${answers})`));
}
