// Keyboard shortcuts, menus and the button that goes back.

import { all } from "./dom.js";

const closeMenus = () => all(".menu").forEach((menu) => (menu.open = false));

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-back]") && history.length > 1) {
    event.preventDefault();
    history.back();
  }
  if (!event.target.closest(".menu")) closeMenus();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape") {
    closeMenus();
    target.blur();
  } else if (event.ctrlKey || event.metaKey) {
    if (key === "Enter" && target.form) {
      event.preventDefault();
      // Ctrl+Enter presses the form's main button. A field can name another, as a selector in data-presses.
      const selector = target.dataset.presses ?? "button.primary";
      const main = target.form.querySelector(selector) ?? target.form.querySelector("button");
      const button = target.matches("button") ? target : main;
      button?.click();
    }
  } else if (!event.altKey && !target.matches("input, select, textarea")) {
    const link = all("[data-key]").find((link) => link.dataset.key === key);
    if (link) event.preventDefault();
    link?.click();
  }
});
