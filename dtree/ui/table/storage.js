// Stores tables and their choices in IndexedDB. storage.py decides what is saved and restored.
const DATABASE = "dtree.tables";
const MAX_ENTRIES = 12;
const PASTE_ID = "paste";

function awaitRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function openDatabase() {
  const request = indexedDB.open(DATABASE, 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("entries", { keyPath: "id" });
    request.result.createObjectStore("contents");
  };
  return awaitRequest(request);
}

async function runTransaction(connection, action) {
  connection.database ??= await openDatabase();
  const transaction = connection.database.transaction(["entries", "contents"], "readwrite");
  const completion = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const stores = { entries: transaction.objectStore("entries"), contents: transaction.objectStore("contents") };
  const [result] = await Promise.all([action(stores), completion]);
  return result;
}

async function updateEntry({ entries, contents }, { content, ...changes }) {
  const entry = (await awaitRequest(entries.get(changes.id))) ?? { name: "", digest: "", hasContent: false, choices: null };
  if (content !== undefined) {
    entry.hasContent = Boolean(content);
    if (content) contents.put(content, changes.id);
    else contents.delete(changes.id);
  }
  entries.put({ ...entry, ...changes, time: Date.now() });
}

// Newest first. The oldest entries beyond the limit are deleted, but never the pasted rows.
async function listEntries({ entries, contents }) {
  const sorted = (await awaitRequest(entries.getAll())).sort((first, second) => second.time - first.time);
  const expired = sorted.slice(MAX_ENTRIES).filter(({ id }) => id !== PASTE_ID);
  for (const { id } of expired) {
    entries.delete(id);
    contents.delete(id);
  }
  return sorted.filter((entry) => !expired.includes(entry));
}

async function synchronize(connection, data, setStateValue) {
  const choicesText = JSON.stringify(data.choices);
  const uploadText = JSON.stringify(data.upload && [data.upload.id, data.upload.name, data.upload.digest]);
  const report = { token: data.token, cleared: data.clear, failed: false, entries: [], restored: null };
  try {
    await runTransaction(connection, async (stores) => {
      if (data.clear && data.clear !== connection.cleared) Object.values(stores).forEach((store) => store.clear());
      if (data.choices && choicesText !== connection.choicesText) await updateEntry(stores, data.choices);
      if (data.upload && uploadText !== connection.uploadText) await updateEntry(stores, data.upload);
      report.entries = await listEntries(stores);
      const content = data.request && (await awaitRequest(stores.contents.get(data.request)));
      if (content) report.restored = { id: data.request, content };
    });
  } catch {
    report.failed = true;
  }
  Object.assign(connection, { choicesText, uploadText, cleared: data.clear });
  // A report reruns the page, so one is sent only when the server is waiting for it.
  const isOutdated = data.token !== connection.reportedToken || data.request !== connection.reportedRequest;
  const uploadOrClear = data.upload || data.clear ? uploadText + data.clear : null;
  if (isOutdated || (uploadOrClear && uploadOrClear !== connection.acknowledged)) setStateValue("state", report);
  Object.assign(connection, { reportedToken: data.token, reportedRequest: data.request, acknowledged: uploadOrClear });
}

// Pasted rows are saved as they are typed, before Streamlit sends them.
function savePastedRows({ target }) {
  if (!target.matches(".st-key-table_paste textarea")) return;
  const connection = (window.dtreeTableStorage ??= {});
  const changes = { id: PASTE_ID, content: target.value };
  runTransaction(connection, (stores) => updateEntry(stores, changes)).catch(console.warn);
}

export default function ({ parentElement, data, setStateValue }) {
  const connection = (parentElement.tableStorage ??= { queue: Promise.resolve() });
  connection.queue = connection.queue.then(() => synchronize(connection, data, setStateValue));
  document.addEventListener("input", savePastedRows);
}
