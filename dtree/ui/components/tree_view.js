// Shows the diagram and the cards that tree_view.py rendered, and moves the selection between them.
const PLAYBACK_INTERVAL_MS = 1600;
const MIN_WIDE_WIDTH = 560;
const LEAF_MARKER_OFFSET = 38; // beside the leaf, so that the marker does not hide the prediction

// Components load in any order, and another one defines window.dtree.
while (!window.dtree) await new Promise(requestAnimationFrame);

function setMarkup(element, markup) {
  if (element.markup === markup) return;
  element.markup = markup;
  const template = document.createElement("template");
  template.innerHTML = markup;
  morph(element, template.content);
}

class TreeView {
  timer = null;

  constructor(root) {
    this.root = root;
    root.addEventListener("click", ({ target }) => this.handleClick(target));
    root.addEventListener("keydown", (event) => this.handleKey(event));
    new ResizeObserver(() => this.data && this.render()).observe(root);
  }

  get isOnPath() {
    return !this.step.includes(".");
  }

  get lastPosition() {
    return this.data.path_length - 1;
  }

  findNode(step) {
    return this.root.querySelector(`[data-step="${step}"]`);
  }

  update(data) {
    const isFirstUpdate = !this.data;
    this.data = data;
    // A step that was selected without a rerun is not in the server's data yet.
    const requestedStep = window.dtree.getQueryParams().step;
    this.step = Object.hasOwn(data.cards, requestedStep) ? requestedStep : data.step;
    setMarkup(this.root, data.frame);
    this.render();
    const allowsMotion = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (isFirstUpdate && !requestedStep && allowsMotion && this.root.querySelector("[data-play]")) this.startPlayback();
  }

  render() {
    const stage = this.root.querySelector(".tree-stage");
    const markup = stage.clientWidth >= MIN_WIDE_WIDTH ? this.data.trees.wide : this.data.trees.narrow;
    if (stage.markup !== markup) stage.innerHTML = stage.markup = markup;
    const card = this.root.querySelector(".tree-card");
    card.setAttribute("aria-live", this.timer ? "off" : "polite");
    setMarkup(card, this.data.cards[this.step]);
    for (const element of stage.querySelectorAll("[data-step], [data-row]")) {
      element.classList.toggle("selected", (element.dataset.step ?? element.dataset.row) === this.step);
    }
    this.renderCaption();
    this.renderMarker();
    this.renderControls();
  }

  // The narrow column layout has no labels, and the card is below the screen, so a caption names the split.
  renderCaption() {
    const caption = this.root.querySelector(".tree-caption");
    caption.hidden = this.root.querySelector(".tree-row, .tree-diagram.boxes") !== null;
    const nextNode = this.isOnPath ? this.findNode(Number(this.step) + 1) : null;
    const node = this.findNode(this.step);
    const title = node.classList.contains("leaf") ? "" : node.querySelector("title").textContent;
    const branch = Object.assign(document.createElement("b"), { textContent: nextNode?.dataset.branch ?? "" });
    caption.replaceChildren(title, " ", branch);
  }

  renderMarker() {
    const marker = this.root.querySelector(".tree-marker");
    if (!marker) return;
    this.root.querySelector(".has-marker")?.classList.remove("has-marker");
    const node = this.findNode(this.isOnPath ? this.step : this.lastPosition);
    node.classList.add("has-marker");
    const x = Number(node.dataset.x);
    let offset = 0;
    if (node.classList.contains("leaf")) {
      const sibling = this.getSiblings(node.dataset.step).find((step) => step !== node.dataset.step);
      offset = sibling && Number(this.findNode(sibling).dataset.x) > x ? -LEAF_MARKER_OFFSET : LEAF_MARKER_OFFSET;
    }
    marker.style.translate = `${x + offset}px ${node.dataset.y}px`;
    requestAnimationFrame(() => marker.classList.add("placed"));
  }

  renderControls() {
    const playButton = this.root.querySelector("[data-play]");
    if (!playButton) return;
    playButton.textContent = this.timer ? playButton.dataset.pauseLabel : playButton.dataset.playLabel;
    this.root.querySelector('[data-move="-1"]').setAttribute("aria-disabled", this.step === "0");
    this.root.querySelector('[data-move="1"]').setAttribute("aria-disabled", this.step === String(this.lastPosition));
  }

  getChildren(node) {
    return node?.dataset.children.split(" ").filter(Boolean) ?? [];
  }

  findParent(step) {
    return this.root.querySelector(`[data-children~="${step}"]`);
  }

  getSiblings(step) {
    return this.getChildren(this.findParent(step));
  }

  // The next node on the path or, off the path, the first child.
  getNextStep() {
    const children = this.getChildren(this.findNode(this.step));
    return children.find((step) => !step.includes(".")) ?? children[0];
  }

  selectStep(step) {
    if (step === undefined) return;
    const hasCard = step in this.data.cards;
    if (hasCard) this.step = step;
    window.dtree.setQueryParams({ step }, { rerun: !hasCard });
    this.render();
  }

  startPlayback() {
    this.timer = setInterval(() => {
      if (!this.root.isConnected || !this.isOnPath || Number(this.step) >= this.lastPosition) return this.stopPlayback();
      this.selectStep(String(Number(this.step) + 1));
    }, PLAYBACK_INTERVAL_MS);
    this.render();
  }

  stopPlayback() {
    clearInterval(this.timer);
    this.timer = null;
    this.renderControls();
  }

  handleClick(target) {
    const { step, row, move, play } = target.closest("[data-step], [data-row], [data-move], [data-play]")?.dataset ?? {};
    const wasPlaying = this.timer !== null;
    this.stopPlayback();
    if (move === "1") this.selectStep(this.isOnPath ? this.getNextStep() : this.step.split(".")[0]);
    else if (move === "-1") this.selectStep(this.findParent(this.step)?.dataset.step);
    else if (play === undefined) this.selectStep(step ?? row);
    else if (!wasPlaying) {
      if (!this.isOnPath || Number(this.step) >= this.lastPosition) this.selectStep("0");
      this.startPlayback();
    }
  }

  handleKey(event) {
    if (!event.target.matches(".tree-stage") || !event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.stopPlayback();
    const siblings = this.getSiblings(this.step);
    const position = siblings.indexOf(this.step);
    const stepsByKey = {
      ArrowUp: this.findParent(this.step)?.dataset.step,
      ArrowDown: this.getNextStep(),
      ArrowLeft: siblings[position - 1],
      ArrowRight: siblings[position + 1],
    };
    this.selectStep(stepsByKey[event.key]);
  }
}

export default function ({ parentElement, data }) {
  const root = parentElement.querySelector(".view") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "view";
  root.treeView ??= new TreeView(root);
  root.treeView.update(data);
  return () => root.isConnected || root.treeView.stopPlayback();
}
