// "Copy link". The URL's fragment carries the drawing and the selection, so they are not sent in the HTTP request.
const COORDINATE_RADIX = 36;

// Two base-36 digits for each coordinate, and a dot between strokes.
function encodeStrokes(strokes) {
  const encodeCoordinate = (value) => Math.round(value).toString(COORDINATE_RADIX).padStart(2, "0");
  return strokes.map((stroke) => stroke.flat().map(encodeCoordinate).join("")).join(".");
}

function decodeStrokes(text) {
  const decodePoint = (code) => [code.slice(0, 2), code.slice(2)].map((half) => parseInt(half, COORDINATE_RADIX));
  return text.split(".").map((stroke) => stroke.match(/[0-9a-z]{4}/g)?.map(decodePoint)).filter(Boolean);
}

function buildShareLink() {
  const values = { ink: encodeStrokes(getStrokes("draw")), subject: tabState.subject, mark: tabState.mark };
  if (values.subject.startsWith("image-")) values.subject = values.mark = ""; // only this session has the image
  const canvasName = getCanvasName();
  if (canvasName && !PERMANENT_CANVASES.includes(canvasName) && getStrokes(canvasName).length) {
    Object.assign(values, { canvas: canvasName, edit: encodeStrokes(getStrokes(canvasName)) });
  }
  const link = new URL(location.href);
  link.search = new URLSearchParams(getQueryParams());
  link.hash = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  if (connection.config.network_host && ["127.0.0.1", "localhost"].includes(link.hostname)) {
    link.hostname = connection.config.network_host;
  }
  return link.href;
}

// Returns whether `hash` held any state.
function importFragment(hash) {
  const { ink, subject, mark, canvas, edit } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  if (!ink && !subject && !edit) return false;
  if (ink) editCanvas("draw", { clear: true, strokes: decodeStrokes(ink) });
  if (edit && canvas && !(canvas in Object.prototype)) editCanvas(canvas, { clear: true, strokes: decodeStrokes(edit) });
  if (ink || subject) selectInput(subject ?? "", parseInt(mark) || 0);
  return true;
}

function importLocationFragment() {
  // Once imported, the fragment is removed, or a reload would undo later edits.
  if (importFragment(location.hash)) history.replaceState(history.state, "", location.pathname + location.search);
}

window.addEventListener("hashchange", () => {
  importLocationFragment();
  sendState();
});

async function copyLink() {
  const dialog = document.getElementById("link-dialog");
  const field = dialog.querySelector("input");
  field.value = buildShareLink();
  // Without HTTPS, as in a classroom, or in an iframe, there is no clipboard access and the user copies the field.
  const isCopied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
  document.documentElement.classList.toggle("link-copied", Boolean(isCopied));
  if (!dialog.open) dialog.showModal();
  field.select();
}

function showQrCode() {
  document.getElementById("link-dialog").close();
  const dialog = document.getElementById("qr-dialog");
  const link = buildShareLink();
  if (link !== transientState.qrLink) dialog.querySelector("svg")?.remove(); // of an earlier link
  transientState.qrLink = link;
  sendState();
  dialog.showModal();
}

document.addEventListener("click", ({ target, detail: clickCount }) => {
  if (target.closest("[data-copy-link]")) copyLink();
  else if (target.closest("[data-show-qr]")) showQrCode();
  else if (target.matches("#link-dialog") && clickCount === 1) target.close(); // the backdrop
});
