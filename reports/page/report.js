"use strict";
// The page is whole without this script, which adds search, filters and keys.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const search = document.getElementById("search");
const scenarios = all(".scenario");
const filters = all(".filter");
const pressed = (button) => button.getAttribute("aria-pressed") === "true";

// A folded tile does not spell out each node's name, so those are searched too.
const texts = new WeakMap();
function textOf(element) {
  if (!texts.has(element)) {
    const nodes = new Set(all(".tile", element).map((tile) => tile.dataset.nodes));
    texts.set(element, [element.textContent, ...nodes].join(" ").toLowerCase());
  }
  return texts.get(element);
}

function refresh() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const has = (text) => words.every((word) => text.includes(word));
  const outcomes = filters.filter(pressed).map((button) => button.value);
  for (const scenario of scenarios) {
    const wanted = outcomes.length === 0 || outcomes.includes(scenario.dataset.outcome);
    scenario.hidden = !wanted || (words.length > 0 && !has(textOf(scenario)));
  }
  for (const block of all(".panel > .block, .panel > .more > .block")) {
    const title = block.querySelector(".title")?.textContent.toLowerCase() ?? "";
    const rows = all("tbody tr", block);
    for (const row of rows) row.hidden = !has(title + " " + textOf(row));
    block.hidden = rows.length > 0 ? rows.every((row) => row.hidden) : !has(textOf(block));
  }
  for (const section of all("main > section")) {
    const parts = all(".scenario, .block", section).filter((part) => !part.parentElement.closest(".scenario, .block"));
    section.hidden = parts.length > 0 && parts.every((part) => part.hidden);
  }
  for (const tile of all(".tile")) {
    const found = words.some((word) => ` ${tile.dataset.nodes} `.includes(` ${word} `));
    tile.classList.toggle("found", found);
    if (found) tile.closest(".more")?.setAttribute("open", "");
  }
  const shown = scenarios.filter((scenario) => !scenario.hidden).length;
  document.getElementById("shown").textContent = shown < scenarios.length ? `${shown} of ${scenarios.length} shown` : "";
}

function move(by) {
  const shown = scenarios.filter((scenario) => !scenario.hidden);
  const at = shown.indexOf(document.activeElement.closest(".scenario"));
  shown[Math.min(Math.max(at + by, 0), shown.length - 1)]?.querySelector("summary").focus();
}

function chooseLens(button) {
  for (const other of all("button", button.parentElement)) other.setAttribute("aria-pressed", other === button);
  for (const verdict of all(".verdict", button.closest(".picture"))) verdict.hidden = verdict.dataset.lens !== button.value;
}

function switchTheme() {
  const root = document.documentElement;
  const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = now === "dark" ? "light" : "dark";
}

search.addEventListener("input", refresh);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".lenses button")) chooseLens(target);
  if (target.matches("#theme")) switchTheme();
  if (target.matches(".filter")) {
    target.setAttribute("aria-pressed", !pressed(target));
    refresh();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const clear = () => {
    search.value = "";
    for (const button of filters) button.setAttribute("aria-pressed", false);
    refresh();
    search.blur();
  };
  const keys = event.target === search
    ? { Escape: clear, Enter: () => move(1) }
    : { Escape: clear, "/": () => search.focus(), j: () => move(1), k: () => move(-1) };
  if (Object.hasOwn(keys, event.key)) {
    event.preventDefault();
    keys[event.key]();
  }
});
document.getElementById("tools").hidden = false;
document.querySelector(".scenario:target")?.setAttribute("open", "");
