// Behaviour of every form: it gets data-edited once it is typed in, it asks the question
// in its button's data-confirm before it is sent, and a double click sends it only once.

import { all } from "./dom.js";

document.addEventListener("input", ({ target }) => {
  (target.form ?? target).dataset.edited = "yes";
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  const form = event.target;
  if (form.ariaBusy || (question && !confirm(question))) event.preventDefault();
  else form.ariaBusy = "true";
});

// After Back, the browser may show the page as it was left, with a form that is still marked as sent.
addEventListener("pageshow", () => {
  for (const form of all("form")) form.ariaBusy = null;
});

// A page that shows a refused form names, in data-address, where that form lives.
// A reload or Back then fetches that page, and does not send the form again.
const address = document.querySelector("[data-address]")?.dataset.address;
if (address) history.replaceState(null, "", address);
