// Stores drafts: what has been typed in a form, and not yet accepted by the server.
//
// A draft is { id, at, fields, awaitsCopy }. The id stays the same while the person goes on typing.
// Every draft is in sessionStorage, which lasts as long as the tab. Once the server has found no
// credential in it, it is also copied to localStorage for a week. awaitsCopy is true until that check.

const WEEK_MS = 7 * 24 * 3600 * 1000;
const SCREEN_MS = 200;
const PREFIX = "draft ";

const keyOf = (name) => `${PREFIX}${document.body.dataset.project} ${name}`;
const read = (storage, key) => JSON.parse(storage.getItem(key));

function write(storage, key, draft) {
  try {
    storage.setItem(key, JSON.stringify(draft));
  } catch {
    // Storage is full. An older draft must not come back in this one's place.
    storage.removeItem(key);
  }
}

function removeWhere(storage, isDone) {
  for (const key of Object.keys(storage)) {
    if (key.startsWith(PREFIX) && isDone(read(storage, key))) storage.removeItem(key);
  }
}

export const find = (name) => read(sessionStorage, keyOf(name)) ?? read(localStorage, keyOf(name));

let screening;

// keep stores a form's fields as its draft. A private draft is never copied to localStorage.
export function keep(name, fields, isPrivate) {
  const draft = {
    id: find(name)?.id ?? crypto.randomUUID(),
    at: Date.now(),
    fields: fields.toString(),
    awaitsCopy: !isPrivate,
  };
  write(sessionStorage, keyOf(name), draft);
  clearTimeout(screening);
  screening = setTimeout(copyAll, SCREEN_MS);
}

// copyAll has the server check every draft that awaits its copy. That includes
// what was typed while agt was stopped, or just before the person left a page.
function copyAll() {
  for (const key of Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX))) {
    const draft = read(sessionStorage, key);
    if (draft.awaitsCopy) copyIfPlain(key, draft);
  }
}

async function copyIfPlain(key, draft) {
  const body = new URLSearchParams(draft.fields);
  const response = await fetch("/drafts/screen", { method: "POST", body }).catch(() => null);
  if (!response?.ok) return;
  const isPlain = (await response.text()) === "plain";
  // If the draft has changed meanwhile, the answer is about older text.
  if (read(sessionStorage, key)?.at !== draft.at) return;
  draft.awaitsCopy = false;
  write(sessionStorage, key, draft);
  if (isPlain) write(localStorage, key, draft);
  else localStorage.removeItem(key);
}

// receiptOf identifies a draft and its version. The server hands the receipt back once it has accepted the form.
export const receiptOf = (draft) => `${draft.id}@${draft.at}`;

// drop removes the draft that a receipt names, unless the person has typed more since, here or in another tab.
export function drop(receipt) {
  const [id, at] = receipt.split("@");
  removeWhere(sessionStorage, (draft) => receiptOf(draft) === receipt);
  // The copy in localStorage may be an older version of the same draft.
  removeWhere(localStorage, (draft) => draft.id === id && draft.at <= Number(at));
}

document.addEventListener("refreshed", copyAll);
removeWhere(localStorage, (draft) => Date.now() - draft.at > WEEK_MS);
