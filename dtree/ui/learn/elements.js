// The custom elements of Learn. They act through the frame player's inputs and the URL.
const CHARACTERS_PER_POINT = 5; // the class, then x and y, as points.py parses them
const MAX_COORDINATE = 99;
const ARROW_OFFSETS = { ArrowLeft: [-3, 0], ArrowRight: [3, 0], ArrowDown: [0, -3], ArrowUp: [0, 3] };

const clampCoordinate = (value) => Math.min(Math.max(Math.round(value), 0), MAX_COORDINATE);

// The pointer and the keyboard drag the split, or add a point to the query parameter `added`.
class PlaneElement extends HTMLElement {
  crosshair = { x: 50, y: 50 };

  connectedCallback() {
    this.onpointerdown = this.startDrag;
    this.onpointermove = this.continueDrag;
    this.onlostpointercapture = () => this.isDragTool && this.notifyPlayer("change");
    this.onclick = this.handleClick;
    this.onkeydown = this.handleKey;
  }

  getSelectedValue(name) {
    return this.closest(".view").querySelector(`[name=${name}]:checked`).value;
  }

  get isDragTool() {
    return this.getSelectedValue("tool") === "split";
  }

  get slider() {
    return this.closest(".view").querySelector("[name=threshold]");
  }

  notifyPlayer(eventType) {
    this.slider.dispatchEvent(new Event(eventType, { bubbles: true }));
  }

  toPlaneCoordinates({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.querySelector(".plot-area").getScreenCTM().inverse());
  }

  startDrag(event) {
    const svg = event.target.closest(".plane");
    if (!svg || !this.isDragTool || event.button) return;
    svg.setPointerCapture(event.pointerId);
    this.continueDrag(event);
  }

  continueDrag(event) {
    if (!this.isDragTool || !this.querySelector(".plane").hasPointerCapture(event.pointerId)) return;
    this.slider.value = this.toPlaneCoordinates(event)[this.getSelectedValue("axis")];
    this.notifyPlayer("input");
  }

  handleClick(event) {
    const action = event.target.closest("button")?.dataset.action;
    if (action === "undo") this.updateAddedPoints((text) => text.slice(0, -CHARACTERS_PER_POINT));
    else if (action === "remove-all") this.updateAddedPoints(() => "");
    else if (event.target.closest(".plane") && !this.isDragTool) {
      this.moveCrosshair(this.toPlaneCoordinates(event));
      this.addPoint();
    }
  }

  handleKey(event) {
    if (!event.target.matches(".plane")) return;
    const [dx, dy] = ARROW_OFFSETS[event.key] ?? [];
    if (dx !== undefined && this.isDragTool) {
      this.slider.stepUp(Math.sign(dx + dy));
      this.notifyPlayer("change");
    } else if (dx !== undefined) this.moveCrosshair({ x: this.crosshair.x + dx, y: this.crosshair.y + dy });
    else if (["Enter", " "].includes(event.key) && !this.isDragTool) this.addPoint();
    else return;
    event.preventDefault();
  }

  // The position is set on the root, whose style survives new markup.
  moveCrosshair({ x, y }) {
    this.crosshair = { x: clampCoordinate(x), y: clampCoordinate(y) };
    this.closest(".view").style.setProperty("--crosshair", `${this.crosshair.x}px ${this.crosshair.y}px`);
  }

  addPoint() {
    const coordinates = [this.crosshair.x, this.crosshair.y].map((value) => String(value).padStart(2, "0"));
    this.updateAddedPoints((text) => text + this.getSelectedValue("tool") + coordinates.join(""));
  }

  updateAddedPoints(update) {
    const text = update(window.dtree.getQueryParams().added ?? "");
    window.dtree.setQueryParams({ added: text.slice(0, this.dataset.maxPoints * CHARACTERS_PER_POINT) || null });
  }
}

// A tree that is wider than its box scrolls to the marked subtree, or else to its root.
class TreeScrollerElement extends HTMLElement {
  scrollToMarker = () => {
    const target = [...this.querySelectorAll(".subtree-marker")].find((marker) => marker.offsetWidth) ?? this.firstElementChild;
    const targetBox = target.getBoundingClientRect();
    const box = this.getBoundingClientRect();
    this.scrollLeft += targetBox.x + targetBox.width / 2 - (box.x + box.width / 2);
  };

  connectedCallback() {
    addEventListener("frameschange", this.scrollToMarker);
  }

  disconnectedCallback() {
    removeEventListener("frameschange", this.scrollToMarker);
  }
}

if (!customElements.get("dtree-plane")) {
  customElements.define("dtree-plane", PlaneElement);
  customElements.define("dtree-tree-scroller", TreeScrollerElement);
}
