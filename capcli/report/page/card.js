// One figure with its texts.
const byRecordId = new Map(records.map((record) => [record.id, record]));
const AUTHORS = {
  model: "By a model",
  person: "By a person",
  "model and person": "By a person, from a model's draft",
  document: "Was in the document",
};

function authorship(record, field) {
  if (isTyped(record, field)) {
    if (!current(record)[field]) return "Emptied by you";
    return record[field] ? "Edited by you" : "Written by you";
  }
  if (!current(record)[field]) return "";
  return differs(record, field) ? "From an earlier review" : (AUTHORS[record.authors[field]] ?? "From a review file");
}

/** Where `annotate` writes a figure's texts. A picture file has no place for them. */
const targetOf = ({ bbox, file, source }) =>
  bbox ? "the PDF" : file ? "the LaTeX source" : /\.doc[xm]$/i.test(source) ? "the Word file" : null;

/** What `annotate` does with the figure. */
function destination(record, withAltTexts) {
  const { caption, alt_text, long_description } = current(record);
  const isKept = hasCopies ? record.written_by === "document" : record.original_alt_text;
  if (hasCopies && !isEdited(record)) return alt_text ? "This text is in the copy." : "The copy has no alt text here.";
  if (hasCopies) {
    const again = `Save the edits, and run annotate again${isKept ? " with --replace" : ""}.`;
    return `Not yet in the copy, which has ${record.alt_text ? `“${record.alt_text}”` : "no alt text here"}. ${again}`;
  }
  const target = targetOf(record);
  if (!target) return "Nothing is written into a picture file. Copy the text, or save the edits.";
  const standsIn = caption && (!withAltTexts || itemOf(record).work?.captionStandsIn);
  const both = long_description ? " and the long description" : "";
  const text = alt_text ? `the alt text${both}` : standsIn ? `the new caption${both}, in place of alt text` : "";
  if (isKept) return `The document keeps its alt text${text ? `. With annotate --replace, it gets ${text}` : ""}.`;
  return text ? `Goes into ${target}: ${text}.` : `Nothing goes into ${target}: there is no alt text.`;
}

function valueTable({ title, file, header, rows }) {
  const table = document.createElement("table");
  table.createCaption().append(`${title} `, element("a", "(CSV)", { href: file }));
  table
    .createTHead()
    .insertRow()
    .append(...header.map((cell) => element("th", cell, { scope: "col" })));
  const body = table.createTBody();
  for (const [first, ...cells] of rows) {
    body.insertRow().append(element("th", first, { scope: "row" }), ...cells.map((cell) => element("td", cell)));
  }
  const frame = element("div", "", { className: "table", tabIndex: 0, role: "group", ariaLabel: title });
  frame.append(table);
  return frame;
}

/** What never changes. `words` are those searched for. */
function showContext(part, record, words) {
  const profile = (record.profile ?? []).map((id) => byRecordId.get(id));
  const lists = {
    mentions: record.mentions,
    paragraphs: record.paragraphs,
    ocr: record.ocr.length ? [record.ocr.join(" · ")] : [],
    profile: profile.filter(Boolean).map((each) => `${title(each)}: ${each.original_caption}`),
  };
  for (const [name, texts] of Object.entries(lists)) {
    for (const text of texts) part[name].appendChild(element("li", "", { dir: "auto" })).append(...marked(text, words));
    part[name].parentElement.hidden = !texts.length;
  }
  part.context.hidden = Object.values(lists).every((texts) => !texts.length);
  part.context.open = words.some((word) => !ownText(record).includes(word));
  part.values.hidden = !record.values.length;
  part.values.addEventListener("toggle", () => part.values.append(...record.values.map(valueTable)), { once: true });
}

function showFigure(part, record) {
  part.title.textContent = title(record);
  part.source.textContent = record.source;
  part.picture.hidden = !record.image;
  part.frame.ariaLabel = `Picture of ${title(record)}`;
  if (record.image) part.link.href = part.image.src = record.image;
  part.image.alt = title(record);
  const isAboutAuthors = "remarks" in record;
  const claims = isAboutAuthors ? record.contradictions.map(claimOf).filter(Boolean) : [];
  part.original_caption.append(...marked(record.original_caption ?? "None", claims));
  part.original_rating.textContent = rated(record.original_rating);
  part.remarks.append(...listed(record.remarks ?? []));
  if (isAboutAuthors) part.original_contradictions.append(...contradicted(record.contradictions));
  part.original_alt_text.textContent = record.original_alt_text ?? "";
  part.original_alt_text.parentElement.hidden =
    !record.original_alt_text || record.original_alt_text === record.alt_text;
  part.error.textContent = record.error ? `The model wrote nothing: ${record.error}` : "";
  part.caption.parentElement.hidden = hasCopies && !record.caption;
}

/** Unlike innerText, this also reads a box that is folded away. A line break may be an element. */
const textIn = (box) =>
  [...box.childNodes]
    .map((node) => (node.nodeName === "BR" ? " " : node.nodeName === "DIV" ? ` ${textIn(node)}` : node.textContent))
    .join("");

const contradicted = (sentences) => listed(sentences.map((each) => `Contradicted by the figure: ${each}`));

/** What still stands against the new caption, as it is now. */
function doubts(record) {
  const { caption } = current(record);
  const stands = (each) => (claimOf(each) ? holds(caption, claimOf(each)) : false) || !differs(record, "caption");
  return {
    words: (record.unsupported ?? []).filter((word) => holds(caption, word)),
    contradictions: "remarks" in record ? [] : record.contradictions.filter(stands),
  };
}

/** The text that is being typed is left alone, or its caret would jump. */
function showWork(article, part, record, withAltTexts) {
  const { words, contradictions } = doubts(record);
  const { work, previous } = itemOf(record);
  for (const field of Object.keys(FIELDS)) {
    const text = current(record)[field] ?? "";
    const phrases = field === "caption" ? [...contradictions.map(claimOf).filter(Boolean), ...words] : [];
    if (oneLine(textIn(part[field])) !== oneLine(text)) {
      part[field].replaceChildren(...marked(text, phrases));
      if (text && part[field].parentElement.matches("details")) part[field].parentElement.open = true;
    }
    part[`${field}_author`].textContent = authorship(record, field);
  }
  part.rating.textContent = differs(record, "caption") ? "" : rated(record.rating);
  part.unsupported.textContent = words.length ? `Not found in the figure or its context: ${words.join(", ")}` : "";
  part.contradictions.replaceChildren(...contradicted(contradictions));
  part.destination.textContent = destination(record, withAltTexts);
  part.approve.checked = isApproved(record);
  article.classList.toggle("approved", isApproved(record));
  part.from_caption.hidden = Boolean(current(record).alt_text) || !current(record).caption;
  part.undo.disabled = !work;
  part.redo.hidden = !previous;
  part.redo.textContent = work ? "Bring back earlier edits" : "Redo edits";
}

/** `changed` is called after each change to the work. */
function card(record, words, changed) {
  const article = byId("figure").content.firstElementChild.cloneNode(true);
  const part = Object.fromEntries(
    [...article.querySelectorAll("[data-part]")].map((each) => [each.dataset.part, each]),
  );
  const name = title(record);
  showFigure(part, record);
  showContext(part, record, words);
  for (const [field, label] of Object.entries(FIELDS)) {
    part[field].ariaLabel = `${label} of ${name}`;
    part[field].oninput = () => {
      type(record, field, oneLine(textIn(part[field])));
      changed();
    };
  }
  const onClick = (button, act, next, message) => {
    button.onclick = () => {
      act();
      changed();
      next.focus();
      say(message);
    };
  };
  const startFromCaption = () => type(record, "alt_text", current(record).caption);
  onClick(part.from_caption, startFromCaption, part.alt_text, `The alt text of ${name} is now its caption.`);
  onClick(part.undo, () => undo(record), part.redo, `${name} is as the run left it.`);
  onClick(part.redo, () => redo(record), part.undo, `${name} has its earlier edits again.`);
  part.approve.ariaLabel = `Approved: ${name}`;
  part.approve.onchange = () => {
    approve(record, part.approve.checked);
    changed();
  };
  part.text.onclick = () => copy(asText(current(record)), `the text of ${name}`);
  part.latex.onclick = () => copy(asLatex(current(record)), `the LaTeX of ${name}`);
  return { record, article, part, update: (withAltTexts) => showWork(article, part, record, withAltTexts) };
}
