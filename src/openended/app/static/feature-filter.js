// Controls that restrict all views to the rollouts whose stored feature lies in a range.

import { createElement, renderIfChanged } from "./dom.js";
import { navigateTo } from "./router.js";

export function createFeatureFilter(exploration) {
  const select = createElement("select", {
    "aria-label": "Feature",
    onchange: () =>
      navigateTo({ feature: select.value || null, minimum: null, maximum: null, row: null }),
  });
  const boundInputs = ["minimum", "maximum"].map((name) =>
    createElement("input", {
      type: "number",
      step: "any",
      name,
      "aria-label": `Feature ${name}`,
      onchange: (event) => navigateTo({ [name]: event.target.value || null, row: null }),
    }),
  );
  const range = createElement(".row", {}, "from", boundInputs[0], "to", boundInputs[1]);
  const element = createElement(".row.feature-filter", {}, select, range);
  const appliedBounds = new Map();

  function updateControls() {
    const { featureRanges } = exploration.summary;
    const { feature = "", ...bounds } = exploration.featureFilter;
    const names = [...new Set(["", ...Object.keys(featureRanges), feature])];
    element.hidden = names.length === 1;
    range.hidden = !feature;
    renderIfChanged(select, names, () =>
      names.map((name) => createElement("option", { value: name }, name || "Filter by feature")),
    );
    select.value = feature;
    for (const [index, input] of boundInputs.entries()) {
      input.placeholder = Number(featureRanges[feature]?.[index]?.toPrecision(3) ?? 0);
      // A live refresh must not overwrite a value that the user is typing.
      const bound = bounds[input.name] ?? "";
      if (appliedBounds.get(input) !== bound) input.value = bound;
      appliedBounds.set(input, bound);
    }
  }

  return { element, update: updateControls };
}
