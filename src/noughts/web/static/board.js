// Draws the board and an agent's view of it. All text goes in as text, never as markup.
import { element, htmlTable, signed } from "./dom.js";

const OWNERS = { x: "X", o: "O", draw: "=" };
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const TRUTH = { 1: "win", 0: "draw", "-1": "loss" };
const COLUMNS = {
  probability: ["Plays it", (value) => `${Math.round(100 * value)}%`],
  visits: ["Visits", (value) => value.toLocaleString("en")],
  value: ["Value", signed],
  prediction: ["Score", (value) => value.toFixed(2)],
  proof: ["Proven", (value) => TRUTH[value]],
  true_value: ["True value", (value) => TRUTH[value]],
};

// An agent that plays at random may choose any of several.
function isChoice(view, move) {
  return move === view.move || view.moves[move]?.probability > 0;
}

export class Board {
  constructor(root, onMove) {
    this.root = root;
    this.onMove = onMove;
    root.addEventListener("keydown", (event) => this.walk(event));
  }

  // The buttons last as long as the size does, so that the keyboard keeps its place.
  build(size) {
    this.size = size;
    this.cells = [];
    const whole = element("div", "grid");
    this.smallBoards = Array.from({ length: size === 9 ? 9 : 0 }, () =>
      element("div", "grid small"),
    );
    whole.append(...this.smallBoards);
    for (let index = 0; index < size * size; index++) {
      const [row, column] = [Math.floor(index / size), index % size];
      const cell = Object.assign(element("button"), { type: "button", tabIndex: -1 });
      cell.dataset.move = size === 9 ? `${row}${column}` : `${index}`;
      cell.addEventListener("click", () => this.onMove(cell.dataset.move));
      cell.addEventListener("focus", () => this.enterAt(cell));
      (this.smallBoards[3 * Math.floor(row / 3) + Math.floor(column / 3)] ?? whole).append(cell);
      this.cells.push(cell);
    }
    this.root.replaceChildren(whole);
    this.enterAt(this.cells[(size * size - 1) / 2]);
  }

  // The whole board is one stop for the Tab key.
  enterAt(chosen) {
    for (const cell of this.cells) cell.tabIndex = cell === chosen ? 0 : -1;
  }

  walk(event) {
    const index = this.cells.indexOf(event.target);
    if (event.key.toLowerCase() === "n" && !event.ctrlKey && !event.metaKey) {
      const onwards = [...this.cells.slice(index + 1), ...this.cells];
      onwards.find((cell) => cell.classList.contains("legal"))?.focus();
    }
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    const [down, right] = STEPS[event.key];
    const wrap = (value) => (value + this.size) % this.size;
    this.cells[
      wrap(Math.floor(index / this.size) + down) * this.size + wrap(index + right)
    ].focus();
  }

  draw(position, last, view) {
    const size = Math.sqrt(position.cells.length);
    if (size !== this.size) this.build(size);
    this.smallBoards.forEach((small, index) => {
      const state = position.boards[index];
      small.classList.toggle("playable", state === "playable");
      small.classList.toggle("winning", position.line.includes(index));
      if (state in OWNERS) small.dataset.owner = OWNERS[state];
      else delete small.dataset.owner;
    });
    this.cells.forEach((cell, index) => {
      const [move, mark] = [cell.dataset.move, position.cells[index].replace(".", "")];
      const flags = {
        legal: position.legal.includes(move),
        last: move === last,
        choice: Boolean(view) && isChoice(view, move),
      };
      flags.winning = size === 3 && position.line.includes(index);
      const set = Object.keys(flags).filter((flag) => flags[flag]);
      cell.className = ["cell", mark, ...set].join(" ");
      cell.textContent = mark.toUpperCase();
      const note = view?.moves[move] ? summary(view.moves[move], flags.choice, size) : "";
      if (note) cell.append(element("small", "", note));
      const owner = cell.parentElement.dataset.owner;
      const words = [
        size === 9 ? `Row ${move[0]}, column ${move[1]}` : `Cell ${move}`,
        mark.toUpperCase() || (flags.legal ? "playable" : "empty"),
        flags.last && "the last move",
        (flags.winning || cell.parentElement.classList.contains("winning")) &&
          "in the winning line",
        owner && (owner === "=" ? "in a drawn board" : `in a board won by ${owner}`),
        note,
      ];
      cell.ariaLabel = words.filter(Boolean).join(", ");
      cell.ariaDisabled = !flags.legal;
    });
  }
}

function summary(figures, chosen, size) {
  const shown = (key) => (figures[key] == null ? "" : COLUMNS[key][1](figures[key]));
  const star = chosen ? "★" : "";
  if (size === 9) return [star, shown("value").replace("0.", ".")].filter(Boolean).join("\n");
  const opinion = shown("value") || shown("prediction") || shown("probability");
  return `${star} ${opinion}\ntrue: ${shown("true_value")}`.trim();
}

export function viewTable(view, agent) {
  const moves = Object.entries(view.moves);
  moves.sort(([a, ofA], [b, ofB]) => (ofB.visits ?? 0) - (ofA.visits ?? 0) || a.localeCompare(b));
  const keys = Object.keys(COLUMNS).filter((key) => moves.some(([, row]) => row[key] != null));
  const rows = moves.map(([move, row]) => [
    isChoice(view, move) ? `${move} ★` : move,
    ...keys.map((key) => (row[key] == null ? "–" : COLUMNS[key][1](row[key]))),
  ]);
  const note = element(
    "p",
    "quiet",
    view.note ?? `★ marks what ${agent} might play. Higher is better for the mover.`,
  );
  return keys.length
    ? [note, htmlTable(["Move", ...keys.map((key) => COLUMNS[key][0])], rows)]
    : [note];
}
