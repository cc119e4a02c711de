// A click meant for one decision must not land on another that has just taken
// its place. So the server sends each [data-settle] button disabled, and it is
// enabled here once it has stood still for longer than any double click takes.
// A button stays off if its form has gone from the server's page: see morph.js.

const SETTLE_MS = 1000;

const buttons = () => [...document.querySelectorAll("[data-settle]")];

// arrivals maps each button's identity to the time when it appeared or last moved.
let arrivals = new Map();
let timer;

// identity says what a control does, so that it can be found again in a newer page.
function identity(control) {
  const form = control.closest("form");
  const isField = control.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  return JSON.stringify([
    control.tagName,
    control.closest("[id]")?.id,
    form?.getAttribute("action"),
    form?.elements.call?.value,
    control.getAttribute("href"),
    control.name,
    isField ? "" : control.value,
  ]);
}

function places() {
  return new Map(buttons().map((button) => [identity(button), Math.round(button.getBoundingClientRect().top)]));
}

// settleAfter calls change, which alters the page, and then disables for a while the buttons that it added or moved.
export function settleAfter(change) {
  const before = places();
  change();
  const earlier = arrivals;
  arrivals = new Map();
  for (const [button, place] of places()) {
    const stayed = earlier.has(button) && before.get(button) === place;
    arrivals.set(button, stayed ? earlier.get(button) : performance.now());
  }
  enableSettled();
}

function enableSettled() {
  clearTimeout(timer);
  for (const button of buttons()) {
    const isMoving = performance.now() - arrivals.get(identity(button)) < SETTLE_MS;
    const isGone = button.closest("[data-gone]") !== null;
    // Disabling a button would take the focus from it.
    button.disabled = isGone || (isMoving && button !== document.activeElement);
    button.ariaDisabled = isMoving ? "true" : null;
  }
  if (buttons().some((button) => button.ariaDisabled)) timer = setTimeout(enableSettled, SETTLE_MS / 10);
}

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-settle]")?.ariaDisabled) event.preventDefault();
});
