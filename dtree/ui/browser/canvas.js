// Connects streamlit-drawable-canvas to the tab's state.
// The library gives its strokes only to the server, accepts new ones only from the server, and follows the
// first finger even if that is a resting thumb. So that a drawing survives a lost connection, this script
// records the pointer's path in the tab's state, and passes it to the library as mouse events.
const SURFACE_SELECTOR = ".st-key-canvas-surface";
const RESET_BUTTON_SELECTOR = '[aria-label="Reset canvas & history"]';
const MAX_SEGMENT_LENGTH = 4; // in pixels: the library rounds corners between points that are further apart
// A touch that stays within this radius is a resting thumb if it lasts this long, or if another finger draws.
const RESTING_RADIUS = 12;
const RESTING_DURATION_MS = 700;
// The library's size is fixed in pixels, and its invisible toolbar would intercept strokes.
const SURFACE_STYLE = `
  .dc-root, .dc-container, .canvas-container, canvas { width: 100% !important; }
  .dc-container, .canvas-container, canvas { height: auto !important; aspect-ratio: var(--canvas-aspect-ratio); }
  .dc-root { visibility: visible; }
  .dc-canvas { outline: none; }
  .dc-scroll { overflow: hidden !important; }
  .dc-toolbar { display: none !important; }`;

const activeGestures = new Map(); // by pointer id
const surface = {
  element: null, // the library's <canvas> that receives mouse events
  paintedStrokes: [], // as JSON. Null if the library shows a stroke that was discarded.
  liveGesture: null, // the one that the library is painting
  isLoading: false,
};

function getCanvasName() {
  return document.querySelector("dtree-canvas")?.getAttribute("name");
}

function getCanvasSize() {
  return document.querySelector("dtree-canvas").getAttribute("size").split(" ").map(Number);
}

function findSurfaceElement() {
  const host = [...document.querySelectorAll(`${SURFACE_SELECTOR} *`)].find((element) => element.shadowRoot);
  return host?.shadowRoot.querySelector(".upper-canvas");
}

function dispatchMouseEvents(type, points) {
  const bounds = surface.element.getBoundingClientRect();
  const scale = bounds.width / surface.element.width;
  for (const [x, y] of points) {
    const position = { clientX: bounds.x + x * scale, clientY: bounds.y + y * scale };
    // Unlike a MouseEvent, a PointerEvent keeps fractional coordinates.
    surface.element.dispatchEvent(new PointerEvent(type, { ...position, isPrimary: true, bubbles: true, composed: true }));
  }
}

function interpolatePoints([startX, startY], [endX, endY]) {
  const count = Math.ceil(Math.hypot(endX - startX, endY - startY) / MAX_SEGMENT_LENGTH);
  return Array.from({ length: count }, (_, index) => {
    const fraction = (index + 1) / count;
    return [startX + fraction * (endX - startX), startY + fraction * (endY - startY)];
  });
}

function paintPoints(points, startIndex) {
  if (startIndex === 0) dispatchMouseEvents("mousedown", points.slice(0, 1));
  const indices = [...points.keys()].slice(Math.max(startIndex, 1));
  dispatchMouseEvents("mousemove", indices.flatMap((index) => interpolatePoints(points[index - 1], points[index])));
}

// The library loads a drawing in microtasks, and ignores strokes until it has finished.
function waitForSurface() {
  Object.assign(surface, { isLoading: true, paintedStrokes: [], liveGesture: null });
  setTimeout(() => {
    surface.isLoading = false;
    syncCanvas();
  });
}

function attachSurface(element) {
  const style = document.createElement("style");
  style.textContent = SURFACE_STYLE;
  element.getRootNode().append(style);
  element.setAttribute("role", "img");
  surface.element = element;
  waitForSurface();
}

// Makes the library show the strokes in the tab's state.
function syncCanvas() {
  const canvasName = getCanvasName();
  if (!canvasName || surface.isLoading) return;
  const strokes = getStrokes(canvasName);
  // The stylesheet hides Draw's overlays by these classes, without waiting for the server.
  const { classList } = document.documentElement;
  classList.toggle("has-strokes", strokes.length > 0 || activeGestures.size > 0);
  classList.toggle("is-drawing-selected", tabState.subject === "" || activeGestures.size > 0);
  const element = findSurfaceElement();
  if (!element) return requestAnimationFrame(syncCanvas);
  if (element !== surface.element) return attachSurface(element);
  element.setAttribute("aria-label", document.querySelector("dtree-canvas").dataset.label);
  if (surface.liveGesture) return;

  const expectedStrokes = strokes.map((stroke) => JSON.stringify(stroke));
  if (!surface.paintedStrokes?.every((stroke, index) => stroke === expectedStrokes[index])) {
    element.getRootNode().querySelector(RESET_BUTTON_SELECTOR).click();
    return waitForSurface();
  }
  for (const stroke of strokes.slice(surface.paintedStrokes.length)) {
    paintPoints(stroke, 0);
    dispatchMouseEvents("mouseup", stroke.slice(-1));
  }
  surface.paintedStrokes = expectedStrokes;
}

function isStationaryTouch({ isTouch, points }) {
  const [startX, startY] = points[0];
  return isTouch && points.every(([x, y]) => Math.hypot(x - startX, y - startY) < RESTING_RADIUS);
}

// Ink outside the canvas cannot be seen, so it must not be read. Returns the parts of `points` inside it.
function clipStroke(points, size) {
  const isInside = (point) => point?.every((value, axis) => value >= 0 && value <= size[axis]);
  const findCrossing = (inside, outside) => {
    const fractions = outside.map((value, axis) => {
      const limit = Math.min(Math.max(value, 0), size[axis]);
      return limit === value ? 1 : (limit - inside[axis]) / (value - inside[axis]);
    });
    return inside.map((value, axis) => Math.round(value + Math.min(...fractions) * (outside[axis] - value)));
  };
  const strokes = [];
  points.forEach((point, index) => {
    const previous = points[index - 1];
    if (isInside(point) && !isInside(previous)) strokes.push(previous ? [findCrossing(point, previous)] : []);
    if (isInside(point)) strokes.at(-1).push(point);
    else if (isInside(previous)) strokes.at(-1).push(findCrossing(previous, point));
  });
  return strokes;
}

function beginGesture(event) {
  const area = event.target.closest(SURFACE_SELECTOR);
  if (!area || event.button !== 0 || !getCanvasName()) return;
  event.preventDefault();
  area.setPointerCapture(event.pointerId);
  activeGestures.set(event.pointerId, {
    area,
    canvasName: getCanvasName(),
    size: getCanvasSize(),
    isTouch: event.pointerType === "touch",
    startTime: event.timeStamp,
    points: [],
    paintedCount: 0,
  });
  if (activeGestures.size > 1) activeGestures.forEach((gesture) => (gesture.isConcurrent = true));
  syncCanvas();
  extendGesture(event);
}

function extendGesture(event) {
  const gesture = activeGestures.get(event.pointerId);
  if (!gesture) return;
  const bounds = gesture.area.getBoundingClientRect();
  const scale = gesture.size[0] / bounds.width;
  for (const { clientX, clientY } of [...(event.getCoalescedEvents?.() ?? []), event]) {
    const point = [clientX - bounds.x, clientY - bounds.y].map((offset) => Math.round(offset * scale));
    if (`${point}` !== `${gesture.points.at(-1)}`) gesture.points.push(point);
  }

  const isSurfaceReady = surface.element?.isConnected && !surface.isLoading;
  if (isSurfaceReady && !surface.liveGesture && !isStationaryTouch(gesture)) {
    surface.liveGesture = gesture;
    gesture.paintedCount = 0;
  }
  if (surface.liveGesture === gesture) {
    paintPoints(gesture.points, gesture.paintedCount);
    gesture.paintedCount = gesture.points.length;
  }
}

function endGesture(event) {
  const gesture = activeGestures.get(event.pointerId);
  if (!gesture) return;
  const isCancelled = event.type === "pointercancel" || !gesture.area.isConnected;
  if (!isCancelled) extendGesture(event);
  activeGestures.delete(event.pointerId);

  const isLong = event.timeStamp - gesture.startTime > RESTING_DURATION_MS;
  const isResting = isStationaryTouch(gesture) && (gesture.isConcurrent || isLong);
  const strokes = isCancelled || isResting ? [] : clipStroke(gesture.points, gesture.size);
  if (surface.liveGesture === gesture) {
    dispatchMouseEvents("mouseup", gesture.points.slice(-1));
    surface.liveGesture = null;
    if (strokes.length) surface.paintedStrokes?.push(...strokes.map((stroke) => JSON.stringify(stroke)));
    else surface.paintedStrokes = null;
  }
  if (!strokes.length) return syncCanvas();
  editCanvas(gesture.canvasName, { strokes });
  sendStroke();
}

// Default handling would scroll the page, or treat a fast stroke as a fling and swallow the next tap.
function suppressNativeEvent(event) {
  if (!event.isTrusted || !event.target.closest?.(SURFACE_SELECTOR)) return;
  event.preventDefault();
  event.stopPropagation();
}

document.addEventListener("pointerdown", beginGesture, true);
document.addEventListener("pointermove", extendGesture, true);
document.addEventListener("pointerup", endGesture, true);
document.addEventListener("pointercancel", endGesture, true);
for (const type of ["touchstart", "mousedown", "contextmenu"]) {
  document.addEventListener(type, suppressNativeEvent, { capture: true, passive: false });
}

document.documentElement.classList.add("has-canvas-script");

// Names the canvas that is on the page.
customElements.define(
  "dtree-canvas",
  class extends HTMLElement {
    static observedAttributes = ["name"];

    connectedCallback() {
      setTimeout(syncCanvas);
    }

    attributeChangedCallback() {
      setTimeout(syncCanvas);
    }
  },
);
