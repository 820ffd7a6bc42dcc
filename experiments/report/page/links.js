// Offers each figure's files, and leads from a cell of a table or a figure to its runs.
"use strict";

/**
 * @param {HTMLElement} figure
 * @returns {void}
 */
function offerFiles(figure) {
  const [svg, csv] = Array.from(figure.querySelectorAll("a[download]"));
  const drawing = new XMLSerializer().serializeToString(/** @type {Node} */ (figure.querySelector("svg")));
  svg.setAttribute("href", "data:image/svg+xml;charset=utf-8," + encodeURIComponent(drawing));
  const table = JSON.parse(figure.dataset.csv || "");
  csv.setAttribute("href", "data:text/csv;charset=utf-8," + encodeURIComponent(table));
}

/**
 * @param {string} anchor
 * @returns {void}
 */
function openAnchor(anchor) {
  const target = document.getElementById(anchor);
  if (!(target instanceof HTMLDetailsElement)) return;
  target.open = true;
  target.scrollIntoView();
}

document.querySelectorAll("figure").forEach(offerFiles);
document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("[data-anchor], a[href^='#']");
  if (link === null) return;
  const anchor = link.getAttribute("data-anchor") || String(link.getAttribute("href")).slice(1);
  window.location.hash = anchor; // so that the browser's Back returns
  openAnchor(anchor);
});
openAnchor(window.location.hash.slice(1));
