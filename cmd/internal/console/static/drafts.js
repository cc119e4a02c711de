// Stores drafts: what has been typed in a form, and not yet accepted by the server.
//
// A tab has one draft of each form, in sessionStorage. Once the server has found no credential in
// it, it is also copied to localStorage for a week. That holds any number of copies for one form,
// because a tab replaces only a copy that it has made or shown. A draft has:
//
//   id          which is new with each change
//   key, at     which form it is of, and when it was typed
//   fields      the form's fields, as a query string
//   copy        the id of its copy in localStorage, which may be of an earlier version, or ""
//   awaitsCopy  true until the server has checked it
//   isBorrowed  true if it came from localStorage, and has not been typed in since

const WEEK_MS = 7 * 24 * 3600 * 1000;
const SCREEN_MS = 200;
const PREFIX = "draft ";

const keyOf = (name) => `${PREFIX}${document.body.dataset.project} ${name}`;
const keysIn = (storage) => Object.keys(storage).filter((key) => key.startsWith(PREFIX));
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
  for (const key of keysIn(storage)) {
    const draft = read(storage, key);
    if (draft && isDone(draft)) storage.removeItem(key);
  }
}

// current returns this tab's draft of a form, if it has one.
export const current = (name) => read(sessionStorage, keyOf(name));

// take returns the draft to fill a form with: what was typed in this tab, or else the newest copy from any tab.
export function take(name) {
  const own = current(name);
  if (own && !own.isBorrowed) return own;
  const key = keyOf(name);
  const copies = keysIn(localStorage).map((key) => read(localStorage, key));
  const newest = copies.filter((copy) => copy?.key === key).sort((a, b) => b.at - a.at)[0];
  if (newest) write(sessionStorage, key, { ...newest, isBorrowed: true });
  else sessionStorage.removeItem(key);
  return newest;
}

let screening;

// keep stores a form's fields as its draft. A private draft is never copied to localStorage.
export function keep(name, fields, isPrivate) {
  const draft = {
    id: crypto.randomUUID(),
    key: keyOf(name),
    at: Date.now(),
    fields: fields.toString(),
    copy: current(name)?.copy ?? "",
    awaitsCopy: !isPrivate,
  };
  write(sessionStorage, draft.key, draft);
  clearTimeout(screening);
  screening = setTimeout(copyAll, SCREEN_MS);
}

// copyAll has the server check every draft that awaits its copy. That includes
// what was typed while agt was stopped, or just before the person left a page.
function copyAll() {
  for (const key of keysIn(sessionStorage)) {
    const draft = read(sessionStorage, key);
    if (draft.awaitsCopy) copyIfPlain(draft);
  }
}

async function copyIfPlain(draft) {
  const body = new URLSearchParams(draft.fields);
  const response = await fetch("/drafts/screen", { method: "POST", body }).catch(() => null);
  if (!response?.ok) return;
  const isPlain = (await response.text()) === "plain";
  // If the draft has changed meanwhile, the answer is about older text.
  if (read(sessionStorage, draft.key)?.id !== draft.id) return;
  localStorage.removeItem(PREFIX + draft.copy);
  draft.copy = isPlain ? draft.id : "";
  draft.awaitsCopy = false;
  write(sessionStorage, draft.key, draft);
  if (isPlain) write(localStorage, PREFIX + draft.id, draft);
}

// receiptOf identifies a draft and its copy. The server hands the receipt back once it has accepted the form.
export const receiptOf = (draft) => `${draft.id}@${draft.copy}`;

// drop removes the draft that a receipt names. What has been typed since, here or in another tab, has another id and stays.
export function drop(receipt) {
  const [id, copy] = receipt.split("@");
  removeWhere(sessionStorage, (draft) => draft.id === id);
  removeWhere(localStorage, (draft) => draft.id === id || draft.id === copy);
}

document.addEventListener("refreshed", copyAll);
removeWhere(localStorage, (draft) => Date.now() - draft.at > WEEK_MS);
