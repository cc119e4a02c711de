// Pages are rendered by the server. This keeps them current, checks an editor
// as one types, and adds keyboard shortcuts. It builds no HTML of its own.

const PULSE_MS = 500;
const TYPING_MS = 200;
const SETTLE_MS = 600;

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const background = { headers: { "X-Background": "1" } };

// What the server last sent for each [data-live] region, by id.
const served = new Map(all("[data-live]").map((region) => [region.id, region.innerHTML]));
let swappedAt = 0;

async function refresh() {
  const response = await fetch(location.href, background);
  const fresh = parse(await response.text());
  if (response.ok) document.title = fresh.title;
  for (const region of all("[data-live]")) {
    const next = fresh.getElementById(region.id);
    if (next && next.innerHTML !== served.get(region.id) && !region.dataset.edited) swap(region, next);
  }
}

// swap replaces a region's content, and keeps what was open and what had the focus.
function swap(region, next) {
  const controls = () => all("a, button, input, select, summary, textarea", region);
  const forms = () => all("form", region).map((form) => form.getAttribute("action")).join();
  const open = all("details[open][id]", region).map((details) => details.id);
  const [focused, formsBefore] = [controls().indexOf(document.activeElement), forms()];
  served.set(region.id, next.innerHTML);
  region.replaceChildren(...next.childNodes);
  open.forEach((id) => document.getElementById(id)?.setAttribute("open", ""));
  if (forms() === formsBefore) controls()[focused]?.focus({ preventScroll: true });
  else swappedAt = Date.now();
  drawGutter();
}

async function pulse(last) {
  let stamp = last;
  try {
    const response = await fetch("/pulse");
    if (!response.ok) throw new Error(response.statusText);
    stamp = await response.text();
    // A page that shows a refused form has no address to fetch again.
    if (stamp !== last && !location.pathname.endsWith("/save")) await refresh();
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  }
  setTimeout(pulse, document.hidden ? 10 * PULSE_MS : PULSE_MS, stamp);
}

// drawGutter numbers the editor's lines, and marks those with a diagnostic.
function drawGutter() {
  const text = document.querySelector(".code textarea");
  if (!text) return;
  const lines = text.value.split("\n").map((_, i) => {
    const number = document.createElement("span");
    number.textContent = i + 1;
    number.className = document.querySelector(`#verdict [data-line="${i + 1}"]`)?.className ?? "";
    return number;
  });
  text.rows = Math.max(14, lines.length + 1);
  text.previousElementSibling.replaceChildren(...lines);
}

let typing, checking;
async function check(form) {
  checking?.abort();
  checking = new AbortController();
  try {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.dataset.check, { ...background, method: "POST", body, signal: checking.signal });
    document.getElementById("verdict").replaceChildren(...parse(await response.text()).body.childNodes);
    drawGutter();
  } catch {
    // A later check took over, or the pulse is about to say that agt has stopped.
  }
}

document.addEventListener("input", ({ target }) => {
  target.closest("[data-live]")?.setAttribute("data-edited", "yes");
  if (!target.form?.dataset.check) return;
  drawGutter();
  clearTimeout(typing);
  typing = setTimeout(check, TYPING_MS, target.form);
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  // A click meant for one approval must not land on another that has just taken its place.
  const unseen = event.submitter?.value === "approve" && Date.now() - swappedAt < SETTLE_MS;
  if (unseen || event.target.ariaBusy || (question && !confirm(question))) event.preventDefault();
  else event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-back]") && history.length > 1) {
    event.preventDefault();
    history.back();
  }
  if (!event.target.closest(".menu")) all(".menu").forEach((menu) => (menu.open = false));
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape") {
    all(".menu").forEach((menu) => (menu.open = false));
    target.blur();
  } else if (event.ctrlKey || event.metaKey) {
    if (key === "Enter") target.form?.requestSubmit(target.form.querySelector("button.primary"));
  } else if (!event.altKey && !target.matches("input, select, textarea")) {
    const link = all("[data-key]").find((link) => link.dataset.key === key);
    if (link) event.preventDefault();
    link?.click();
  }
});

drawGutter();
pulse();
