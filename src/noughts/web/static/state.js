// All that the page shows follows from one state, which is kept in the address.
//
// The state has the fields of a table, `aside`, `lessons`, and the settings below. A table is one
// game with its players. `aside` holds the tables of the games that are not on the board.
import { History } from "./history.js";
import { Lessons } from "./lessons.js";

export const YOU = "";
export const BEST = "best";
export const PUPIL = "your pupil";
export const SEATS = ["x", "o"];
export const SOLVED_GAME = "tictactoe";

const GAMES = [SOLVED_GAME, "ultimate", "ultimate-count"];
const TIMES = ["10", "200", "2000"];
// In the address, this and a start's name hold the steps of a start other than the chosen one.
const STEPS_FROM = "steps-from-";

// Each is text, as in the address. A blank leaves the choice to the page.
const SETTINGS = {
  game: SOLVED_GAME,
  time: "200",
  view: "",
  adviser: "",
  learner: "",
  snapshot: "",
  method: "",
  tournament: "",
  player: "",
  page: "0",
  listed: "",
  victim: "",
};

export const NEW_TABLE = {
  x: YOU,
  o: BEST,
  // Whether the agents wait for "Play on".
  paused: false,
  // The agent whose view was shown when it left its seat.
  followed: "",
  // The path of the saved game that is open, and how many of its moves are on the board.
  replay: "",
  step: 0,
  // Whether the board shows `history` although a saved game is open.
  branch: false,
  history: new History(),
};

export function tableOf(state) {
  return Object.fromEntries(Object.keys(NEW_TABLE).map((key) => [key, state[key]]));
}

export function isWatched(table) {
  return SEATS.every((seat) => table[seat] !== YOU);
}

export function fromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = { ...SETTINGS, ...readTable(given), lessons: readLessons(given), aside: {} };
  for (const key of Object.keys(SETTINGS)) {
    state[key] = given.get(key) ?? SETTINGS[key];
  }
  if (!TIMES.includes(state.time)) state.time = SETTINGS.time;
  for (const game of GAMES.filter((name) => given.has(name))) {
    state.aside[game] = readTable(new URLSearchParams(given.get(game)));
  }
  return state;
}

export function toAddress(state) {
  const fields = [
    ...changedFields(state, SETTINGS),
    ...GAMES.map((game) => [game, textOf(tableFields(state.aside[game] ?? NEW_TABLE))]),
    ...lessonFields(state.lessons),
  ];
  const text = textOf([...fields.filter(([, value]) => value), ...tableFields(state)]);
  const address = location.pathname + (text && `#${text}`);
  if (address !== location.pathname + location.hash) history.replaceState(null, "", address);
}

function readTable(given) {
  const moves = listOf(given.get("moves"));
  const history = new History(
    moves,
    countOf(given.get("ply"), moves.length),
    countOf(given.get("inherited"), 0),
  );
  const seats = { x: given.get("x") ?? NEW_TABLE.x, o: given.get("o") ?? NEW_TABLE.o };
  const replay = given.get("replay") ?? "";
  return {
    ...seats,
    // An agent that moved as the page opened would replace the moves that are not on the board.
    paused: !history.isAtEnd || (isWatched(seats) && Boolean(given.get("paused"))),
    followed: given.get("followed") ?? "",
    replay: /^(beaten|game)\?/.test(replay) ? replay : "",
    step: countOf(given.get("step"), 0),
    branch: Boolean(given.get("branch")),
    history,
  };
}

function tableFields(table) {
  return changedFields(tableAsText(table), tableAsText(NEW_TABLE));
}

function tableAsText({ x, o, paused, followed, replay, step, branch, history }) {
  return {
    x,
    o,
    paused: paused ? "1" : "",
    followed,
    replay,
    step: `${step}`,
    branch: branch ? "1" : "",
    inherited: `${history.inherited}`,
    ply: history.isAtEnd ? "" : `${history.ply}`,
    moves: history.moves.join("."),
  };
}

function readLessons(given) {
  const start = given.get("start") ?? "";
  const stepsByStart = new Map();
  for (const [key, steps] of given) {
    if (key.startsWith(STEPS_FROM)) stepsByStart.set(key.slice(STEPS_FROM.length), listOf(steps));
  }
  stepsByStart.set(start, listOf(given.get("steps")));
  return new Lessons({ start, stepsByStart, isUndone: Boolean(given.get("undone")) });
}

function lessonFields({ start, stepsByStart, isUndone }) {
  const fields = [
    ["start", start],
    ["undone", isUndone ? "1" : ""],
  ];
  for (const [name, steps] of stepsByStart) {
    fields.push([name === start ? "steps" : STEPS_FROM + name, steps.join(".")]);
  }
  return fields;
}

function changedFields(values, defaults) {
  const changed = Object.keys(defaults).filter((key) => values[key] !== defaults[key]);
  return changed.map((key) => [key, values[key]]);
}

function textOf(fields) {
  return new URLSearchParams(fields).toString();
}

function listOf(text) {
  return (text ?? "").split(".").filter(Boolean);
}

export function countOf(text, otherwise) {
  return /^\d+$/.test(text) ? Number(text) : otherwise;
}
