// In an item's own text: images that load when asked, and links to its notes.

function loadImage(placeholder) {
  const { src, alt } = placeholder.dataset;
  const image = Object.assign(new Image(), { alt, onload: () => placeholder.replaceWith(image), onerror: fail });
  function fail() {
    placeholder.firstChild.textContent = "The image did not load. Try again";
  }
  placeholder.firstChild.textContent = "Loading…";
  image.src = src;
}

/** It adds nothing to the history, so that Back still leaves the article. */
function followNote(link) {
  const target = document.getElementById(link.getAttribute("href").slice(1));
  if (!target) return;
  const note = target.closest(".text :is(li, p, dd, div, aside)") ?? target;
  const leadsDown = link.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING;
  if (leadsDown && !note.matches("a[data-note]") && !note.querySelector("a[data-note]")) {
    const back = Object.assign(document.createElement("a"), { href: `#${link.id}`, textContent: "↩", ariaLabel: "Back to the text" });
    back.dataset.note = "";
    note.append(" ", back);
  }
  if (!target.matches("a[href]")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: target.offsetHeight > innerHeight / 2 ? "start" : "center" });
}

document.addEventListener("click", (event) => {
  const thing = event.target.closest("button.image, a[data-images], a[data-note]");
  if (!thing) return;
  event.preventDefault();
  if (thing.matches("[data-note]")) followNote(thing);
  else if (thing.matches(".image")) loadImage(thing);
  else {
    thing.closest(".slot, #text").querySelectorAll("button.image").forEach(loadImage);
    thing.remove();
  }
});
