// Keeps a page current. Whenever the server's stamp changes, the page is fetched
// again, and each [data-live] region, found by its id, is brought up to date in place.
// The document then gets a "refreshed" event.
//
// An element's data-refresh names the address to fetch, if that is not the page's own.

import { all, fetchPage } from "./dom.js";
import { morph } from "./morph.js";
import { settleAfter } from "./settle.js";

const PULSE_MS = 500;
const STOPPED = "agt has stopped. Start agt console again.";
const RESTARTED = "agt was restarted. Open the address that it printed, and this tab will go on.";

const main = document.querySelector("main");
const outermost = (root) => all("[data-live]:not([data-live] *)", root);
const ids = (root) => outermost(root).map((region) => region.id);

async function refresh() {
  const fresh = await fetchPage(document.querySelector("[data-refresh]")?.dataset.refresh ?? location.href);
  const freshMain = fresh.querySelector("main");
  if (!freshMain) return;
  // If the page has turned into an error page, or back, the two share no region. All of <main> is then replaced.
  const shown = ids(main);
  const isOtherPage = shown.length > 0 && !ids(freshMain).some((id) => shown.includes(id));
  if (shown.length > 0) document.title = fresh.title;
  settleAfter(() => {
    for (const region of outermost(document)) {
      const next = fresh.getElementById(region.id);
      if (next) morph(region, next);
    }
    if (isOtherPage) morph(main, freshMain);
  });
  document.dispatchEvent(new Event("refreshed"));
}

function showTrouble(text) {
  const badge = document.getElementById("offline");
  badge.hidden = !text;
  if (badge.textContent !== text) badge.textContent = text;
}

// pulse polls the server's stamp, and refreshes the page when it differs from the last one.
async function pulse(last) {
  let stamp = last;
  try {
    const response = await fetch("/pulse");
    if (response.ok) {
      const current = await response.text();
      if (current !== last) await refresh();
      stamp = current;
    }
    showTrouble(response.status === 401 ? RESTARTED : "");
  } catch {
    showTrouble(STOPPED);
  }
  setTimeout(pulse, document.hidden ? 10 * PULSE_MS : PULSE_MS, stamp);
}

// Start the wait after which the first page's [data-settle] buttons are enabled.
settleAfter(() => {});
pulse();
