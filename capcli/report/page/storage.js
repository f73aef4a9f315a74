// What the browser keeps for this run. Each figure has an item of its own, so that tabs never erase each other's work.
const PREFIX = `capcli/1/${run.name}/`;
const items = new Map();
/** The items that the browser has refused: only this tab has them. */
const unstored = new Set();

function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

/** As it is now, whichever tab has set it. */
function readItem(name) {
  if (!unstored.has(name)) holdItem(name, stored(PREFIX + name));
  return items.get(name);
}

function holdItem(name, value) {
  if (value) items.set(name, value);
  else items.delete(name);
}

function writeItem(name, value) {
  holdItem(name, value);
  try {
    if (value) localStorage.setItem(PREFIX + name, JSON.stringify(value));
    else localStorage.removeItem(PREFIX + name);
    unstored.delete(name);
  } catch {
    unstored.add(name);
  }
}

function readAllItems() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    for (const name of [...items.keys(), ...keys.map((key) => key.slice(PREFIX.length))]) readItem(name);
  } catch {
    // The first write will fail too, and the page then says so.
  }
}
