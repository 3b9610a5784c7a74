// Filters for unintended input.

export const hasModifierKey = (event) => event.altKey || event.ctrlKey || event.metaKey;

// The second click of a double click, or the auto-repeat of a held Enter key, would activate the
// element that the first one put under the pointer or the focus. Both are dropped, except on form
// fields and on controls marked data-repeatable that also received the first activation.
export function suppressRepeatedActivations() {
  let firstControl = null;

  function filterEvent(event, isRepeat) {
    const control = event.target.closest("[data-repeatable], input, label, select, summary");
    const controlId = control && (control.dataset.id ?? control);
    if (!isRepeat) firstControl = controlId;
    else if (!control || controlId !== firstControl) {
      event.preventDefault();
      event.stopPropagation();
    }
  }

  addEventListener("click", (event) => filterEvent(event, event.detail > 1), true);
  addEventListener(
    "keydown",
    (event) => event.key === "Enter" && filterEvent(event, event.repeat),
    true,
  );
}
