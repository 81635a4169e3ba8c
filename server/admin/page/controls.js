// Buttons are redrawn with the rest of their panel, so the panel listens for them.
import { byId, count, element } from './markup.js';
import { keyed } from './patch.js';

/**
 * @param {string} name
 * @param {string} value
 * @param {...import('./markup.js').Child} label
 * @returns {HTMLButtonElement}
 */
export function button(name, value, ...label) {
  const node = keyed(`${name} ${value}`, element('button.quiet', ...label));
  return Object.assign(/** @type {HTMLButtonElement} */ (node), { type: 'button', name, value });
}

/**
 * @param {string} id Of the panel.
 * @param {string} name Of its buttons.
 * @param {(value: string) => void} handle
 */
export function onPress(id, name, handle) {
  byId(id).addEventListener('click', ({ target }) => {
    const pressed = /** @type {Element} */ (target).closest('button');
    if (pressed?.name === name) handle(pressed.value);
  });
}

/**
 * @param {string[]} regions
 * @returns {HTMLElement[]} The options of a list that filters by region.
 */
export function regionOptions(regions) {
  return ['', ...regions].map((name) => keyed(name, new Option(name || 'All regions', name)));
}

// Shows a long list a page at a time.
export class Pager {
  page = 0;

  /**
   * @param {string} id Of the panel.
   * @param {number} size
   * @param {() => void} redraw
   */
  constructor(id, size, redraw) {
    this.size = size;
    onPress(id, 'page', (move) => {
      const pages = { First: 0, Previous: this.page - 1, Next: this.page + 1, Last: Infinity };
      this.page = pages[/** @type {keyof pages} */ (move)];
      redraw();
    });
  }

  /**
   * @template T
   * @param {T[]} items
   * @param {(item: T) => HTMLElement} row
   * @param {boolean} whole Whether those are all that there are.
   * @returns {HTMLElement[]}
   */
  rows(items, row, whole = true) {
    const last = Math.max(Math.ceil(items.length / this.size) - 1, 0);
    this.page = Math.min(Math.max(this.page, 0), last);
    const start = this.page * this.size;
    const rows = items.slice(start, start + this.size).map((item) => row(item));
    if (last === 0) return rows;
    /** @type {(move: string, end: number) => HTMLElement} */
    const mover = (move, end) => Object.assign(button('page', move, move), { disabled: this.page === end });
    const range = `${count(start + 1)}–${count(start + rows.length)}`;
    return [...rows, element('nav.pager',
      element('span.faint', whole ? `${range} of ${count(items.length)}` : range),
      mover('First', 0), mover('Previous', 0), mover('Next', last), mover('Last', last))];
  }
}
