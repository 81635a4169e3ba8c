// Brings the document up to date in place. Replacing nodes would drop the reader's selection and focus.

/**
 * @param {string} key What the node stands for, by which it is known again among its siblings.
 * @param {HTMLElement} node
 * @returns {HTMLElement}
 */
export function keyed(key, node) {
  node.dataset.key = key;
  return node;
}

/**
 * @param {Node} node
 * @returns {string}
 */
function identityOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute('data-key') ?? node.classList[0]}`;
}

/**
 * Replaces only the part that differs, so that a selection keeps its ends.
 * @param {Text} old
 * @param {string} text
 */
function patchText(old, text) {
  const { data } = old;
  if (data === text) return;
  const shorter = Math.min(data.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && data[head] === text[head]) head++;
  while (head + tail < shorter && data.at(-1 - tail) === text.at(-1 - tail)) tail++;
  old.replaceData(head, data.length - head - tail, text.slice(head, text.length - tail));
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 */
function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The security policy forbids setting it as an attribute.
    if (name === 'style') old.style.cssText = value;
    else old.setAttribute(name, value);
  }
}

/**
 * @param {Node} old
 * @param {Node} fresh Of the same identity.
 * @returns {Node} `old`
 */
function patch(old, fresh) {
  if (old instanceof Text) {
    patchText(old, fresh.textContent ?? '');
  } else if (!old.isEqualNode(fresh)) {
    patchAttributes(/** @type {HTMLElement} */ (old), /** @type {HTMLElement} */ (fresh));
    patchChildren(old, [...fresh.childNodes]);
  }
  return old;
}

/**
 * Moving a node unselects it too, so others go round the ones that are selected.
 * @param {Node} parent
 * @param {Node[]} wanted In order, with every child that `parent` has.
 */
function arrange(parent, wanted) {
  const selection = getSelection();
  wanted.forEach((node, index) => {
    if (parent.childNodes[index] === node) return;
    if (node.parentNode === parent && selection?.containsNode(node, true)) {
      while (parent.childNodes[index] !== node) parent.childNodes[index].remove();
    } else {
      parent.insertBefore(node, parent.childNodes[index] ?? null);
    }
  });
}

/**
 * @param {Node} parent
 * @param {Node[]} children What it should hold.
 */
export function patchChildren(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const unclaimed = new Map();
  for (const old of parent.childNodes) {
    const identity = identityOf(old);
    unclaimed.set(identity, [...(unclaimed.get(identity) ?? []), old]);
  }
  const wanted = children.map((fresh) => {
    const old = unclaimed.get(identityOf(fresh))?.shift();
    return old ? patch(old, fresh) : fresh;
  });
  for (const old of [...unclaimed.values()].flat()) old.remove();
  arrange(parent, wanted);
}
