// The user's samples: the lines of a sample file, in localStorage, which all tabs share.
// An edit adds and removes lines of whatever is stored at that moment, so no tab overwrites another's edits.
const SAMPLES_KEY = "dtree.samples";
const UNDO_STACK_KEY = "dtree.undos";
const MAX_UNDO_DEPTH = 20;

const sampleStore = {
  unsavedEdits: [], // refused by localStorage: they last as long as the page, and are retried with the next edit
  unsavedUndoStack: null,

  getSavedLines() {
    return readStorage("localStorage", SAMPLES_KEY).split("\n").filter(Boolean);
  },

  getLines() {
    const lines = new Set(this.getSavedLines());
    for (const { add, remove } of this.unsavedEdits) {
      remove.forEach((line) => lines.delete(line));
      add.forEach((line) => lines.add(line));
    }
    return [...lines];
  },

  getUndoStack() {
    return this.unsavedUndoStack ?? readJsonStorage("localStorage", UNDO_STACK_KEY, []);
  },

  editLines(add, remove) {
    const currentLines = new Set(this.getLines());
    const inverseEdit = {
      add: remove.filter((line) => currentLines.has(line) && !add.includes(line)),
      remove: add.filter((line) => !currentLines.has(line)),
    };
    if (inverseEdit.add.length || inverseEdit.remove.length) {
      this.saveEdit({ add, remove }, [...this.getUndoStack(), inverseEdit]);
    }
  },

  undoEdit() {
    const undoStack = this.getUndoStack();
    if (undoStack.length) this.saveEdit(undoStack.at(-1), undoStack.slice(0, -1));
  },

  saveEdit(edit, undoStack) {
    this.unsavedEdits.push(edit);
    writeStorage("localStorage", UNDO_STACK_KEY, ""); // near the quota, the samples have priority
    const text = this.getLines().map((line) => `${line}\n`).join("");
    if (writeStorage("localStorage", SAMPLES_KEY, text)) this.unsavedEdits = [];
    this.saveUndoStack(undoStack.slice(-MAX_UNDO_DEPTH));
  },

  // Drops the oldest entries until the rest fit in the quota.
  saveUndoStack(undoStack) {
    this.unsavedUndoStack = null;
    for (let start = 0; start < undoStack.length; start++) {
      if (writeStorage("localStorage", UNDO_STACK_KEY, JSON.stringify(undoStack.slice(start)))) return;
    }
    if (undoStack.length) this.unsavedUndoStack = undoStack;
  },
};
