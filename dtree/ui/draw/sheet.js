// The sheet editor. The CSV is built from the inputs on screen, so it cannot miss an edit that is in transit.
const ROW_STEPS = { ArrowUp: -1, ArrowDown: 1, Enter: 1 };
const revealedKeys = new Set();

function formatCsvCell(text, formulaPattern) {
  const escaped = new RegExp(`^(?:${formulaPattern})`).test(text) ? `'${text}` : text;
  return /[",\r\n]/.test(escaped) ? `"${escaped.replaceAll('"', '""')}"` : escaped;
}

function downloadCsv(table, formulaPattern) {
  const lines = [...table.rows].map((row) =>
    [...row.querySelectorAll("input")].map((input) => formatCsvCell(input.value, formulaPattern)).join(","),
  );
  const link = document.createElement("a");
  // Excel needs the byte order mark to detect UTF-8.
  link.href = `data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${lines.join("\r\n")}\r\n`)}`;
  link.download = "table.csv";
  link.click();
}

function loadEdits(storageKey) {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey)) ?? {};
  } catch {
    return {}; // storage is blocked
  }
}

export default function ({ parentElement, data }) {
  const root = parentElement.querySelector(".view") ?? parentElement.appendChild(document.createElement("div"));
  if (root.markup === data.markup && root.storageKey === data.storageKey) return;
  const edits = root.storageKey === data.storageKey ? root.edits : loadEdits(data.storageKey);
  Object.assign(root, { className: "view", innerHTML: data.markup, markup: data.markup, storageKey: data.storageKey, edits });

  const findInput = (cell) => root.querySelector(`input[data-cell="${cell}"]`);
  const toggleClass = (cell, name, isOn) =>
    root.querySelectorAll(`[data-cell="${cell}"]`).forEach((element) => element.classList.toggle(name, isOn));

  for (const [cell, text] of Object.entries(edits)) {
    findInput(cell).value = text;
    toggleClass(cell, "edited", true);
  }
  for (const input of root.querySelectorAll("input")) {
    const { cell } = input.dataset;
    input.onfocus = () => {
      toggleClass(cell, "selected", true);
      input.select();
    };
    input.onblur = () => toggleClass(cell, "selected", false);
    input.oninput = () => {
      edits[cell] = input.value;
      toggleClass(cell, "edited", true);
      sessionStorage.setItem(data.storageKey, JSON.stringify(edits));
    };
    input.onkeydown = (event) => {
      if (!(event.key in ROW_STEPS) || event.isComposing) return;
      const [row, column] = cell.split(",").map(Number);
      findInput(`${row + ROW_STEPS[event.key]},${column}`)?.focus();
      event.preventDefault();
    };
  }
  for (const box of root.querySelectorAll("rect")) box.onclick = () => findInput(box.dataset.cell).focus();
  root.querySelector("[data-download]").onclick = () => downloadCsv(root.querySelector("table"), data.formulaPattern);

  // The table of a new photo is below the first screen.
  if (root.querySelector("svg") && !revealedKeys.has(data.storageKey)) {
    revealedKeys.add(data.storageKey);
    requestAnimationFrame(() => root.scrollIntoView({ block: "center", behavior: "smooth" }));
  }
}
