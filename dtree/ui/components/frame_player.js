// Shows the frames that match the inputs' values. frame_player.py describes the markup.
const INPUT_SELECTOR = "input[type=range], input:checked";

class FramePlayer {
  timer = null;

  constructor(root) {
    this.root = root;
    root.addEventListener("input", () => {
      this.stopPlayback();
      this.showFrames();
    });
    root.addEventListener("change", ({ target }) => this.commitValue(target));
    root.addEventListener("click", ({ target }) => this.handleButton(target.closest("button[data-input]")));
  }

  setMarkup(markup) {
    // Components load in any order, and another one defines window.dtree.
    cancelAnimationFrame(this.retryRequest);
    if (this.usesQueryParams && !window.dtree) {
      this.retryRequest = requestAnimationFrame(() => this.setMarkup(markup));
      return;
    }
    if (markup === this.markup) return;
    this.markup = markup;
    const template = document.createElement("template");
    template.innerHTML = markup;
    this.stopPlayback();
    morph(this.root, template.content);
    this.restoreValues();
  }

  restoreValues() {
    const values = this.usesQueryParams ? window.dtree.getQueryParams() : {};
    for (const input of this.root.querySelectorAll("input")) {
      if (input.type === "radio") input.checked = input.defaultChecked;
      else input.value = values[input.name] ?? input.defaultValue;
    }
    for (const radio of this.root.querySelectorAll("input[type=radio]")) {
      if (radio.value === values[radio.name]) radio.checked = true;
    }
    this.showFrames();
  }

  showFrames() {
    for (const input of this.root.querySelectorAll(INPUT_SELECTOR)) {
      const attribute = `data-when-${input.name}`;
      let label = input.value + (input.dataset.unit ?? "");
      for (const frame of this.root.querySelectorAll(`[${attribute}]`)) {
        const isVisible = frame.getAttribute(attribute).split(" ").includes(input.value);
        frame.toggleAttribute("hidden", !isVisible);
        if (isVisible) label = frame.dataset.label ?? label;
      }
      for (const button of this.root.querySelectorAll(`[data-input="${input.name}"][data-value]`)) {
        button.setAttribute("aria-current", button.dataset.value === input.value);
      }
      this.root.style.setProperty(`--${input.name}`, input.value);
      if (input.type === "range") {
        input.setAttribute("aria-valuetext", label);
        input.parentElement.querySelector("output").textContent = label;
      }
    }
    this.root.dispatchEvent(new CustomEvent("frameschange", { bubbles: true }));
  }

  commitValue(input) {
    this.showFrames();
    // Not on every "input" event: browsers limit how often the history entry may be replaced.
    if (this.usesQueryParams) window.dtree.setQueryParams({ [input.name]: input.value }, { rerun: false });
  }

  handleButton(button) {
    if (!button) return;
    const { input: name, value, step } = button.dataset;
    const slider = this.root.querySelector(`input[name="${name}"]`);
    const wasPlaying = this.timer !== null;
    this.stopPlayback();
    if (value !== undefined) slider.value = value;
    else if (step !== undefined) slider.stepUp(Number(step));
    else if (!wasPlaying) return this.startPlayback(button, slider);
    this.commitValue(slider);
  }

  startPlayback(button, slider) {
    const advanceFrame = () => {
      if (slider.value === slider.max) slider.value = slider.min;
      else slider.stepUp();
      this.showFrames();
      if (slider.value !== slider.max) return;
      this.stopPlayback();
      this.commitValue(slider);
    };
    button.setAttribute("aria-pressed", true);
    this.timer = setInterval(advanceFrame, Number(button.dataset.interval));
    advanceFrame();
  }

  stopPlayback() {
    clearInterval(this.timer);
    this.timer = null;
    this.root.querySelector("[data-interval][aria-pressed=true]")?.setAttribute("aria-pressed", false);
  }
}

export default function ({ parentElement, data }) {
  const root = parentElement.querySelector(".view") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "view";
  const player = (root.player ??= new FramePlayer(root));
  player.usesQueryParams = data.uses_query_params;
  player.setMarkup(data.markup);

  const handleHistoryNavigation = () => player.usesQueryParams && player.restoreValues();
  addEventListener("popstate", handleHistoryNavigation);
  return () => removeEventListener("popstate", handleHistoryNavigation);
}
