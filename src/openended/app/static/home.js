// The contents of a directory: a card for each variant or method, with a link for each seed.

import { fetchJson } from "./api.js";
import { createElement, setChildren, setTitle } from "./dom.js";
import { bindScrollPosition, buildUrl } from "./router.js";

const isReferenceExploration = ({ page, name }) =>
  page === "exploration" && name.startsWith("reference_");
const buildEntryUrl = ({ page, key }) => buildUrl({ page, key }, {});
const getDirectory = ({ file }) => file.slice(0, file.lastIndexOf("/") + 1);

const SECTIONS = [
  ["Explorations", (entry) => entry.page === "exploration" && !isReferenceExploration(entry)],
  ["POET runs", (entry) => entry.page === "poet"],
  ["Reference explorations", isReferenceExploration],
];

export async function createHomePage(root, key, signal) {
  const { title, entries, unreadable } = await fetchJson("contents", { signal });
  if (entries.length === 1 && unreadable.length === 0) {
    location.replace(buildEntryUrl(entries[0]));
    return null;
  }
  setTitle(title);
  const studies = entries.filter((entry) => entry.page === "study");
  setChildren(
    root,
    unreadable.length > 0 && createUnreadableList(unreadable),
    studies.map((entry) => createStudyLink(entry, studies.length > 1)),
    SECTIONS.map(([heading, isMember]) => createSection(heading, entries.filter(isMember))),
  );
  return bindScrollPosition(root);
}

function createUnreadableList(files) {
  return createElement(
    "section.card.unreadable",
    { "aria-label": "Unreadable files" },
    createElement("strong", {}, "These files cannot be opened"),
    createElement(
      "ul",
      {},
      files.map(({ reason }) => createElement("li", {}, reason)),
    ),
  );
}

function createStudyLink(entry, showFile) {
  return createElement(
    "a.card.study-link",
    { href: buildEntryUrl(entry) },
    createElement("strong", {}, "Which set is more diverse?"),
    createElement(
      "span.muted",
      {},
      "Take the study that selects the space in which diversity is measured.",
    ),
    showFile && createElement("code.muted", {}, entry.file),
  );
}

function createSection(heading, entries) {
  if (entries.length === 0) return null;
  const groups = Map.groupBy(entries, (entry) => JSON.stringify([entry.name, getDirectory(entry)]));
  return createElement(
    "section",
    {},
    createElement("h2", {}, heading),
    createElement(".cards", {}, [...groups.values()].map(createGroupCard)),
  );
}

function createGroupCard(group) {
  const entries = group.toSorted((a, b) => a.seed - b.seed);
  const [first] = entries;
  const previewUrl = `api/exploration/${first.key}/preview.png`;
  return createElement(
    ".card",
    {},
    first.page === "exploration" &&
      createElement("img.preview", { loading: "lazy", src: previewUrl, alt: "" }),
    createElement("h3", {}, first.name),
    createElement("code.muted", {}, getDirectory(first)),
    createElement(
      ".row",
      {},
      entries.map((entry) => createSeedLink(entry, entries)),
    ),
  );
}

function createSeedLink(entry, group) {
  const isSeedAmbiguous = group.some((other) => other !== entry && other.seed === entry.seed);
  const label = isSeedAmbiguous ? entry.file.split("/").pop() : `Seed ${entry.seed}`;
  return createElement(
    "a.button",
    { href: buildEntryUrl(entry), title: entry.file },
    label,
    entry.failure && " (failed)",
  );
}
