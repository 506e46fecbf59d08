// Every view works without this script. It adds reading in place, judging without a reload, keys and previews.

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const articles = () => [...document.querySelectorAll("main > article")];
const current = () => articles().find((article) => article.contains(document.activeElement));

async function load(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("filterd does not answer. Is it still running?");
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(page.getElementById("reason")?.textContent ?? response.statusText);
  return page;
}

function complain(error) {
  const line = document.createElement("div");
  line.textContent = error.message;
  document.getElementById("toast").replaceChildren(line);
}

document.addEventListener("toggle", ({ target }) => {
  if (!target.open || !target.dataset.text || target.querySelector(".text")) return;
  load(target.dataset.text)
    .then((page) => target.querySelector(".slot").replaceChildren(...page.body.childNodes))
    .catch(complain);
}, true);

function showShift(article, before) {
  const shift = article.dataset.percent - before.dataset.percent;
  if (!shift) return;
  const note = document.createElement("span");
  note.className = `shift ${shift > 0 ? "yes" : "no"}`;
  note.textContent = `${shift > 0 ? "▲" : "▼"} ${Math.abs(shift)}`;
  article.querySelector(".score").after(note);
}

function replaceContent(page, judged) {
  const place = articles().indexOf(judged);
  const earlier = new Map(articles().map((each) => [each.dataset.key, [each, each.offsetTop]]));
  document.querySelector("main").replaceChildren(...page.querySelector("main").childNodes);
  document.getElementById("toast").replaceChildren(...page.getElementById("toast").childNodes);
  for (const article of articles()) {
    const [before, top] = earlier.get(article.dataset.key) ?? [];
    if (!before) continue;
    const opened = before.querySelector("[data-text][open]");
    if (opened) article.querySelector("[data-text]").replaceWith(opened);
    const choice = before.querySelector("select");
    if (choice && article.querySelector("select")) article.querySelector("select").value = choice.value;
    showShift(article, before);
    const transform = [`translateY(${top - article.offsetTop}px)`, "none"];
    if (!calm.matches) article.animate({ transform }, { duration: 450, easing: "ease-in-out" });
  }
  const returned = judged ? null : articles().find((each) => !earlier.has(each.dataset.key));
  const next = returned ?? articles()[Math.min(Math.max(place, 0), articles().length - 1)];
  (next ?? document.querySelector("main")).focus({ preventScroll: true });
  if (next && (next.offsetTop < scrollY || next.offsetTop > scrollY + innerHeight - 100)) {
    scrollTo({ top: next.offsetTop - 80 });
  }
}

let judging = false;
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm)) event.preventDefault();
  if (!form.matches(".judge")) return;
  event.preventDefault();
  // A second tap must not land on an item that is about to move.
  if (judging) return;
  judging = true;
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    replaceContent(await load(form.action, { method: "POST", body }), form.closest("article"));
  } catch (error) {
    complain(error);
  } finally {
    judging = false;
  }
});

function move(by) {
  const all = articles();
  const next = all[current() ? all.indexOf(current()) + by : 0];
  next?.focus();
  next?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  const article = current() ?? (articles().length === 1 ? articles()[0] : null);
  if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
  else if (event.repeat) return;
  else if (event.key === "u") document.getElementById("undo")?.requestSubmit();
  else if (!/^[oyndw]$/.test(event.key)) return;
  else if (!article) move(0);
  else article.querySelector(event.key === "o" ? "summary" : `[aria-keyshortcuts=${event.key}]`)?.click();
  event.preventDefault();
});

const draft = document.querySelector("[data-preview]");
if (draft) {
  const preview = document.getElementById("preview");
  let timer;
  let latest = 0;
  const refresh = async () => {
    const turn = ++latest;
    preview.ariaBusy = "true";
    const body = new URLSearchParams(new FormData(draft));
    const page = await load(draft.dataset.preview, { method: "POST", body }).catch(complain);
    if (turn !== latest) return;
    preview.ariaBusy = "false";
    if (page) preview.replaceChildren(...page.body.childNodes);
  };
  draft.addEventListener("input", ({ target }) => {
    if (target.name === "name") return;
    clearTimeout(timer);
    timer = setTimeout(refresh, 300);
  });
  refresh();
}
