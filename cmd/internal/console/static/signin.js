// The page that asks for the token continues by itself once another tab has signed the browser in.

const RETRY_MS = 500;

async function tryAgain() {
  const response = await fetch("/pulse").catch(() => null);
  if (!response?.ok) {
    setTimeout(tryAgain, RETRY_MS);
  } else if (document.querySelector("[data-refused]")) {
    // This page answers a form. Reloading would send that again, so go back to the form instead.
    history.back();
  } else {
    location.reload();
  }
}

tryAgain();
