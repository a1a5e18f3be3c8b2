// Keyboard shortcuts, and small conveniences for forms. An element names its keys in data-key.
const isTyping = (element) =>
  element.matches("textarea, select, input:not([type=checkbox]):not([type=file])");

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return document.activeElement.blur();
  // A held key would otherwise give the same verdict to case after case.
  if (isTyping(event.target) || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const key = event.key.toLowerCase();
  const target = [...document.querySelectorAll("[data-key]")].find((each) =>
    each.dataset.key.split(" ").includes(key),
  );
  if (target) {
    event.preventDefault();
    return isTyping(target) ? target.focus() : target.click();
  }
  const rows = [...document.querySelectorAll("a.row")];
  const step = { j: 1, arrowdown: 1, k: -1, arrowup: -1 }[key];
  if (rows.length && step) {
    event.preventDefault();
    rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("a")) target.closest("tr")?.querySelector("a.row")?.click();
});
