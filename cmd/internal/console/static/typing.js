// Keeps what is typed in a form with data-draft="NAME" until the server has accepted
// it, and puts it back after Back, a reload or a restart.
//
// A form with data-restore="ADDRESS" is rendered again by the server from all its saved fields, hidden
// ones too. The editor needs that, because a draft must keep the revision of the file that it began from.
// With the newer revision of a fresh page, saving would overwrite changes that the person has not seen.
// Any other form gets back its visible fields, and the hidden ones with data-drafted, which say what the text was written for.
//
// A form with data-draft-private is likely to hold a credential, so only this tab keeps its typing.

import { all, fetchPage } from "./dom.js";
import * as drafts from "./drafts.js";

const forms = () => all("form[data-draft]");
const drafted = (form) => all("input:not([type=hidden]), select, textarea, [data-drafted]", form);
const draftOf = (form) => drafts.current(form.dataset.draft);
const keep = (form) => drafts.keep(form.dataset.draft, fieldsOf(form), "draftPrivate" in form.dataset);

function fieldsOf(form) {
  const fields = new URLSearchParams(new FormData(form));
  fields.delete("receipt");
  return fields;
}

// dropAccepted deletes the drafts that the server has accepted, even if the person left before it answered.
// A form is reset if it was filled from such a draft, or if it sent one and Back has shown it again.
function dropAccepted() {
  const filled = forms().filter((form) => !form.ariaBusy && (draftOf(form) || form.elements.receipt));
  const receipts = document.querySelector("[data-accepted]")?.dataset.accepted.split(" ") ?? [];
  receipts.filter(Boolean).forEach(drafts.drop);
  for (const form of filled.filter((form) => !draftOf(form))) {
    form.reset();
    form.elements.receipt?.remove();
    delete form.dataset.edited;
  }
}

// typed returns the values of the visible fields, in a form that can be compared. Hidden fields
// such as the revision are left out, so that a draft that has been saved equals the page that shows it.
function typed(form, fields) {
  const names = new Set([...fields.keys()]);
  all("[type=hidden]", form).forEach((hidden) => names.delete(hidden.name));
  return JSON.stringify([...names].map((name) => [name, fields.getAll(name)]));
}

async function restore(form) {
  const stored = drafts.take(form.dataset.draft);
  if (!stored) return;
  const draft = new URLSearchParams(stored.fields);
  if (typed(form, draft) === typed(form, fieldsOf(form))) {
    // The page already shows this draft. Another tab may have left one more.
    drafts.drop(drafts.receiptOf(stored));
    return restore(form);
  }
  form.dataset.edited = "yes";
  if (form.dataset.restore) await redraw(form, draft);
  else refill(form, draft);
  announce(form);
  form.dispatchEvent(new Event("restored", { bubbles: true }));
}

function refill(form, draft) {
  for (const field of drafted(form)) {
    if (field.matches("[type=checkbox], [type=radio]")) field.checked = draft.getAll(field.name).includes(field.value);
    else if (draft.has(field.name)) field.value = draft.get(field.name);
  }
}

async function redraw(form, draft) {
  // If this fails the form stays inert, so that nothing typed replaces the draft.
  form.inert = true;
  const page = await fetchPage(form.dataset.restore, { method: "POST", body: draft });
  form.replaceChildren(...page.getElementById(form.id).childNodes);
  form.inert = false;
  form.hidden = false;
}

// announce shows the page's notice that this is a draft, if it has one.
function announce(form) {
  const notice = document.getElementById("draft");
  if (!notice) return;
  notice.hidden = false;
  notice.querySelector("button").onclick = () => {
    const stored = draftOf(form);
    if (stored) drafts.drop(drafts.receiptOf(stored));
    location.reload();
  };
}

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.draft) keep(target.form);
});

document.addEventListener("submit", ({ target: form }) => {
  const draft = form.dataset.draft && draftOf(form);
  if (!draft) return;
  const receipt = form.elements.receipt ?? form.appendChild(document.createElement("input"));
  Object.assign(receipt, { type: "hidden", name: "receipt", value: drafts.receiptOf(draft) });
});

document.addEventListener("refreshed", dropAccepted);
addEventListener("pageshow", dropAccepted);

dropAccepted();
for (const form of forms()) {
  // The server marks a form that it sends back with the person's typing in it.
  if (form.dataset.edited) keep(form);
  else restore(form);
}
