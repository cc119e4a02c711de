// Makes part of a page equal to a newer one by changing only what differs. A node
// that stays is the same node, so it keeps its focus, selection and scrolling.
//
// What the person is using is left alone:
//   - whether a <details> is open;
//   - every field of a form that they have typed in, hidden ones too, so that a
//     form goes on naming the revision that they saw;
//   - the whole of such a form, if it has data-whole;
//   - an element with data-scripted, which a script fills;
//   - a node that has gone from the page, while it holds their typing or selection.
//     Its forms get data-gone, which turns off their decisions and shows their .if-gone note.

const FIELDS = "input, select, textarea";
const LANDMARKS = "[id], form, a[href]";

// The browser and the scripts set these attributes. The server's HTML lacks them, so they are not compared.
const OWN_ATTRIBUTES = ["open", "aria-busy", "aria-disabled", "data-edited"];

export function morph(node, next) {
  if (node.nodeType !== Node.ELEMENT_NODE) return morphText(node, next.data);
  if (node.isEqualNode(next) || node.matches("[data-whole][data-edited], [data-scripted]")) return;
  if (node.matches(FIELDS) && (node.form ?? node).dataset.edited) return;
  morphAttributes(node, next);
  if (node.matches("textarea")) morphTextarea(node, next);
  else morphChildren(node, next);
}

// morphText replaces only the middle that differs, so that a selection before or after it stays.
function morphText(node, text) {
  const old = node.data;
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let start = 0;
  while (start < shorter && old[start] === text[start]) start++;
  let end = 0;
  while (start + end < shorter && old.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}

function morphTextarea(node, next) {
  if (node.defaultValue === next.defaultValue) return;
  const { selectionStart, selectionEnd } = node;
  node.defaultValue = next.defaultValue;
  node.value = next.defaultValue;
  node.setSelectionRange(selectionStart, selectionEnd);
}

function morphAttributes(node, next) {
  for (const name of new Set([...node.getAttributeNames(), ...next.getAttributeNames()])) {
    const isOwn = OWN_ATTRIBUTES.includes(name) || (name === "disabled" && node.matches("[data-settle]"));
    const value = next.getAttribute(name);
    if (isOwn || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
}

function morphChildren(parent, next) {
  const wanted = [...next.childNodes];
  const partners = pair([...parent.childNodes], wanted);
  const staying = new Set(partners.values());
  for (const child of [...parent.childNodes].filter((child) => !staying.has(child))) {
    if (holdsTyping(child) || isSelected(child)) markGone(child);
    else child.remove();
  }
  let place = parent.firstChild;
  for (const want of wanted) {
    while (place && !staying.has(place)) place = place.nextSibling;
    const child = partners.get(want) ?? want;
    // Moving a node would take its focus away, so the others move around it.
    const isInUse = child !== want && (child.contains(document.activeElement) || isSelected(child));
    if (child === place || isInUse) place = child.nextSibling;
    else parent.insertBefore(child, place);
    staying.delete(child);
    if (child !== want) morph(child, want);
  }
}

// pair returns a map from each wanted node to the present node that stands for the same thing, if any.
// It matches by landmark, then by text, then by key alone. Nodes that match equally are paired in order.
function pair(present, wanted) {
  const partners = new Map();
  const taken = new Set();
  for (const likeness of [byLandmark, byText, key]) {
    const free = Map.groupBy(present.filter((node) => !taken.has(node)), likeness);
    free.delete(null);
    for (const want of wanted.filter((node) => !partners.has(node))) {
      const partner = free.get(likeness(want))?.shift();
      if (!partner) continue;
      partners.set(want, partner);
      taken.add(partner);
    }
  }
  return partners;
}

// key is equal for two nodes only if one may be morphed into the other. So a link, form
// or button is never turned into one that does something else.
function key(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const parts = ["id", "href", "action", "formaction", "name", "type"].map((name) => node.getAttribute(name));
  if (node.matches("form")) parts.push(node.elements.call?.value);
  if (node.matches("button, [type=checkbox], [type=radio]")) parts.push(node.value);
  return node.nodeName + JSON.stringify(parts);
}

// byLandmark identifies a row or a card by the first link, form or element with an id in it.
function byLandmark(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return null;
  const landmark = node.matches(LANDMARKS) ? node : node.querySelector(LANDMARKS);
  return landmark && key(node) + key(landmark);
}

function byText(node) {
  return node.textContent.trim() ? key(node) + node.textContent : null;
}

function markGone(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return;
  const forms = node.matches("form") ? [node] : node.querySelectorAll("form");
  for (const form of forms) {
    // A form that is being sent has gone because of that, and needs no note.
    if (!form.ariaBusy) form.dataset.gone = "yes";
  }
}

function holdsTyping(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return false;
  const fields = [node, ...node.querySelectorAll(FIELDS)].filter((field) => field.matches("textarea, input"));
  return fields.some((field) => field.form?.dataset.edited && field.value && field.value !== field.defaultValue);
}

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && (node.contains(selection.anchorNode) || node.contains(selection.focusNode));
}
