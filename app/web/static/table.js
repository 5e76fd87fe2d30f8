// Every page works without this. It swaps pages in place, and adds keys, clicks on the drawing and unattended watching.
"use strict";

const WATCHING_PAUSE = 1200;
const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
let waiting = false;
let watching = null;

async function fetchPage(address, options) {
  const response = await fetch(address, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function swap(address, options) {
  if (waiting) return;
  waiting = true;
  find("#busy").hidden = false;
  const unfolded = findAll("details[open]").map((details) => details.id);
  const focused = document.activeElement.id;
  try {
    find("main").replaceWith((await fetchPage(address, options)).querySelector("main"));
    if (!options) history.replaceState(null, "", address);
    for (const details of findAll("details")) details.open = unfolded.includes(details.id);
    const next = find("[autofocus]") ?? document.getElementById(focused) ?? find("#question");
    next?.focus({ preventScroll: true });
    (find(".message") ?? find("#question"))?.scrollIntoView({ block: "nearest" });
    find("#spoken").textContent = findAll("#news, #question").map((part) => part.textContent).join(" ");
    prepare();
  } catch {
    watching = null;
    alert("The server does not answer. Start `certamen serve` again and reload: the duel is kept.");
  } finally {
    waiting = false;
    find("#busy").hidden = true;
  }
}

// A part of the drawing names the options that it stands for, with `@side` where that matters.
function optionFor(spot) {
  const names = spot.dataset.pick.split(" ");
  return findAll("button.option").find(
    ({ value, dataset }) =>
      (names.includes(value) || names.includes(`${value}@${dataset.side}`)) &&
      (spot.dataset.side ?? dataset.side) === dataset.side,
  );
}

async function loadReview(place) {
  place.hidden = false;
  place.textContent = "The coach is going over the duel…";
  const page = await fetchPage(place.dataset.load);
  place.replaceChildren(...(page.querySelector("#review") ?? page.querySelector("main")).childNodes);
}

function prepare() {
  for (const spot of findAll("[data-pick]")) spot.classList.toggle("live", Boolean(optionFor(spot)));
  findAll("[data-load]").forEach(loadReview);
  if (watching !== null) keepWatching(Boolean(find("#auto")));
}

function keepWatching(on, pause = WATCHING_PAUSE) {
  clearTimeout(watching);
  watching = on ? setTimeout(() => find("button[value=watch]")?.click(), pause) : null;
  find("#auto")?.setAttribute("aria-pressed", on);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if ("inPlace" in form.dataset) {
    event.preventDefault();
    swap(form.action, { method: "POST", body: new URLSearchParams(new FormData(form, event.submitter)) });
  } else if (event.submitter?.name !== "download") {
    find("#busy").hidden = false;
  }
});

document.addEventListener(
  "click",
  (event) => {
    // The second half of a double click would land on whatever the first half brought up.
    if (event.detail > 1 && event.target.closest(".options, .live, [value=seat]")) return event.preventDefault();
    const link = event.target.closest("a[data-in-place]");
    const spot = event.target.closest(".live");
    if (link) {
      event.preventDefault();
      swap(link.href);
    } else if (spot) {
      optionFor(spot).click();
    } else if (event.target.id === "auto") {
      keepWatching(watching === null, 0);
    } else if (event.target.closest("[data-slow]")) {
      find("#busy").hidden = false;
    }
  },
  true,
);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  const control = findAll("[data-key]").find(({ dataset }) => dataset.key === event.key);
  if (control && (!event.repeat || control.matches("a"))) {
    event.preventDefault();
    control.click();
  }
});

addEventListener("pageshow", () => (find("#busy").hidden = true));
prepare();
