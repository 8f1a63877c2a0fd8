// This tab's state, and the changes that modify it. browser_state.py documents the keys of both.
const TAB_KEY = "dtree.tab";
const WRITER_KEY = "dtree.writer";
const PERMANENT_CANVASES = ["draw", "teach"];
const MAX_TEMPORARY_CANVASES = 5;
const MAX_UNDOABLE_CLEARS = 5;
const MAX_REMEMBERED_IDS = 100;
// At the second click of a double click, the button under the pointer may belong to another item.
const SINGLE_CLICK_KEYS = ["remove", "remove_all", "undo_samples", "dismiss", "label"];

// Kept in sessionStorage, so it survives a reload.
const tabState = {
  pads: {}, // each canvas's history: the strokes of one gesture, or null for Clear
  subject: "", // the id of the selected input
  mark: 0, // the index of its selected digit
  selectionVersion: 0,
  selectedSample: "",
  pixelTree: "",
  queryRequest: null,
  ...readJsonStorage("sessionStorage", TAB_KEY, {}),
};

const transientState = {
  dismissedIds: [],
  appliedRequestIds: [],
  lastSubmission: null,
  fileSelection: null,
  qrLink: "",
  writer: "", // in case localStorage is disabled
};

function saveTabState() {
  writeStorage("sessionStorage", TAB_KEY, JSON.stringify(tabState));
}

function createId() {
  return `${Date.now()}-${Math.random()}`;
}

function getStrokes(canvasName) {
  const gestures = tabState.pads[canvasName] ?? [];
  return gestures.slice(gestures.lastIndexOf(null) + 1).flat();
}

function selectInput(inputId, digitIndex = 0) {
  tabState.subject = inputId;
  tabState.mark = digitIndex;
  tabState.selectionVersion += 1;
}

function editCanvas(canvasName, { undo, clear, strokes }) {
  const gestures = (tabState.pads[canvasName] ??= []);
  if (undo) gestures.pop();
  if (clear && getStrokes(canvasName).length) gestures.push(null);
  if (strokes?.length) gestures.push(strokes);

  const clearCount = gestures.filter((gesture) => gesture === null).length;
  if (clearCount > MAX_UNDOABLE_CLEARS) gestures.splice(0, gestures.indexOf(null) + 1);
  const temporaryNames = Object.keys(tabState.pads).filter((name) => !PERMANENT_CANVASES.includes(name));
  for (const name of temporaryNames.slice(0, -MAX_TEMPORARY_CANVASES)) delete tabState.pads[name];

  if (canvasName === "draw") selectInput("");
  if (canvasName === transientState.lastSubmission?.canvas) transientState.lastSubmission = null;
  syncCanvas();
}

function measureExtent(strokes) {
  const points = strokes.flat();
  const extents = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return Math.max(...values) - Math.min(...values);
  });
  return Math.max(...extents);
}

// The browser creates the sample itself, so it has every stroke however slow the connection is.
function submitDrawing({ canvas, label, writer, min_extent: minExtent = 0 }) {
  const strokes = getStrokes(canvas);
  const isAccepted = strokes.length > 0 && measureExtent(strokes) >= minExtent;
  const line = isAccepted ? JSON.stringify({ label, writer, strokes }) : null;
  if (isAccepted) {
    sampleStore.editLines([line], []);
    editCanvas(canvas, { clear: true });
  }
  transientState.lastSubmission = { canvas, line, stroke_count: strokes.length };
}

function editSamples({ add = [], remove = [], remove_all: removeAll, undo_samples: undo }) {
  if (undo) sampleStore.undoEdit();
  if (removeAll) sampleStore.editLines([], sampleStore.getLines());
  if (add.length || remove.length) sampleStore.editLines(add, remove);
  if (undo || removeAll || add.length || remove.length) transientState.lastSubmission = null;
}

function applyChange(change) {
  editSamples(change);
  if (change.label !== undefined) submitDrawing(change);
  else if (change.canvas) editCanvas(change.canvas, change);
  if (change.input_id !== undefined || change.digit_index !== undefined) {
    selectInput(change.input_id ?? tabState.subject, change.digit_index);
  }
  if (change.dismiss) {
    transientState.dismissedIds = [...transientState.dismissedIds.slice(-MAX_REMEMBERED_IDS), change.dismiss];
  }
  if (change.save_writer !== undefined) {
    transientState.writer = change.save_writer;
    writeStorage("localStorage", WRITER_KEY, change.save_writer);
  }
  tabState.selectedSample = change.selected_sample ?? tabState.selectedSample;
}

// The ten buttons of a group share one copy of the sample, which can be kilobytes long.
function buildRelabelChange(button) {
  const { line, remove } = JSON.parse(button.closest("[data-sample]").dataset.sample);
  const sample = { ...JSON.parse(line), label: Number(button.dataset.relabel) };
  return { add: [JSON.stringify(sample)], remove };
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-change], [data-relabel]");
  if (!button) return;
  const change = button.dataset.relabel ? buildRelabelChange(button) : JSON.parse(button.dataset.change);
  if (!change || (event.detail > 1 && SINGLE_CLICK_KEYS.some((key) => key in change))) return;
  applyChange(change);
  sendState();
});
