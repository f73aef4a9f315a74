// A person's work on each figure. An item is { figure, work, previous }, where `figure` is what it is known by.
// In a work, `typed` are the person's own texts, and `kept` those that were approved or came from a file:
// they stay when the run is made again with other drafts. `previous` is the work that was undone or replaced.
const FIGURE = "figure/";
const KNOWN_BY = [
  "id",
  "source",
  "page",
  "label",
  "label_word",
  "latex_label",
  "bbox",
  "original_caption",
  "fingerprint",
];

const itemName = (figure) => FIGURE + keyOf(figure);
const itemOf = (figure) => items.get(itemName(figure)) ?? {};
const textsOf = (work) => ({ ...work?.kept, ...work?.typed });
const current = (figure) => ({ ...figure, ...textsOf(itemOf(figure).work) });
const isApproved = (figure) => Boolean(itemOf(figure).work?.approved ?? figure.approved);
const differs = (figure, field) => oneLine(current(figure)[field]) !== oneLine(figure[field]);
const isEdited = (figure) => Object.keys(FIELDS).some((field) => differs(figure, field));
const isTyped = (figure, field) => differs(figure, field) && field in itemOf(figure).work.typed;

/** The figures that have an item, but are no longer in the run. */
const strays = () =>
  [...items]
    .filter(([name, item]) => name.startsWith(FIGURE) && !figures.has(keyOf(item.figure)))
    .map(([, item]) => item.figure);

/** If no figure has alt text, and none was emptied, the captions stand in. */
const hasAltTexts = () => [...records, ...strays()].some((figure) => typeof current(figure).alt_text === "string");

function change(figure, changed) {
  const item = readItem(itemName(figure)) ?? {};
  const { work, previous } = { ...item, ...changed(item) };
  const isWork = work && (Object.keys(textsOf(work)).length || Boolean(work.approved) !== Boolean(figure.approved));
  const known = picked(figures.has(keyOf(figure)) ? { label_word: null, ...figure } : figure, KNOWN_BY);
  writeItem(itemName(figure), isWork || previous ? { figure: known, work: isWork ? work : null, previous } : null);
  writeItem("unsaved", true);
}

const newWork = (figure) => ({ typed: {}, kept: {}, drafts: figure.drafts, model: figure.model });

/** Changing a text withdraws its approval. */
function type(figure, field, text) {
  change(figure, ({ work }) => {
    const { typed, ...rest } = withoutApproval(figure, work ?? newWork(figure));
    typed[field] = text;
    if (text === oneLine({ ...figure, ...rest.kept }[field])) delete typed[field];
    return { work: { ...rest, typed } };
  });
}

function withoutApproval(figure, work) {
  const kept = Object.entries(work.kept).filter(([field, text]) => text !== figure[field]);
  return { ...work, kept: Object.fromEntries(kept), approved: false, captionStandsIn: false };
}

function approve(figure, approved) {
  change(figure, ({ work }) => {
    work ??= newWork(figure);
    if (!approved) return { work: withoutApproval(figure, work) };
    const seen = Object.keys(FIELDS).map((field) => [field, figure[field] ?? null]);
    const kept = { ...Object.fromEntries(seen), ...work.kept };
    return { work: { ...work, kept, approved, drafts: allDrafts(figure, work), captionStandsIn: !hasAltTexts() } };
  });
}

/** Null stays null: then nobody knows who wrote the texts. */
function allDrafts(figure, work) {
  const both = [figure.drafts, work?.drafts].filter((each) => each !== undefined);
  return both.includes(null) ? null : [...new Set(both.join(" ").split(" "))].join(" ");
}

const undo = (figure) => change(figure, ({ work }) => ({ work: null, previous: work }));
const redo = (figure) => change(figure, ({ work, previous }) => ({ work: previous, previous: work }));

/** An approval is of a text beside its picture. */
const besideItsPicture = (work, row, figure) =>
  work && pictureDistance(row, figure) > run.limits.alike ? { ...work, approved: false } : work;

/** After a paper was compiled or read again, its edits go to its figures under their new ids. */
function followFigures() {
  const known = [...items].filter(([name]) => name.startsWith(FIGURE)).map(([, item]) => item.figure);
  const first = new Map(run.first_figures.map((figure) => [keyOf(figure), figure]));
  for (const row of known) row.fingerprint ??= first.get(keyOf(row))?.fingerprint;
  for (const [row, figure] of pairOff(known)) {
    if (keyOf(row) === keyOf(figure)) continue;
    const { work, previous } = itemOf(row);
    change(figure, () => ({ work: besideItsPicture(work, row, figure), previous }));
    if (!unstored.has(itemName(figure))) writeItem(itemName(row), null);
  }
}

/** Once `annotate` has written a work into the copy, the page shows the copy again. */
function dropWhatIsInTheCopies() {
  for (const figure of records) {
    const isInCopy = itemOf(figure).work && !isEdited(figure) && isApproved(figure) === Boolean(figure.approved);
    if (isInCopy) writeItem(itemName(figure), null);
  }
}

/** The first release kept all edits in one item, by id. That is left as it is. */
function takeEditsOfFirstRelease() {
  const edits = stored(`capcli-edits-${run.first_name}`);
  if (!edits || readItem("first release")) return;
  for (const figure of run.first_figures.filter(({ id }) => id in edits)) {
    const now = figures.get(keyOf(figure));
    const work = { ...newWork(figure), typed: edits[figure.id] };
    change(now ?? figure, (item) => (item.work ? { previous: work } : { work }));
  }
  writeItem("first release", true);
}
