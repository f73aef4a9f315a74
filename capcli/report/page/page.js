// The page as a whole: its list, its controls, and the place that the reader has reached.
const PAGE_SIZE = 50;
const CONTROLS = ["search", "source", "filter", "sort"];
const SCROLL_PAUSE_MILLISECONDS = 200;
/** It changes only with the controls, so that a figure does not vanish when it is approved. */
let found = [];
let cards = [];
let page = 0;
let hasWorkedHere = false;

const isLarge = () => document.body.classList.contains("large");
const search = () => parseSearch(byId("search").value);
const cardOf = (target) => cards.find(({ article }) => article.contains(target));

function list() {
  found = chosen(search(), byId("source").value, byId("filter").value, byId("sort").value);
}

function showPage(wanted) {
  const last = Math.max(Math.ceil(found.length / PAGE_SIZE) - 1, 0);
  page = Math.min(wanted, last);
  cards = found.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map((record) => card(record, search().words, changed));
  for (const { part } of cards) part.enlarge.ariaPressed = isLarge();
  update();
  byId("figures").replaceChildren(...cards.map(({ article }) => article));
  byId("nothing").hidden = found.length > 0;
  byId("pages").hidden = !last;
  byId("page").textContent = `Page ${page + 1} of ${last + 1}`;
  byId("previous").disabled = !page;
  byId("next").disabled = page === last;
  say(`${found.length} of ${records.length} figures` + (last ? `, page ${page + 1} of ${last + 1}` : ""));
  scrollTo(0, 0);
}

function goTo(place) {
  if (!cards.length || Math.floor(place / PAGE_SIZE) !== page) showPage(Math.floor(place / PAGE_SIZE));
  const reached = cards[place % PAGE_SIZE];
  reached?.article.scrollIntoView();
  return reached;
}

function changed() {
  hasWorkedHere = true;
  update();
}

function update() {
  const withAltTexts = hasAltTexts();
  for (const each of cards) each.update(withAltTexts);
  const approved = records.filter(isApproved).length;
  Object.assign(byId("progress"), { max: records.length || 1, value: approved });
  byId("approved").textContent = `${approved} of ${records.length} approved`;
  for (const option of byId("source").options) if (option.value) showWhatIsLeft(option);
  byId("unsaved").hidden = !items.has("unsaved");
  byId("unstored").hidden = ![...unstored].some((name) => name.startsWith(FIGURE));
  showList("strays", "edit", strays().map(strayItem));
}

/** The name comes first, since a long path is cut off at its end. */
function showWhatIsLeft(option) {
  const [, folder, name] = option.value.match(/^(.*[\\/])?(.*)$/s);
  const left = bySource.get(option.value).filter((record) => !isApproved(record)).length;
  const text = `${name}: ${left ? `${left} left` : "all approved"}${folder ? ` (in ${folder})` : ""}`;
  if (option.textContent !== text) option.textContent = text;
}

function strayItem(figure) {
  const { work, previous } = itemOf(figure);
  const texts = Object.entries(textsOf(work ?? previous)).filter(([, text]) => text);
  const item = element("li", `${figure.source ?? figure.id}, ${title(figure)} `);
  const onclick = () => {
    (work ? undo : redo)(figure);
    changed();
    byId("strays").firstElementChild.focus();
  };
  item.append(element("button", work ? "Discard" : "Bring back", { type: "button", onclick }));
  if (work) item.append(...texts.map(([field, text]) => element("p", `${FIELDS[field]}: ${text}`)));
  return item;
}

function showList(id, noun, entries) {
  byId(id).hidden = !entries.length;
  byId(id).querySelector("b").textContent = counted(entries.length, noun);
  byId(id)
    .querySelector("ul")
    .replaceChildren(...entries);
}

function rememberPlace(at = cards.find(({ article }) => article.getBoundingClientRect().bottom > innerHeight / 2)) {
  const controls = Object.fromEntries(CONTROLS.map((id) => [id, byId(id).value]));
  const figure = at && (scrollY || page) ? picked(at.record, KNOWN_BY) : null;
  writeItem("place", { ...controls, figure, isLarge: isLarge() });
}

/** If the figure has left the list, as an approved one may have, the next takes its place. */
function returnToPlace() {
  const place = readItem("place") ?? {};
  if (!bySource.has(place.source)) place.source = "";
  for (const id of CONTROLS) byId(id).value = place[id] ?? byId(id).value;
  document.body.classList.toggle("large", Boolean(place.isLarge));
  list();
  const figure = place.figure && pairOff([place.figure]).get(place.figure);
  const isIt = (record) => record.id === figure?.id && (record.source === place.figure.source || record === figure);
  const later = new Set(figure ? records.slice(records.findIndex(isIt)) : []);
  const at = found.some(isIt) ? found.findIndex(isIt) : found.findIndex((record) => later.has(record));
  if (at < 0) showPage(0);
  else goTo(at);
}

function enlarge(at, isWanted) {
  document.body.classList.toggle("large", isWanted);
  for (const { part } of cards) part.enlarge.ariaPressed = isWanted;
  at.article.scrollIntoView();
  rememberPlace(at);
}

function approveAndGoOn(at, field) {
  approve(at.record, true);
  changed();
  const from = page * PAGE_SIZE + cards.indexOf(at);
  const next = found.findIndex((record, place) => place > from && !isApproved(record));
  if (next >= 0) goTo(next).part[field].focus({ preventScroll: true });
  say(`Approved ${title(at.record)}.` + (next < 0 ? " None is left after it in this list." : ""));
}

async function openFile(file) {
  try {
    const outcome = openEdits(await file.text());
    changed();
    say(`Opened ${file.name}. ${outcome}`);
  } catch (error) {
    say(`${file.name} was not opened: ${error.message}.`);
  }
}

function listenToFigures() {
  byId("figures").onkeydown = (event) => {
    const at = cardOf(event.target);
    if (event.key === "Escape" && isLarge()) enlarge(at, false);
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    approveAndGoOn(at, event.target.dataset.part === "caption" ? "caption" : "alt_text");
  };
  byId("figures").onclick = ({ target }) => {
    if (["enlarge", "image"].includes(target.dataset.part)) enlarge(cardOf(target), !isLarge());
  };
  byId("figures").oninput = ({ target }) => {
    if (target.dataset.part === "zoom") cardOf(target).article.style.setProperty("--zoom", target.value);
  };
  byId("figures").addEventListener("focusin", ({ target }) => rememberPlace(cardOf(target)));
}

function listenToControls() {
  for (const id of CONTROLS) {
    byId(id).oninput = () => {
      list();
      showPage(0);
      rememberPlace();
    };
  }
  for (const [id, step] of [
    ["previous", -1],
    ["next", 1],
  ]) {
    byId(id).onclick = () => {
      showPage(page + step);
      rememberPlace();
      byId("main").focus({ preventScroll: true });
    };
  }
  byId("save").onclick = () => {
    say(save());
    update();
  };
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = async ({ target }) => {
    await openFile(target.files[0]);
    target.value = "";
  };
}

function listenToWindow() {
  let pause;
  addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(rememberPlace, SCROLL_PAUSE_MILLISECONDS);
  });
  addEventListener("storage", ({ key }) => {
    if (!key?.startsWith(PREFIX) || key === `${PREFIX}place`) return;
    readItem(key.slice(PREFIX.length));
    update();
  });
  addEventListener("beforeunload", (event) => hasWorkedHere && readItem("unsaved") && event.preventDefault());
  const header = document.querySelector("header");
  const measure = () => document.documentElement.style.setProperty("--header-height", `${header.offsetHeight}px`);
  new ResizeObserver(measure).observe(header);
  measure();
}

history.scrollRestoration = "manual";
readAllItems();
takeEditsOfFirstRelease();
followFigures();
if (hasCopies) dropWhatIsInTheCopies();
showList("failed", "file", listed(run.failed.map(({ source, error }) => `${source}: ${error}`)));
showList("unused", "reviewed text", listed(run.unused));
for (const value of bySource.keys()) byId("source").append(element("option", "", { value }));
byId("source").parentElement.hidden = bySource.size < 2;
byId("levels").append(...listed(LEVELS));
byId("models").textContent = [...new Set(records.map((record) => record.model))].filter(Boolean).join(", ") || "none";
listenToFigures();
listenToControls();
listenToWindow();
returnToPlace();
