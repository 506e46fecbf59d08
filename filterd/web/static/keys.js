// The keys. Most press whatever declares them in aria-keyshortcuts, on the page or in the card in view.

import { CARD, cardInView, cards, cursor, isInView, moveTo, neighbour } from "./cursor.js";
import { judge, takeStep, undo } from "./judging.js";
import { advance } from "./list.js";
import { restored } from "./place.js";
import { allSent, complain } from "./server.js";

const help = document.getElementById("keys");
const finder = document.getElementById("find");
const TYPING = "textarea, input:not([type=radio], [type=checkbox], [type=file])";
/** A key that has to wait for filterd holds back those after it, so that none is lost or lands on the wrong card. */
let turn = restored;

const declaring = (key) => `[aria-keyshortcuts~="${key}"]:not([hidden])`;

function move(step) {
  const wasInView = cursor() && isInView(cursor());
  const card = cardInView();
  if (!card) return cards().length && moveTo(cursor() ?? cards()[0]);
  if (!wasInView) return moveTo(card);
  return step > 0 ? advance(card) : moveTo(neighbour(card, -1) ?? card);
}

function read(card) {
  const details = card?.querySelector("details[data-text]");
  if (!details) return;
  details.open = !details.open;
  moveTo(card, { scroll: !details.open });
  if (details.open && card.getBoundingClientRect().top > innerHeight / 2) card.scrollIntoView({ block: "start" });
}

function nextInterest(select) {
  select.selectedIndex = (select.selectedIndex + 1) % select.length;
  select.dispatchEvent(new Event("change", { bubbles: true }));
}

async function press(key) {
  const onPage = [...document.querySelectorAll(declaring(key))].findLast((each) => !each.closest(CARD));
  const target = onPage ?? cardInView()?.querySelector(declaring(key));
  if (!target) return;
  if (target.matches("select")) return nextInterest(target);
  if (target.matches(".judge button")) return judge(target);
  if (target.matches(".step button")) return takeStep(target);
  if (target.matches("a:not([target])")) await allSent();
  target.click();
}

/** It waits for nothing, not even for another page: the letters that follow would act as keys. */
function search() {
  const box = document.querySelector(declaring("/"));
  if (!box) finder.showModal();
  (box ?? finder.querySelector("input")).select();
}

const ACTIONS = {
  j: () => move(1),
  k: () => move(-1),
  o: () => read(cardInView()),
  u: undo,
  "?": () => help.showModal(),
};

/** On a layout without Latin letters, a key counts by its place. */
function latin({ key, code }) {
  if (!/^[^ -~]+$/.test(key)) return key;
  return code.match(/^Key(.)$/)?.[1] ?? { Period: ".", Slash: "/" }[code] ?? key;
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const typed = latin(event);
  if (!help || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches(TYPING)) return event.key === "Escape" && target.type === "search" && leave(event);
  if (help.open) return event.key === "?" && help.close();
  if (finder.open) return;
  if (typed === "/") {
    event.preventDefault();
    return search();
  }
  const key = event.key === "Enter" && target.matches(CARD) ? "o" : typed.toLowerCase();
  if (!(key in ACTIONS) && !(/^[a-z.]$/.test(key) && document.querySelector(declaring(key)))) return;
  event.preventDefault();
  if (event.repeat && key !== "j" && key !== "k") return;
  turn = turn.then(ACTIONS[key] ?? (() => press(key))).catch(complain);
});

/** Escape would also empty a search box. */
function leave(event) {
  event.preventDefault();
  event.target.blur();
}

document.getElementById("show-keys")?.addEventListener("click", () => help.showModal());
addEventListener("pagehide", () => finder?.close());
// A player's own buttons keep every key to themselves. The player as a whole passes on those that it does not use.
for (const type of ["play", "pause", "seeked", "volumechange", "ratechange"]) {
  document.addEventListener(type, ({ target }) => {
    if (target !== document.activeElement) return;
    target.blur();
    target.focus({ preventScroll: true });
  }, true);
}
// The browser would do so only once it has drawn the page, and keys can come sooner.
document.querySelector("input[autofocus]")?.focus();
