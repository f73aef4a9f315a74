"use strict";
const PAGE_SIZE = 50;
const EDITABLE = { caption: "New caption", alt_text: "Alt text" };
const byId = (id) => document.getElementById(id);
const { records, run, latex } = JSON.parse(byId("data").textContent);
const known = new Map(records.map((record) => [record.id, record]));
const storageKey = `capcli-edits-${run}`;
let edits = {};
let isSaved = true;
let page = 0;
try {
  edits = JSON.parse(localStorage.getItem(storageKey)) ?? {};
} catch {
  // Without storage, leaving the page still asks first.
}

const current = (record) => ({ ...record, ...edits[record.id] });
const title = (record) => `${record.label_word ?? "Figure"} ${record.label ?? "without a number"}, page ${record.page}`;
const rated = (rating) => (rating ? `${rating.toFixed(1)} of 6` : "");
const say = (text) => (byId("status").textContent = text);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const listed = (texts) => texts.map((text) => element("li", text));
const orNone = (texts) => (texts.length ? texts : ["None"]);

const FILTERS = {
  all: () => true,
  weak: (record) => (record.original_rating ?? 6) < 4 || (record.rating ?? 6) < 4,
  flagged: (record) => record.remarks?.length || record.unsupported?.length,
  uncaptioned: (record) => !record.original_caption,
  edited: (record) => record.id in edits,
};

function latexCharacter(character) {
  if (character in latex) return latex[character];
  const plain = character.normalize("NFKC");
  if (plain !== character) return [...plain].map(latexCharacter).join("");
  if (/[ -~\p{L}]/u.test(character)) return character;
  return `{[}U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}{]}`;
}

function asText(record) {
  return record.caption || record.alt_text || record.original_caption || "";
}

function asLatex(record) {
  const escaped = (text) => [...text.normalize("NFC").replace(/\s+/g, " ")].map(latexCharacter).join("");
  const caption = record.caption || record.original_caption || "";
  return `\\caption{${escaped(caption)}}\n\\Description{${escaped(record.alt_text || caption)}}`;
}

function marked(text, words) {
  if (!words.length) return [text];
  const choices = words.map((word) => word.replace(/[^\p{L}\p{N}-]/gu, (mark) => `[${mark}]`)).join("|");
  const pieces = text.split(new RegExp(`(?<![\\p{L}\\p{N}])(${choices})(?![.,]?\\p{N})`, "u"));
  return pieces.map((piece, place) => (place % 2 ? element("mark", piece) : piece));
}

function setEdits(record, changes) {
  const changed = Object.entries(changes).filter(([name, text]) => text !== (record[name] ?? "").trim());
  if (changed.length) edits[record.id] = Object.fromEntries(changed);
  else delete edits[record.id];
  isSaved = false;
  try {
    localStorage.setItem(storageKey, JSON.stringify(edits));
  } catch {
    // As above.
  }
}

async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    say(`Copied ${what}.`);
  } catch {
    say("The browser did not allow copying. Select the text instead.");
  }
}

function card(record) {
  const article = byId("figure").content.cloneNode(true);
  const part = Object.fromEntries([...article.querySelectorAll("[data-part]")].map((each) => [each.dataset.part, each]));
  const name = title(record);
  part.title.textContent = name;
  part.source.textContent = record.source;
  part.link.href = part.image.src = record.image;
  part.image.alt = `${name}. Opens at full size.`;
  part.original_caption.textContent = record.original_caption ?? "None";
  part.original_rating.textContent = rated(record.original_rating);
  part.remarks.append(...listed(record.remarks ?? []));
  part.new.hidden = "alt_text" in record && !("caption" in record);
  part.mentions.append(...listed(orNone(record.mentions)));
  const profile = (record.profile ?? []).map((id) =>
    known.has(id) ? `${title(known.get(id))}: ${known.get(id).original_caption}` : `${id}, which is not in this run`,
  );
  part.profile.append(...listed(orNone(profile)));

  const showState = () => {
    const { caption } = current(record);
    const words = (record.unsupported ?? []).filter((word) => marked(caption, [word]).length > 1);
    part.unsupported.textContent = words.length ? `Not found in the figure or its context: ${words.join(", ")}` : "";
    part.rating.textContent = edits[record.id]?.caption === undefined ? rated(record.rating) : "edited";
    part.undo.disabled = !(record.id in edits);
  };
  const showTexts = () => {
    part.caption.replaceChildren(...marked(current(record).caption ?? "", record.unsupported ?? []));
    part.alt_text.textContent = current(record).alt_text ?? "";
    showState();
  };
  for (const [field, label] of Object.entries(EDITABLE)) {
    part[field].setAttribute("aria-label", `${label} of ${name}`);
    part[field].oninput = () => {
      setEdits(record, { ...edits[record.id], [field]: part[field].innerText.replace(/\s+/g, " ").trim() });
      showState();
    };
  }
  part.text.onclick = () => copy(asText(current(record)), `the text of ${name}`);
  part.latex.onclick = () => copy(asLatex(current(record)), `the LaTeX of ${name}`);
  part.undo.onclick = () => {
    setEdits(record, {});
    showTexts();
    part.text.focus();
    say(`${name} is as it was.`);
  };
  showTexts();
  return article;
}

function chosen() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const hasWords = (record) => {
    const { source, original_caption, caption, alt_text } = current(record);
    const text = [title(record), source, original_caption, caption, alt_text].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const found = records.filter((record) => FILTERS[byId("filter").value](record) && (!words.length || hasWords(record)));
  const [field, direction] = byId("sort").value.split(" ");
  const key = (record) => (record[field] ? direction * record[field] : Number.MAX_SAFE_INTEGER);
  return field ? found.sort((one, other) => key(one) - key(other)) : found;
}

function show(wanted) {
  const found = chosen();
  const last = Math.max(Math.ceil(found.length / PAGE_SIZE) - 1, 0);
  page = Math.min(wanted, last);
  byId("figures").replaceChildren(...found.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map(card));
  byId("pages").hidden = !last;
  byId("previous").disabled = !page;
  byId("next").disabled = page === last;
  say(`${found.length} of ${records.length} figures` + (last ? `, page ${page + 1} of ${last + 1}` : ""));
  scrollTo(0, 0);
}

function save() {
  const lines = records.map((record) => {
    const { version, id, source, page, label, caption, alt_text, model } = current(record);
    return `${JSON.stringify({ version, id, source, page, label, caption, alt_text, model, edited: id in edits })}\n`;
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(document.createElement("a"), { href, download: "edits.jsonl" }).click();
  isSaved = true;
  say(`Saved edits.jsonl with all ${records.length} figures, ${Object.keys(edits).length} of them edited.`);
}

for (const id of ["search", "filter", "sort"]) byId(id).oninput = () => show(0);
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).onclick = () => {
    show(page + step);
    byId("main").focus({ preventScroll: true });
  };
}
byId("save").onclick = save;
addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
show(0);
