// The editor of a resource: numbers its lines, and asks the server what a save would do.

import { fetchPage } from "./dom.js";
import { morph } from "./morph.js";
import { settleAfter } from "./settle.js";

const TYPING_MS = 200;

const editor = () => document.getElementById("editor");

// drawGutter numbers the lines, and marks those with a diagnostic.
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

let checking;
async function check() {
  checking?.abort();
  checking = new AbortController();
  try {
    const body = new URLSearchParams(new FormData(editor()));
    const answer = await fetchPage("/resources/check", { method: "POST", body, signal: checking.signal });
    settleAfter(() => {
      for (const id of ["verdict", "newer"]) morph(document.getElementById(id), answer.getElementById(id));
    });
    drawGutter();
  } catch {
    // Either a newer check aborted this one, or agt has stopped, which live.js reports.
  }
}

let typing;
document.addEventListener("input", ({ target }) => {
  if (target.form?.id !== "editor") return;
  document.getElementById("refusal")?.remove();
  drawGutter();
  clearTimeout(typing);
  typing = setTimeout(check, TYPING_MS);
});

// The refresh leaves an edited form alone, but what a save would do may have changed.
for (const event of ["refreshed", "restored"]) {
  document.addEventListener(event, () => {
    drawGutter();
    if (editor()?.dataset.edited && !editor().inert) check();
  });
}

drawGutter();
