// The run that the page is about, and small helpers.
"use strict";
const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);
const { records } = run;
const FIELDS = { caption: "New caption", alt_text: "Alt text", long_description: "Long description" };
const hasCopies = run.command === "annotate";

const element = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent }, more);
const listed = (texts) => texts.map((text) => element("li", text));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const say = (text) => (byId("status").textContent = text);
const picked = (object, names) => Object.fromEntries(Object.entries(object).filter(([name]) => names.includes(name)));

function title(figure) {
  const place = figure.file ? `${figure.file}:${figure.line ?? 1}` : `page ${figure.page ?? "unknown"}`;
  return `${figure.label_word ?? "Figure"} ${figure.label ?? "without a number"}, ${place}`;
}

/** An id alone is not enough: a later capcli may find another figure at that place on the page. */
const keyOf = (figure) => `${figure.id} ${figure.bbox ?? ""}`;
/** Copies of one file are listed each, and share their edits. */
const figures = new Map(records.map((record) => [keyOf(record), record]));
