// Small helpers for the other scripts.

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// fetchPage fetches and parses a page in the background. The header tells the server
// that the person will not see this page, so it keeps its notices for the next one.
export async function fetchPage(address, options = {}) {
  const response = await fetch(address, { ...options, headers: { "X-Background": "1" } });
  if (response.status === 401) throw new Error("signed out");
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
