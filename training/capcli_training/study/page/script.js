"use strict";
const { study, version, columns } = document.body.dataset;
const rater = document.getElementById("rater");
const items = [...document.querySelectorAll("fieldset")];
const ratingOf = (item) => item.querySelector(":checked")?.value ?? "";
const commentOf = (item) => item.querySelector(".comment");

// Each answer is stored by itself, so that a second tab cannot write over the first one's work.
function stored(name, value) {
  const place = `capcli-study-${version}-${study}-${name}`;
  try {
    return value === undefined ? localStorage.getItem(place) : localStorage.setItem(place, value);
  } catch {
    document.getElementById("saving").textContent =
      "This browser cannot keep your answers: download your sheet before you close the page.";
    return null;
  }
}

function restore() {
  rater.value = stored("rater") ?? rater.value;
  for (const item of items) {
    const rating = stored(`${item.dataset.item}-rating`) ?? ratingOf(item);
    for (const radio of item.querySelectorAll("[type=radio]")) radio.checked = radio.value === rating;
    commentOf(item).value = stored(`${item.dataset.item}-comment`) ?? commentOf(item).value;
  }
  showProgress();
}

function showProgress() {
  const rated = items.filter(ratingOf).length;
  document.getElementById("progress").textContent = `${rated} of ${items.length} rated`;
  document.getElementById("next").disabled = rated === items.length;
}

function sheet() {
  // A spreadsheet runs a cell that starts like a formula.
  const cell = (text) => `"${text.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
  const rows = items.map((item) => {
    const row = { ...item.dataset, rating: ratingOf(item), comment: commentOf(item).value, rater: rater.value, version };
    return columns.split(",").map((column) => cell(row[column])).join(",");
  });
  return ["\ufeff" + columns, ...rows, ""].join("\r\n");
}

document.addEventListener("input", ({ target }) => {
  const field = target.type === "radio" ? "rating" : "comment";
  stored(target === rater ? "rater" : `${target.closest("fieldset").dataset.item}-${field}`, target.value);
  showProgress();
});

document.getElementById("next").addEventListener("click", () => {
  const item = items.find((each) => !ratingOf(each));
  item.scrollIntoView({ block: "center" });
  item.querySelector("input").focus({ preventScroll: true });
});

document.getElementById("download").addEventListener("click", () => {
  rater.value = rater.value.trim();
  if (!rater.reportValidity()) return;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([sheet()], { type: "text/csv" }));
  link.download = `ratings-${study}-${rater.value.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  link.click();
});

document.getElementById("clear").addEventListener("click", () => {
  if (!confirm("Clear every answer on this page? Download the sheet first if it is still needed.")) return;
  stored("rater", "");
  for (const item of items) for (const field of ["rating", "comment"]) stored(`${item.dataset.item}-${field}`, "");
  location.reload();
});

window.addEventListener("storage", restore);
restore();
