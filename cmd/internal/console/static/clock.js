// Counts the seconds of what is under way. An element's data-since is when that began, in Unix milliseconds.

import { all } from "./dom.js";

function tick() {
  for (const clock of all("[data-since]")) {
    const seconds = Math.max(0, Math.floor((Date.now() - clock.dataset.since) / 1000));
    const text = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`;
    if (clock.textContent !== text) clock.textContent = text;
  }
}

document.addEventListener("refreshed", tick);
setInterval(tick, 250);
tick();
