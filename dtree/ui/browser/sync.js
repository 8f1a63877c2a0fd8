// Sends the tab's state to the server, and applies the server's reply.
// Every message is the whole state, never an event, so the next message repairs a lost one,
// and a restarted server needs nothing else.
const narrowScreenQuery = matchMedia("(max-width: 768px)"); // where Streamlit turns the sidebar into a drawer

const connection = {
  config: null, // see shell.py
  setStateValue: null,
  sequence: Date.now(), // of the last message
  lastPageMessage: null, // the last message that requested a run of the whole page
  serverSamplesVersion: null,
};
const samplesSnapshot = { text: "", version: "" };

function buildState() {
  const lines = sampleStore.getLines();
  const savedLines = new Set(sampleStore.getSavedLines());
  const text = lines.join("\n");
  if (text !== samplesSnapshot.text) Object.assign(samplesSnapshot, { text, version: createId() });
  return {
    sequence: ++connection.sequence,
    session_token: connection.config.session_token,
    drawings: Object.fromEntries(Object.keys(tabState.pads).map((name) => [name, getStrokes(name)])),
    input_id: tabState.subject,
    digit_index: tabState.mark,
    selection_version: tabState.selectionVersion,
    selected_sample: tabState.selectedSample,
    pixel_tree: tabState.pixelTree,
    query_request: tabState.queryRequest,
    dismissed_ids: transientState.dismissedIds,
    applied_request_ids: transientState.appliedRequestIds,
    last_submission: transientState.lastSubmission,
    file_selection: transientState.fileSelection,
    qr_link: transientState.qrLink,
    writer: readStorage("localStorage", WRITER_KEY) || transientState.writer,
    is_narrow: narrowScreenQuery.matches,
    samples_version: samplesSnapshot.version,
    samples: connection.serverSamplesVersion === samplesSnapshot.version ? null : text,
    n_unsaved: lines.filter((line) => !savedLines.has(line)).length,
    can_undo: sampleStore.getUndoStack().length > 0,
  };
}

function sendState() {
  saveTabState();
  if (!connection.config) return;
  connection.lastPageMessage = buildState();
  connection.setStateValue("state", connection.lastPageMessage);
}

// A stroke reruns only the fragment that shows its result, if the page has one.
function sendStroke() {
  const fragmentView = document.querySelector("[data-stroke-receiver]")?.closest(".view");
  if (!fragmentView || !isConnected()) return sendState();
  saveTabState();
  fragmentView.setStateValue("state", buildState());
}

function applyConfig(config, setStateValue) {
  const previousConfig = connection.config;
  Object.assign(connection, { config, setStateValue });
  if (previousConfig && previousConfig.page !== config.page) handlePageChange(config.page);
  if (previousConfig?.session_token !== config.session_token) {
    connection.serverSamplesVersion = null;
    transientState.fileSelection = null;
    importLocationFragment();
    sendState();
  }
}

function applyReply(reply) {
  document.documentElement.lang = reply.language;
  if (!connection.config) return;
  connection.serverSamplesVersion = reply.samples_version;
  tabState.pixelTree = reply.pixel_tree || tabState.pixelTree;
  if (reply.selection_version === tabState.selectionVersion) {
    tabState.subject = reply.input_id;
    tabState.mark = reply.digit_index;
  }
  if (reply.query_request_id === tabState.queryRequest?.id) tabState.queryRequest = null;
  saveTabState();

  const newRequests = Object.entries(reply.requests).filter(([id]) => !transientState.appliedRequestIds.includes(id));
  for (const [id, change] of newRequests) {
    transientState.appliedRequestIds = [...transientState.appliedRequestIds.slice(-MAX_REMEMBERED_IDS), id];
    applyChange(change);
  }

  const { sequence: pageSequence, samples: sentSamples } = connection.lastPageMessage;
  // A fragment's message is lost if the user leaves its page at once.
  const isStrokeMissing = reply.sequence < connection.sequence && pageSequence < connection.sequence;
  // Streamlit repeats the last message with every request, so the samples are left out once they have arrived.
  const areSamplesRedundant = Boolean(sentSamples) && reply.samples_version === samplesSnapshot.version;
  const areSamplesMissing = sentSamples === null && reply.samples_version !== samplesSnapshot.version;
  if (newRequests.length || isStrokeMissing || areSamplesRedundant || areSamplesMissing) sendState();
  syncCanvas();
}

// An uploader tells the server nothing about files that it refuses, or that are still being sent.
function recordFileSelection(event) {
  const files = event.dataTransfer?.files ?? event.target.files;
  if (!files?.length || !event.target.closest(UPLOADER_SELECTOR)) return;
  transientState.fileSelection = {
    id: createId(),
    page: connection.config.page,
    files: [...files].map(({ name, size }) => ({ name, size })),
  };
  sendState();
}

document.addEventListener("change", recordFileSelection, true);
document.addEventListener("drop", recordFileSelection, true);
window.addEventListener("storage", sendState); // another tab has changed the samples
narrowScreenQuery.addEventListener("change", sendState);
// The server may be a new one. Streamlit would wait for a click to find out, and lose that click.
onReconnect(() => {
  connection.serverSamplesVersion = null;
  sendState();
});

// Mounted twice: before the page with the configuration, and after it with the reply.
export default function ({ data, setStateValue }) {
  if (data.reply) applyReply(data.reply);
  else applyConfig(data, setStateValue);
}
