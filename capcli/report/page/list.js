// Which figures are listed, and in what order.
const hasWarnings = (record) => {
  const { words, contradictions } = doubts(record);
  const aboutAuthors = "remarks" in record && record.remarks.length + record.contradictions.length;
  return words.length || contradictions.length || aboutAuthors || record.error;
};

const FILTERS = {
  all: () => true,
  left: (record) => !isApproved(record),
  approved: isApproved,
  edited: isEdited,
  undescribed: (record) => !current(record).alt_text && !record.original_alt_text,
  flagged: hasWarnings,
  weak: (record) => (record.original_rating ?? 6) < 4 || (record.rating ?? 6) < 4,
  uncaptioned: (record) => !record.has_caption,
};

const LABEL =
  /(?<!\S)(fig(?:ure|\.)?|scheme|chart|plate|exhibit|graph|photo|map)\s*([a-z.]{0,4}\d[\w.-]*?)[.,:]?(?!\S)/;
const PAGE = /(?<!\S)(?:page|p\.)\s*(\d+)(?!\S)/;

/** "Figure 3" and "page 4" ask for that figure and that page, not for those words. */
function parseSearch(text) {
  const lower = text.toLowerCase();
  const [, word, label] = lower.match(LABEL) ?? [];
  const page = lower.match(PAGE)?.[1];
  const words = lower.replace(LABEL, "").replace(PAGE, "").split(/\s+/).filter(Boolean);
  return { word: word?.startsWith("fig") ? "figure" : word, label, page, words };
}

/** The text of a figure that is always in view. */
function ownText(record) {
  const { source, original_caption, original_alt_text, caption, alt_text, long_description } = current(record);
  return [title(record), source, original_caption, original_alt_text, caption, alt_text, long_description]
    .join(" ")
    .toLowerCase();
}

function answers(record, { word, label, page, words }) {
  if (label && (record.label?.toLowerCase() !== label || (record.label_word ?? "figure").toLowerCase() !== word))
    return false;
  if (page && record.page !== Number(page)) return false;
  const text =
    words.length && [ownText(record), ...record.mentions, ...record.paragraphs, ...record.ocr].join(" ").toLowerCase();
  return words.every((each) => text.includes(each));
}

function chosen(search, source, filter, sort) {
  const found = (bySource.get(source) ?? records).filter((each) => FILTERS[filter](each) && answers(each, search));
  const [field, direction] = sort.split(" ");
  const key = (record) => (record[field] ? direction * record[field] : Number.MAX_SAFE_INTEGER);
  return field ? found.sort((one, other) => key(one) - key(other)) : found;
}
