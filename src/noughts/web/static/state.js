// All that the page shows follows from this state, which is kept in the address.

export const YOU = "";
export const PUPIL = "your pupil";
const GAMES = ["tictactoe", "ultimate", "ultimate-count"];
const TIMES = ["10", "200", "2000"];

// Each is text, as in the address. Lists are joined by dots. A blank is the page's own choice.
const DEFAULTS = {
  game: "tictactoe", time: "200", x: YOU, o: "best", paused: "",
  moves: "", ply: "", // the moves, and how many of them are on the board
  view: "", adviser: "", learner: "", snapshot: "",
  tournament: "", player: "", page: "0", listed: "", victim: "",
  replay: "", branch: "", // the path of a saved game, and the ply at which it was left
  start: "", method: "", steps: "", // what the pupil has been through
};

export const list = (text) => text.split(".").filter(Boolean);

export function fromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = Object.fromEntries(Object.keys(DEFAULTS).map((key) => [key, given.get(key) ?? DEFAULTS[key]]));
  if (!GAMES.includes(state.game)) state.game = DEFAULTS.game;
  if (!TIMES.includes(state.time)) state.time = DEFAULTS.time;
  if (!/^(beaten|game)\?/.test(state.replay)) state.replay = "";
  return state;
}

export function toAddress(state) {
  const changed = Object.entries(state).filter(([key, value]) => value !== DEFAULTS[key]);
  const address = `${location.pathname}${changed.length ? "#" : ""}${new URLSearchParams(changed)}`;
  if (address !== location.pathname + location.hash) history.replaceState(null, "", address);
}

// Works out the rest from the state and the server's answers. What is not known yet is undefined.
export function sceneOf(state, need) {
  const { agents = [], learners = [], tournaments = [] } = need("options") ?? {};
  const record = state.replay && !state.branch ? need(state.replay) : null;
  const game = record?.game ?? state.game;
  const solved = game === "tictactoe";
  const namesFor = (one) => agents.filter(({ games }) => games.includes(one)).map(({ name }) => name);
  const names = [...namesFor(game), ...(solved ? [PUPIL] : [])];
  const best = solved ? "perfect" : "champion";
  const listed = (name) => [name, name.split(":")[0]].find((one) => names.includes(one));
  const seat = (name) => (name === YOU ? YOU : (listed(name) ?? best));
  const seats = record ? { x: record.x, o: record.o } : { x: seat(state.x), o: seat(state.o) };

  const line = record?.moves ?? (record === null ? list(state.moves) : []);
  const ply = /^\d+$/.test(state.ply) ? Math.min(Number(state.ply), line.length) : line.length;
  const moves = line.slice(0, ply);
  const position = agents.length && record !== undefined ? need("position", { game, moves }) : undefined;

  const learner = solved && learners.includes(state.learner) ? state.learner : "";
  const adviser = learner || [state.adviser, seats.o, seats.x, best].map(listed).find(Boolean);
  const lessons = { start: state.start || null, method: state.method || null, steps: list(state.steps) };
  const question = (agent) => ({ game, moves, agent, move_time: Number(state.time), ...(agent === PUPIL && { lessons }) });
  const watching = !record && seats.x !== YOU && seats.o !== YOU;
  const player = record || !position || position.result ? YOU : seats[position.mover];
  return {
    ...{ learners, tournaments, names, tables: namesFor("tictactoe"), record, game, solved, seats, seat },
    ...{ line, ply, moves, position, learner, adviser, lessons, question, watching, player },
    teaching: !record && Object.values(seats).includes(PUPIL),
    agentMoves: player !== YOU && ply === line.length && !(watching && state.paused),
  };
}
