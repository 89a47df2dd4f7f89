"use strict";
// The page is whole without this script, which adds search, filters and keys.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const search = document.getElementById("search");
const scenarios = all(".scenario");
const filters = all(".filter");
const pressed = (button) => button.getAttribute("aria-pressed") === "true";

// A folded tile does not spell out each node's name, so those are searched too.
const nodesOf = (tile) => tile.dataset.nodes.toLowerCase().split(" ");
const nodes = new Set(all(".tile").flatMap(nodesOf));
const texts = new WeakMap();
function linesOf(element) {
  if (!texts.has(element)) {
    const lines = all("p, b, summary.title, .headline, dd, td, pre, .missing li, .stop, .tile > span", element).map((e) => e.textContent);
    texts.set(element, [...new Set([...lines, ...all(".tile", element).flatMap(nodesOf).map((name) => "node " + name)])]);
  }
  return texts.get(element);
}

// A node's name matches only whole. Anything else matches the start of a word, and a number only whole.
function pattern(word) {
  const literal = word.replace(/[^\w\s]/g, "\\$&");
  if (nodes.has(word)) return new RegExp(`(?<![a-z0-9-])${literal}(?![a-z0-9-]|\\.[a-z0-9])`, "i");
  return new RegExp((/^\w/.test(word) ? "(?<![a-z0-9])" : "") + literal + (/\d$/.test(word) ? "(?!\\d)" : ""), "i");
}

// showMatch quotes, under a scenario's name, where each word was found.
function showMatch(scenario, patterns) {
  scenario.querySelector(".match").replaceChildren(...patterns.flatMap((p) => {
    const { 0: found, index, input } = linesOf(scenario).find((line) => p.test(line)).match(p);
    const mark = Object.assign(document.createElement("mark"), { textContent: found });
    return [input.slice(Math.max(0, index - 50), index), mark, input.slice(index + found.length, index + found.length + 50) + "\n"];
  }));
}

function refresh() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const patterns = words.map(pattern);
  const has = (element, ...more) => patterns.every((p) => [...more, ...linesOf(element)].some((line) => p.test(line)));
  const statuses = filters.filter(pressed).map((button) => button.value);
  for (const scenario of scenarios) {
    scenario.hidden = (statuses.length > 0 && !statuses.includes(scenario.dataset.status)) || !has(scenario);
    showMatch(scenario, scenario.hidden ? [] : patterns);
  }
  for (const block of all(".panel > .block")) {
    const rows = all(":scope > .scroll tbody tr", block);
    for (const row of rows) row.hidden = !has(row, block.querySelector(":scope > .title")?.textContent ?? "");
    block.hidden = !has(block);
    if (rows.every((row) => row.hidden)) for (const row of rows) row.hidden = false;
  }
  for (const section of all("main > section")) {
    const parts = all(".scenario, .panel > .block", section);
    section.hidden = parts.length > 0 && parts.every((part) => part.hidden);
  }
  for (const tile of all(".tile")) {
    const found = nodesOf(tile).some((name) => words.includes(name));
    tile.classList.toggle("found", found);
    if (found) tile.closest(".more")?.setAttribute("open", "");
  }
  const shown = scenarios.filter((scenario) => !scenario.hidden).length;
  const counted = shown < scenarios.length ? `${shown} of ${scenarios.length} shown` : "";
  document.getElementById("shown").textContent = words.length > 0 && all("main > section").every((s) => s.hidden) ? "Nothing matches" : counted;
}

function move(by) {
  const shown = scenarios.filter((scenario) => !scenario.hidden);
  const at = shown.indexOf(document.activeElement.closest(".scenario"));
  shown[Math.min(Math.max(at + by, 0), shown.length - 1)]?.querySelector("summary").focus();
}

function chooseLens(button) {
  for (const other of all("button", button.parentElement)) other.setAttribute("aria-pressed", other === button);
  for (const verdict of all(".verdict", button.closest(".picture"))) verdict.hidden = !verdict.dataset.lenses.includes(` ${button.value} `);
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
