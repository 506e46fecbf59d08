// One gesture is one action, on the thing that was in view when it began. Keys are not held back.

const THING = "button, a, summary, #toast > div";
const DOUBLE_MS = 500;
const NEAR_PIXELS = { touch: 30, pen: 15, mouse: 8 };
/** A click may load another page, where the second click of the pair then lands. */
const LAST = "last click";
let press = null;

const thingAt = (event) => event.target.closest?.(THING) ?? null;
const spotOf = (event) => ({ x: event.clientX, y: event.clientY, at: Date.now() - (performance.now() - event.timeStamp) });

function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

addEventListener("pointerdown", (event) => {
  const last = JSON.parse(sessionStorage.getItem(LAST));
  const { x, y, at } = spotOf(event);
  const isNear = last && Math.hypot(x - last.x, y - last.y) <= NEAR_PIXELS[event.pointerType];
  press = { thing: thingAt(event), repeats: isNear && Math.abs(at - last.at) < DOUBLE_MS };
  // This keeps the focus and the cursor where they are too.
  if (press.repeats) drop(event);
}, true);

addEventListener("click", (event) => {
  if (!press || !event.detail) return;
  const { thing, repeats } = press;
  press = null;
  if (repeats || thingAt(event)) sessionStorage.setItem(LAST, JSON.stringify(spotOf(event)));
  if (repeats || (thing && thing !== thingAt(event))) drop(event);
  // A notice takes the taps that it covers, and makes way.
  else if (thing?.matches("#toast > div")) thing.remove();
}, true);

// What follows typing is a new gesture, however soon.
for (const type of ["keydown", "input"]) addEventListener(type, () => sessionStorage.removeItem(LAST), true);
