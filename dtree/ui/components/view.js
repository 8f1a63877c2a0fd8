// Shows markup that was rendered in Python.

// An element with data-reveal is scrolled into view, once.
function revealElement(element) {
  if (!element.wasRevealed) element.scrollIntoView({ block: "nearest", behavior: "smooth" });
  element.wasRevealed = true;
}

// Streamlit's containers accept no attributes.
function annotateAnswer(root) {
  const source = root.querySelector("[data-answer-style]");
  const answer = source && document.querySelector(".st-key-answer");
  answer?.setAttribute("role", "status");
  answer?.setAttribute("data-style", source.dataset.answerStyle);
}

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".view") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "view";
  root.setStateValue = setStateValue; // see sendStroke in sync.js
  if (root.markup !== data.markup) {
    const template = document.createElement("template");
    template.innerHTML = data.markup;
    root.markup = data.markup;
    morph(root, template.content);
    root.querySelectorAll("[data-reveal]").forEach(revealElement);
  }
  annotateAnswer(root);
}
