// The state that all views of one exploration share.

import { createElement } from "./dom.js";
import { createRouteLink, getRoute } from "./router.js";

// Indexed by the category numbers that the server sends.
export const CLASSES = ["dead", "slp", "tlp", "failed"];
export const CLASS_LABELS = ["Dead", "Localised", "Turing-like", "Failed"];
export const CATEGORY_DISPLAY_ORDER = [1, 2, 0, 3];

const THUMBNAIL_RETRY_DELAY_MS = 1000;

export class ExplorationState {
  summary = null; // The latest response of /summary.
  liveStatus = null; // The latest response of /live; null for a finished history.

  constructor(key) {
    this.apiPath = `exploration/${encodeURIComponent(key)}`;
    this.isLive = key === "live";
  }

  get node() {
    return getRoute().node ?? "0";
  }

  get classes() {
    return (getRoute().classes ?? "slp,tlp").split(",").filter(Boolean);
  }

  get nodeApiPath() {
    return `${this.apiPath}/nodes/${encodeURIComponent(this.node)}`;
  }

  get filterQuery() {
    return String(new URLSearchParams({ classes: this.classes, ...this.featureFilter }));
  }

  // The parameters "feature", "minimum" and "maximum" that the route has.
  get featureFilter() {
    const route = getRoute();
    const names = route.feature
      ? ["feature", "minimum", "maximum"].filter((name) => route[name])
      : [];
    return Object.fromEntries(names.map((name) => [name, route[name]]));
  }

  // The categories that get a filter and a count; "failed" only if a rollout has failed.
  get listedCategories() {
    const [{ classCounts }] = this.summary.nodes;
    return CATEGORY_DISPLAY_ORDER.filter(
      (category) => CLASSES[category] !== "failed" || classCounts[category] > 0,
    );
  }

  get isSteerable() {
    return this.liveStatus !== null && this.liveStatus.phase !== "finished";
  }

  buildExportName(subject, suffix) {
    const { variant, seed } = this.summary;
    return `${variant}-seed-${seed}-${subject}.${suffix}`;
  }

  buildThumbnailUrl(rollout) {
    const version = this.isLive ? 0 : this.summary.version;
    return `api/${this.apiPath}/rollouts/${encodeURIComponent(rollout)}/pattern.png?v=${version}`;
  }

  // Returns a thumbnail that links to the dialog of `rollout`. A failed load is retried once.
  createTile(rollout, properties = {}) {
    const [url, label] = [this.buildThumbnailUrl(rollout), `Rollout ${rollout}`];
    const image = createElement("img", {
      loading: "lazy",
      src: url,
      alt: label,
      draggable: "false",
    });
    const reloadImage = () => image.isConnected && (image.src = url);
    image.addEventListener("error", () => setTimeout(reloadImage, THUMBNAIL_RETRY_DELAY_MS), {
      once: true,
    });
    return createRouteLink(
      "a.tile",
      { rollout },
      { title: label, "data-id": rollout, ...properties },
      image,
    );
  }
}

// Returns the route changes that select `node` and reset the view state of the previous node.
export const buildNodeSelection = (node) => ({ node, camera: null, row: null });

export const formatNodeName = ({ name, isLeaf }) => `${isLeaf ? "Leaf" : "Node"} ${name}`;
