// Judging in place. A card shows the result at once and stays where it is; filterd's answer follows.

import { CARD, cards, isInView, moveTo } from "./cursor.js";
import { advance, reorderUnseen } from "./list.js";
import { complain, load, send, show } from "./server.js";

/** The cards of this page's steps, so that undo can go to its card without waiting. */
let steps = [];
const latest = new WeakMap();
const confirmed = new WeakMap();

const buttons = (within) => [...within.querySelectorAll(".judge [aria-pressed]")];
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
const cardOf = (number) => cards().find((card) => card.dataset.item === number);

function press(button, pressed) {
  button.setAttribute("aria-pressed", pressed);
  button.name = pressed ? "take_back" : "verdict";
}

/** Gives a card the state of a copy of its form. */
export function update(card, copy) {
  for (const button of buttons(card)) {
    const same = copy.querySelector(`button[value=${button.value}]`);
    if (same) press(button, isPressed(same));
  }
  card.querySelector(".verdicts")?.replaceChildren(...copy.querySelector(".verdicts").cloneNode(true).childNodes);
}

async function request(card, url, fields, showAtOnce) {
  const turn = {};
  if (!latest.has(card)) confirmed.set(card, card.querySelector(".judge").cloneNode(true));
  latest.set(card, turn);
  showAtOnce?.();
  try {
    const part = await send(url, fields);
    if (!part) return;
    confirmed.set(card, part.querySelector(".judge") ?? confirmed.get(card));
    show(part);
    reorderUnseen();
  } catch (error) {
    steps = steps.filter((each) => each !== card);
    complain(error);
  }
  if (latest.get(card) !== turn) return;
  latest.delete(card);
  update(card, confirmed.get(card));
}

function submit(button) {
  const card = button.closest(CARD);
  const fields = new FormData(button.form, button);
  const pressed = !isPressed(button);
  steps.push(card);
  request(card, button.form.action, fields, () => {
    const opposite = { relevant: "irrelevant", irrelevant: "relevant" }[button.value];
    for (const other of buttons(card)) if (other.value === opposite) press(other, false);
    press(button, pressed);
  });
}

function close(card) {
  const details = card.querySelector("[data-text][open]");
  if (!details) return;
  details.open = false;
  if (!isInView(card)) card.scrollIntoView({ block: "start" });
}

/** By key. Saving is the one key that switches off again, and the one that stays on its card. */
export function judge(button) {
  if (button.value === "save") return submit(button);
  const card = button.closest(CARD);
  if (!isPressed(button)) submit(button);
  close(card);
  return advance(card);
}

export async function undo() {
  const card = steps.pop();
  if (card?.isConnected) {
    moveTo(card);
    const fields = { item: card.dataset.item };
    // Until the answer comes, a key must not take the verdict for one that still stands.
    const release = () => buttons(card).forEach((button) => button.value !== "save" && press(button, false));
    request(card, "/undo", fields, release);
    return;
  }
  await sendAndFollow("/undo", {});
}

/** For a step whose cards only filterd knows. */
async function sendAndFollow(url, fields, { follow = true } = {}) {
  try {
    const part = await send(url, { ...fields, items: cards().map((card) => card.dataset.item).join(" ") });
    if (part.getElementById("go")) return await goTo(part.getElementById("go").getAttribute("href"));
    const changed = [...part.querySelectorAll(".judge")].filter((form) => cardOf(form.dataset.item));
    for (const form of changed) update(cardOf(form.dataset.item), form);
    show(part);
    reorderUnseen();
    if (follow && changed.length === 1) moveTo(cardOf(changed[0].dataset.item));
  } catch (error) {
    complain(error);
  }
}

/** A view that shows the step takes this one's place. Among the questions that loads no page, so no key is lost. */
async function goTo(address) {
  const { pathname, search, href } = new URL(address, location);
  if (pathname !== location.pathname) location.assign(href);
  else if (document.querySelector("[data-in-place]")) {
    show(await load(href));
    history.replaceState(null, "", href);
    return document.querySelector("main [autofocus]")?.focus();
  } else if (search === location.search) location.reload();
  else location.replace(href);
}

/** For a button of a form that is a step. */
export async function takeStep(button) {
  const { form } = button;
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  steps.push(null);
  await sendAndFollow(form.getAttribute("action"), Object.fromEntries(new FormData(form, button)), { follow: false });
  form.ariaBusy = null;
}

function clicked(button) {
  const leaves = button.value !== "save" && !isPressed(button);
  submit(button);
  if (!leaves) return;
  const card = button.closest(CARD);
  close(card);
  const next = card.nextElementSibling;
  if (next?.matches(CARD) && isInView(next)) moveTo(next, { scroll: false });
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.matches(".judge, .step, #undo")) return;
  event.preventDefault();
  if (form.id === "undo") undo();
  else if (form.matches(".judge")) clicked(submitter);
  else takeStep(submitter);
});

// Steps may be taken on the pages that follow, and then filterd alone knows which is the last.
addEventListener("pagehide", () => (steps = []));

document.addEventListener("click", ({ target }) => {
  const card = target.closest(".fold")?.closest(CARD);
  if (!card) return;
  close(card);
  moveTo(card, { scroll: false });
});

// The pressed verdict was for the interest that was chosen before.
document.addEventListener("change", ({ target }) => {
  if (!target.matches(".judge select")) return;
  for (const button of target.form.querySelectorAll("button.yes, button.no")) press(button, false);
});
