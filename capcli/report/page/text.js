// Texts as they are shown and copied.
const LEVELS = [
  "says nothing, or misleads",
  "names only the topic",
  "says what is shown",
  "explains how to read the figure",
  "explains the figure and its point",
  "needs nothing more",
];

const rated = (rating) => (rating ? `${rating.toFixed(1)} of 6: ${LEVELS[Math.round(rating) - 1]}` : "");
const oneLine = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const escapedForRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** The text as strings and marks. A number is not marked within a longer one. */
function marked(text, phrases) {
  if (!phrases.length) return [text];
  const choices = phrases.map(escapedForRegExp).join("|");
  const pieces = text.split(new RegExp(`(?<![\\p{L}\\p{N}])(${choices})(?![.,]?\\p{N})`, "iu"));
  return pieces.map((piece, place) => (place % 2 ? element("mark", piece) : piece));
}

const holds = (text, phrase) => marked(text ?? "", [phrase]).length > 1;
/** A contradiction quotes the claim that it is about. */
const claimOf = (contradiction) => contradiction.match(/["“](.+?)["”]/)?.[1];

function latexCharacter(character) {
  if (character in run.latex) return run.latex[character];
  const plain = character.normalize("NFKC");
  if (plain !== character) return [...plain].map(latexCharacter).join("");
  if (/[ -~\p{L}]/u.test(character)) return character;
  return `{[}U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}{]}`;
}

function asText(record) {
  return record.caption || record.alt_text || record.original_caption || "";
}

function asLatex(record) {
  const escaped = (text) => [...oneLine(text.normalize("NFC"))].map(latexCharacter).join("");
  const caption = record.caption || record.original_caption || "";
  return `\\caption{${escaped(caption)}}\n\\Description{${escaped(record.alt_text || caption)}}`;
}

async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    say(`Copied ${what}.`);
  } catch {
    say("The browser did not allow copying. Select the text instead.");
  }
}
