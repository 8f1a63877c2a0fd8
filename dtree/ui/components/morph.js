// Makes the children of `current` equal those of `target` by changing only what differs,
// so that focus, an open <details> and a click in progress all survive new markup.
function morph(current, target) {
  const targetChildren = [...target.childNodes];
  targetChildren.forEach((targetChild, index) => {
    const child = current.childNodes[index];
    if (!child) current.append(targetChild);
    else if (child.nodeName !== targetChild.nodeName || child.id !== targetChild.id) child.replaceWith(targetChild);
    else if (!targetChild.attributes) child.nodeValue = targetChild.nodeValue;
    else if (!child.isEqualNode(targetChild)) {
      copyAttributes(child, targetChild);
      morph(child, targetChild);
    }
  });
  while (current.childNodes.length > targetChildren.length) current.lastChild.remove();
}

function copyAttributes(element, target) {
  for (const { name } of [...element.attributes]) {
    if (!target.hasAttribute(name) && name !== "open") element.removeAttribute(name);
  }
  for (const { name, value } of target.attributes) element.setAttribute(name, value);
  if (target.matches("input")) element.value = target.value;
}
