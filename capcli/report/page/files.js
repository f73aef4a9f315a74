// Save the work as edits.jsonl, and open such a file again.
const VERSION = 1;

function savedRow(figure, withAltTexts) {
  const { work } = itemOf(figure);
  const { caption = null, alt_text = null, long_description = null } = current(figure);
  const isInRun = figures.has(keyOf(figure));
  return {
    version: VERSION,
    ...picked(figure, ["id", "source", "page", "label"]),
    caption,
    // A caption that was approved to stand in does so still, now that other figures have alt text.
    alt_text: alt_text ?? (withAltTexts && work?.captionStandsIn ? caption : null),
    model: work?.model ?? figure.model ?? null,
    edited: isEdited(figure),
    long_description,
    approved: isApproved(figure),
    drafts: allDrafts(figure, work) || null,
    ...picked(isInRun ? { label_word: null, ...figure } : figure, [...KNOWN_BY, "mentions"]),
    // The picture says more than the text inside it.
    ...(figure.fingerprint ? {} : picked(figure, ["ocr"])),
  };
}

function save() {
  readAllItems();
  const withAltTexts = hasAltTexts();
  const rows = [...records, ...strays().filter((figure) => itemOf(figure).work)].map((each) =>
    savedRow(each, withAltTexts),
  );
  const href = URL.createObjectURL(
    new Blob(
      rows.map((row) => `${JSON.stringify(row)}\n`),
      { type: "application/jsonl" },
    ),
  );
  element("a", "", { href, download: "edits.jsonl" }).click();
  writeItem("unsaved", null);
  const count = (name) => rows.filter((row) => row[name]).length;
  return `Saved edits.jsonl with ${counted(rows.length, "figure")}: ${count("edited")} edited, ${count("approved")} approved.`;
}

function parsedRow(line, number) {
  let row;
  try {
    row = JSON.parse(line);
  } catch {
    // Refused below.
  }
  const hasTexts = Object.keys(FIELDS).every((field) => typeof (row?.[field] ?? "") === "string");
  const hasBox = !row?.bbox || Array.isArray(row.bbox);
  if (typeof row?.id !== "string" || !hasTexts || !hasBox)
    throw new Error(`line ${number} is not a line of an edits.jsonl`);
  if (row.version > VERSION) throw new Error(`version ${row.version} needs a later capcli`);
  // The first release saved no boxes, but its own run still knows them.
  const first = "bbox" in row ? null : run.first_figures.find(({ id, label }) => id === row.id && label === row.label);
  return { page: Number(row.id.match(/-p(\d+)-/)?.[1]), ...first, ...row };
}

function workIn(row, figure) {
  const given = Object.keys(FIELDS).filter((field) => field in row);
  const isNew = (field) => oneLine(row[field]) !== oneLine(figure[field]) && (row[field] !== null || row.approved);
  const changed = picked(row, given.filter(isNew));
  const [typed, kept] = row.edited === false ? [{}, changed] : [changed, {}];
  const approved = row.approved === true;
  const captionStandsIn = approved && row.captionStandsIn;
  const seen = approved ? picked(row, given) : kept;
  return { typed, kept: seen, approved, captionStandsIn, drafts: row.drafts ?? null, model: row.model };
}

/** The file's edits and approvals take the place of those here, which can be brought back. Other rows erase nothing. */
function openEdits(text) {
  const lines = text.split(/\r\n?|\n/).flatMap((line, place) => (line.trim() ? [parsedRow(line, place + 1)] : []));
  const captionStandsIn = lines.every((row) => typeof row.alt_text !== "string");
  const rows = [...new Map(lines.map((row) => [`${keyOf(row)} ${row.label}`, { ...row, captionStandsIn }])).values()];
  const pairs = pairOff(rows);
  const counts = { taken: 0, replaced: 0, unplaced: 0, foreign: 0 };
  for (const row of rows) {
    const isReviewed = row.edited !== false || row.approved === true;
    const isKnown = byDocument.has(documentOf(row)) || bySource.has(row.source);
    // Under a key that no figure has, an edit is listed as one without a figure.
    const figure = pairs.get(row) ?? { ...picked(row, KNOWN_BY), bbox: row.bbox ?? undefined };
    if (!pairs.has(row) && (!isReviewed || !isKnown || figures.has(keyOf(figure)))) {
      counts.foreign += isReviewed;
      continue;
    }
    const work = besideItsPicture(workIn(row, figure), row, figure);
    const earlier = readItem(itemName(figure))?.work;
    const isSame = (field) => oneLine(current(figure)[field]) === oneLine({ ...figure, ...textsOf(work) }[field]);
    const hasSameTexts = Object.keys(FIELDS).every(isSame);
    if ((earlier && !isReviewed) || (hasSameTexts && (isApproved(figure) || !work.approved))) continue;
    change(figure, ({ previous }) => ({ work, previous: earlier && !hasSameTexts ? earlier : previous }));
    counts[pairs.has(row) ? "taken" : "unplaced"] += 1;
    counts.replaced += Boolean(earlier && !hasSameTexts);
  }
  const sentences = {
    replaced: `${counts.replaced} had other edits here, which can be brought back.`,
    unplaced: `${counted(counts.unplaced, "edit")} without a certain figure: see the top of the page.`,
    foreign: `${counted(counts.foreign, "edit")} for other papers left out.`,
  };
  const more = Object.keys(sentences).filter((name) => counts[name]);
  const taken = counts.taken ? `Took the work on ${counted(counts.taken, "figure")}.` : "No figure here has changed.";
  return [taken, ...more.map((name) => sentences[name])].join(" ");
}
