// Turns the figures over time into plots that zoom together, and say what each point is.
"use strict";

/**
 * @typedef {[number, number, number, string]} PlotPoint its time, its value, its length and a note
 *
 * @typedef {object} PlotSeries
 * @property {string} name
 * @property {string} colour
 * @property {boolean} isLine
 * @property {boolean} isHollow
 * @property {number} size of a point, in pixels
 * @property {PlotPoint[]} points
 *
 * @typedef {object} Plot
 * @property {string} label
 * @property {boolean} isLog
 * @property {?number} most
 * @property {number} seconds the length of the log
 * @property {?number} goal
 * @property {[number, number][]} greyed
 * @property {PlotSeries[]} series
 *
 * @typedef {any} Graph a Dygraph, whose package has no types
 */

/** @type {Graph[]} */
const graphs = [];

/**
 * @param {?number[]} seconds
 * @returns {void}
 */
function zoomAll(seconds) {
  for (const graph of graphs) graph.updateOptions({dateWindow: seconds || graph.wholeWindow});
}

/**
 * The library wants one table for all series, in the order of time.
 * @param {Plot} plot
 * @returns {{cells: (?number)[], note: string}[]}
 */
function rowsOf(plot) {
  const rows = plot.series.flatMap((series, column) =>
    series.points.map(([time, value, , note]) => ({
      cells: [time, ...plot.series.map((_, other) => (other === column ? value : null))],
      note: note || `${series.name} at ${time.toFixed(3)} s: ${Number(value.toPrecision(3))}`,
    })));
  return rows.sort((a, b) => Number(a.cells[0]) - Number(b.cells[0]));
}

/**
 * It stays the same under a zoom, so that the goal is always in sight.
 * @param {Plot} plot
 * @returns {number[]}
 */
function rangeOf(plot) {
  const values = plot.series.flatMap((series) => series.points.map((point) => point[1]));
  if (plot.goal !== null) values.push(plot.goal);
  const highest = values.reduce((a, b) => Math.max(a, b));
  if (plot.isLog) return [values.reduce((a, b) => Math.min(a, b)) / 1.5, highest * 1.8];
  const most = plot.most || highest * 1.08 || 1;
  return [-0.03 * most, most];
}

/**
 * Draws what is no point: the time that is not measured, the spans and the goal.
 * @param {Plot} plot
 * @param {CanvasRenderingContext2D} pen
 * @param {{x: number, y: number, w: number, h: number}} area
 * @param {Graph} graph
 * @returns {void}
 */
function drawUnder(plot, pen, area, graph) {
  /** @type {(from: number, to: number, top: number, height: number) => void} */
  const band = (from, to, top, height) =>
    pen.fillRect(graph.toDomXCoord(from), top, graph.toDomXCoord(to) - graph.toDomXCoord(from), height);
  pen.fillStyle = "#ececec";
  for (const [from, to] of plot.greyed) band(from, to, area.y, area.h);
  for (const series of plot.series) {
    pen.fillStyle = series.colour;
    for (const [time, value, length] of series.points) {
      if (length > 0) band(time, time + length, graph.toDomYCoord(value) - 2, 4);
    }
  }
  if (plot.goal === null) return;
  pen.fillStyle = "#b00020";
  // On whole pixels, or the line would be blurred at some heights.
  pen.fillRect(area.x, Math.round(graph.toDomYCoord(plot.goal)) - 1, area.w, 2);
  pen.font = "12px sans-serif";
  pen.fillText(`goal, ${plot.goal} ms`, area.x + 6, graph.toDomYCoord(plot.goal) - 4);
}

/** @type {(graph: Graph, name: string, pen: CanvasRenderingContext2D, x: number, y: number, colour: string, size: number) => void} */
const drawRing = (_graph, _name, pen, x, y, colour, size) => {
  pen.strokeStyle = colour;
  pen.lineWidth = 1;
  pen.beginPath();
  pen.arc(x, y, size, 0, 2 * Math.PI);
  pen.stroke();
};

/**
 * @param {Plot} plot
 * @returns {HTMLElement}
 */
function keyOf(plot) {
  const key = Object.assign(document.createElement("p"), {className: "key"});
  key.appendChild(document.createElement("span")).textContent = plot.label + ":";
  for (const series of plot.series) {
    const swatch = document.createElement("i");
    if (!series.isHollow) swatch.style.background = series.colour;
    key.appendChild(document.createElement("span")).append(swatch, series.name);
  }
  return key;
}

/**
 * @param {HTMLElement} figure
 * @returns {void}
 */
function addPlot(figure) {
  const plot = /** @type {Plot} */ (JSON.parse(figure.dataset.plot || ""));
  const rows = rowsOf(plot);
  const live = Object.assign(document.createElement("div"), {className: "live"});
  const place = Object.assign(document.createElement("div"), {className: "plot"});
  const readout = Object.assign(document.createElement("output"), {className: "readout"});
  live.append(keyOf(plot), place, readout);
  figure.prepend(live);
  figure.classList.add("zooms");

  /** @type {(value: number) => string} */
  const brief = (value) => String(Number(value.toPrecision(7)));
  // The library takes labels for HTML, so it sees only the numbers of the series.
  const series = plot.series.map((one, column) => [`s${column}`, {
    color: one.colour,
    strokeWidth: one.isLine ? 1.3 : 0,
    drawPoints: !one.isLine,
    pointSize: one.size,
    ...(one.isHollow ? {drawPointCallback: drawRing} : {}),
  }]);
  const whole = [0, plot.seconds * 1.005];
  const graph = new /** @type {any} */ (window).Dygraph(place, rows.map((row) => row.cells), {
    labels: ["s", ...series.map(([label]) => label)],
    series: Object.fromEntries(series),
    dateWindow: whole,
    valueRange: rangeOf(plot),
    logscale: plot.isLog,
    connectSeparatedPoints: true,
    legend: "never",
    gridLineColor: "#d5d5d5",
    axisLabelFontSize: 12,
    axes: {
      x: {drawGrid: false, axisLabelFormatter: (/** @type {number} */ time) => brief(time) + "\u00a0s"},
      y: {axisLabelWidth: 44, axisLabelFormatter: brief, pixelsPerLabel: 26},
    },
    highlightCircleSize: 4,
    highlightSeriesOpts: {},
    highlightSeriesBackgroundAlpha: 1,
    /** @type {(event: Event, x: number, points: unknown, row: number) => void} */
    highlightCallback: (_event, _x, _points, row) => {
      readout.textContent = rows[row] ? rows[row].note : "";
    },
    /** @type {(pen: CanvasRenderingContext2D, area: any, self: Graph) => void} */
    underlayCallback: (pen, area, self) => drawUnder(plot, pen, area, self),
    /** @type {(self: Graph) => void} */
    drawCallback: (self) => follow(self, figure),
  });
  graph.wholeWindow = whole;
  graphs.push(graph);
}

let isFollowing = false;

/**
 * Gives every plot the span that this one has just been drawn with.
 * @param {Graph} leader
 * @param {HTMLElement} figure
 * @returns {void}
 */
function follow(leader, figure) {
  figure.dataset.window = leader.xAxisRange().join();
  if (isFollowing || !graphs.includes(leader)) return;
  isFollowing = true;
  zoomAll(leader.isZoomed("x") ? leader.xAxisRange() : null);
  isFollowing = false;
}

document.querySelectorAll("figure").forEach((figure) => {
  if (figure.dataset.plot) addPlot(figure);
});
document.querySelectorAll("button").forEach((button) => {
  if (!button.dataset.zoom) return;
  const seconds = JSON.parse(button.dataset.zoom);
  button.onclick = () => {
    zoomAll(seconds);
    if (seconds !== null) /** @type {Element} */ (document.querySelector(".zooms")).scrollIntoView();
  };
});
