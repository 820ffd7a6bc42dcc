// Plays the map of the regions through time.
"use strict";

/**
 * @typedef {object} Frame
 * @property {number} seconds
 * @property {string} remark such as that it is not measured
 * @property {string} kinds the first letter of each region's kind
 * @property {string} fill how full each is, in tenths less one
 *
 * @typedef {object} Film
 * @property {Frame[]} frames
 * @property {number} first the frame to show at first
 * @property {string[]} shades one for each of KINDS
 */

const KINDS = ["free", "eden", "survivor", "old", "humongous"];
const MAP_WIDTH = 1080;
const FRAME_MS = 80;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Frame} frame
 * @param {string[]} shades
 * @returns {number[]} how many regions are of each kind
 */
function paint(canvas, frame, shades) {
  const count = frame.kinds.length;
  const side = Math.min(36, Math.floor(MAP_WIDTH / Math.ceil(Math.sqrt(count * 4))));
  const columns = Math.floor(MAP_WIDTH / side);
  canvas.width = MAP_WIDTH;
  canvas.height = side * Math.ceil(count / columns);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const counts = KINDS.map(() => 0);
  for (let i = 0; i < count; ++i) {
    const kind = KINDS.findIndex((name) => name[0] === frame.kinds[i]);
    const left = (i % columns) * side;
    const top = Math.floor(i / columns) * side;
    const filled = Math.round(((side - 2) * (Number(frame.fill[i]) + 1)) / 10);
    pen.fillStyle = shades[kind];
    pen.globalAlpha = kind === 0 ? 1 : 0.3;
    pen.fillRect(left, top, side - 2, side - 2);
    pen.globalAlpha = 1;
    pen.fillRect(left, top + side - 2 - filled, side - 2, filled);
    ++counts[kind];
  }
  return counts;
}

/** @returns {void} */
function startPlayer() {
  const player = /** @type {HTMLElement} */ (document.getElementById("player"));
  const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("map"));
  const slider = /** @type {HTMLInputElement} */ (document.getElementById("time"));
  const button = /** @type {HTMLButtonElement} */ (document.getElementById("play"));
  const moment = /** @type {HTMLOutputElement} */ (document.getElementById("moment"));
  const film = /** @type {Film} */ (JSON.parse(player.dataset.film || ""));
  let timer = 0;

  /** @param {number} index */
  function show(index) {
    const frame = film.frames[index];
    const counts = paint(canvas, frame, film.shades).map((count, kind) => `${count} ${KINDS[kind]}`);
    slider.value = String(index);
    moment.textContent = `${frame.seconds.toFixed(2)} s${frame.remark}: ${counts.join(", ")}`;
  }

  slider.max = String(film.frames.length - 1);
  slider.oninput = () => show(slider.valueAsNumber);
  button.onclick = () => {
    window.clearInterval(timer);
    const advance = () => show((slider.valueAsNumber + 1) % film.frames.length);
    timer = timer === 0 ? window.setInterval(advance, FRAME_MS) : 0;
    button.textContent = timer === 0 ? "Play" : "Pause";
  };
  show(film.first);
}

startPlayer();
