// Edits a grid in the query parameter `edit`, whose format editors.py describes. Each click sends the whole
// edit, so a quick click cannot be lost.
const MAX_INTENSITY = 16;

// Components load in any order, and another one defines window.dtree.
while (!window.dtree) await new Promise(requestAnimationFrame);

function readPixels({ original, edit_key }) {
  const [key, ...edits] = (window.dtree.getQueryParams().edit ?? "").split("_");
  const intensities = Object.fromEntries(key === edit_key ? edits.map((edit) => edit.split(".").map(Number)) : []);
  return original.map((intensity, index) => (intensities[index] >= 0 ? Math.min(intensities[index], MAX_INTENSITY) : intensity));
}

function writePixels({ original, edit_key }, pixels) {
  const edits = pixels.flatMap((intensity, index) => (intensity === original[index] ? [] : [`${index}.${intensity}`]));
  window.dtree.setQueryParams({ edit: edits.length ? [edit_key, ...edits].join("_") : null });
}

// A marked pixel takes its target, an edited one is restored, and any other is filled or emptied.
function getNextIntensity({ original, target }, pixels, index) {
  if (target && target[index] !== pixels[index]) return target[index];
  if (pixels[index] !== original[index]) return original[index];
  return pixels[index] < MAX_INTENSITY / 2 ? MAX_INTENSITY : 0;
}

// Every pixel that differs from the target grid is marked, so clicking the marked ones always reaches it.
function renderPixels(root, data) {
  const pixels = readPixels(data);
  root.querySelectorAll("[data-pixel]").forEach((button, index) => {
    const intensity = pixels[index];
    const target = data.target?.[index] ?? intensity;
    button.style.setProperty("--intensity", intensity);
    button.classList.toggle("dark", intensity > MAX_INTENSITY / 2);
    button.classList.toggle("increase", target > intensity);
    button.classList.toggle("decrease", target < intensity);
    button.lastElementChild.textContent = target === intensity ? intensity : `${intensity}→${target}`;
  });
}

export default function ({ parentElement, data }) {
  const root = parentElement.querySelector(".view") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "view";
  if (root.markup !== data.markup) {
    const template = document.createElement("template");
    template.innerHTML = root.markup = data.markup;
    morph(root, template.content);
  }
  renderPixels(root, data);
  root.onclick = ({ target }) => {
    const { pixel, grid } = target.closest("button")?.dataset ?? {};
    if (grid) writePixels(data, data[grid]);
    else if (pixel) {
      const pixels = readPixels(data);
      writePixels(data, pixels.with(Number(pixel), getNextIntensity(data, pixels, Number(pixel))));
    }
    renderPixels(root, data);
  };
}
