// Find the figure that an edit was made for, as matching.py does for `annotate`. What is not certain stays unpaired.
const documentOf = (figure) => figure.id.split("-")[0];
const byDocument = Map.groupBy(figures.values(), documentOf);
const bySource = Map.groupBy(records, (record) => record.source);
const byPicture = Map.groupBy(figures.values(), (figure) => figure.fingerprint ?? figure);

/** The figures of the row's file, or else of another version of it. */
function candidatesFor(row) {
  const sameFile = byDocument.get(documentOf(row));
  const found = sameFile?.filter((figure) => figure.page === row.page) ?? bySource.get(row.source);
  return (found ?? byPicture.get(row.fingerprint) ?? []).map((figure) => figures.get(keyOf(figure)));
}

function overlap([left, top, right, bottom], [x0, y0, x1, y1]) {
  const width = Math.max(Math.min(right, x1) - Math.max(left, x0), 0);
  const shared = width * Math.max(Math.min(bottom, y1) - Math.max(top, y0), 0);
  return shared / ((right - left) * (bottom - top) + (x1 - x0) * (y1 - y0) - shared);
}

/** As fingerprint.py has it. NaN if either picture is not known. */
function pictureDistance(row, figure) {
  const [one, other] = [row, figure].map(({ fingerprint }) => {
    const levels = [...(fingerprint ?? "")].map((digit) => parseInt(digit, 16));
    const mean = levels.reduce((sum, level) => sum + level, 0) / levels.length;
    return levels.map((level) => level - mean);
  });
  const product = one.reduce((sum, level, place) => sum + level * other[place], 0);
  return Math.sqrt(Math.max(1 - product / Math.hypot(...one) / Math.hypot(...other), 0));
}

/** A figure may have gained a label that an earlier capcli could not read, such as SPM.2, but no plain number. */
const mayHaveBecome = (then, now) => then === undefined || then === now || (then === null && /\D/.test(now));

function testsFor(rows) {
  const isSameFile = (row, figure) => documentOf(row) === documentOf(figure);
  const hasLabel = (row, figure) =>
    row.label &&
    row.label === figure.label &&
    (row.label_word === undefined || row.label_word === (figure.label_word ?? null));
  const hasCaption = (row, figure) => figure.has_caption && row.original_caption === figure.original_caption;
  const hasPicture = (row, figure) => pictureDistance(row, figure) <= run.limits.identical;
  const pages = Map.groupBy(rows, (row) => `${documentOf(row)} ${row.page}`);
  // An id holds if the page has the very figures that it had.
  const hasPlace = (row, figure) => {
    const [then, now] = [pages.get(`${documentOf(row)} ${row.page}`), candidatesFor(row)];
    const isAsItWas = (each) => now.some(({ id, label }) => id === each.id && mayHaveBecome(each.label, label));
    return row.id === figure.id && then.every(isAsItWas) && (row.label === undefined || then.length === now.length);
  };
  return [
    (row, figure) => "bbox" in row && keyOf(row) === keyOf(figure),
    (row, figure) =>
      isSameFile(row, figure) && row.bbox && figure.bbox && overlap(row.bbox, figure.bbox) >= run.limits.sameBox,
    (row, figure) => isSameFile(row, figure) && hasLabel(row, figure),
    (row, figure) => !row.bbox && hasPlace(row, figure),
    (row, figure) => row.fingerprint && row.fingerprint === figure.fingerprint,
    hasPicture,
    (row, figure) => hasPicture(row, figure) && hasCaption(row, figure),
    (row, figure) => row.latex_label && row.latex_label === figure.latex_label,
    (row, figure) => hasPicture(row, figure) && hasLabel(row, figure),
    (row, figure) => hasCaption(row, figure) && hasLabel(row, figure),
    hasCaption,
    (row, figure) => pictureDistance(row, figure) <= run.limits.alike && hasLabel(row, figure),
  ];
}

/** From each row to its figure: by the first test under which each fits the other, and nothing else. */
function pairOff(rows) {
  const pairs = new Map();
  for (const test of testsFor(rows)) {
    const taken = new Set(pairs.values());
    const fits = rows
      .filter((row) => !pairs.has(row))
      .map((row) => [row, candidatesFor(row).filter((figure) => !taken.has(figure) && test(row, figure))]);
    const claims = Map.groupBy(
      fits.flatMap(([, found]) => found),
      (figure) => figure,
    );
    for (const [row, found] of fits) {
      if (found.length === 1 && claims.get(found[0]).length === 1) pairs.set(row, found[0]);
    }
  }
  return pairs;
}
