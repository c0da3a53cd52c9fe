// What the person and the agents do. Each action changes the state, and then all is drawn again.
import { Board } from "./board.js";
import { draw, ui } from "./draw.js";
import { Answers, ask, query } from "./server.js";
import { PUPIL, YOU, fromAddress, list, sceneOf, toAddress } from "./state.js";

const WATCHING_PAUSE = 500;
const NEW_GAME = { moves: "", ply: "", replay: "", branch: "", paused: "" };

const answers = new Answers(update);
const board = new Board(ui.board, (move) => act(play, move));
let state = fromAddress();
let scene, timer;
// These last until the next action: what a button reported, how to try it again, and the state before a seat's change.
let passing = {};

function update() {
  const faults = passing.error ? [passing.error] : [];
  const need = (path, body) => {
    const { answer, error } = answers.get(path, body);
    if (error) faults.push(error);
    return answer;
  };
  scene = sceneOf(state, need);
  const move = scene.agentMoves && need("move", scene.question(scene.player))?.move;
  const isSeen = draw(board, state, scene, need, faults, passing.notice);
  toAddress(state);
  clearTimeout(timer);
  if (move && isSeen) timer = setTimeout(() => agentPlays(move), scene.watching ? WATCHING_PAUSE : 0);
}

function agentPlays(move) {
  answers.forget(({ path }) => path === "move");
  state = { ...state, ...after(move) };
  update();
}

// An action returns the changes to make. A slow one returns a promise of them.
function act(action, given) {
  const before = passing;
  passing = {};
  const apply = (changes) => {
    state = { ...state, ...changes };
    answers.forget(({ error }) => error);
    update();
  };
  const changes = action(given, before);
  if (!changes?.then) return apply(changes);
  const again = action === actions.click.retry ? before.again : () => action(given);
  changes.catch((error) => void Object.assign(passing, { error: error.message, again })).then(apply);
}

// The pupil learns from each game that ends with it in a seat.
function after(move) {
  const { moves, position, seats, teaching, lessons } = scene;
  const line = [...moves, move];
  const learning = teaching && position.finishing.includes(move) ? ["x", "o"].filter((seat) => seats[seat] === PUPIL) : [];
  return { moves: line.join("."), ply: "", steps: [...lessons.steps, ...learning.map((seat) => seat + line.join(""))].join(".") };
}

// Leaves a saved game at this move, with agents in the seats of its players.
function branched() {
  const { record, game, moves, ply, seat } = scene;
  return record && { game, moves: moves.join("."), ply: "", branch: `${ply}`, x: seat(record.x), o: seat(record.o) };
}

function play(move) {
  if (scene.player !== YOU || !scene.position?.legal.includes(move)) return;
  return { ...branched(), ...(scene.record && { [scene.position.mover]: YOU }), ...after(move) };
}

// Arrow keys pass through every choice of a list, so what an agent played on the way is taken back.
function changeSeat({ id, value }, { held }) {
  passing.held = held?.id === id ? held : { id, state: { ...state, ...branched() } };
  return { ...passing.held.state, [id]: value, paused: "1" };
}

function undo() {
  const { record, watching, seats, moves } = scene;
  if (record) return { ply: `${Math.max(moves.length - 1, 0)}` };
  const own = moves.findLastIndex((_, ply) => watching || seats["xo"[ply % 2]] === YOU);
  return own < 0 ? {} : { moves: moves.slice(0, own).join("."), ply: "", paused: "1" };
}

async function openReplay(replay) {
  const { game } = await ask(replay);
  ui.forward.focus();
  ui.table.scrollIntoView();
  return { ...NEW_GAME, game, replay, ply: "0" };
}

const setting = (key, more) => ({ value }) => ({ [key]: value, ...more });

const actions = {
  click: {
    undo,
    new: () => ({ ...NEW_GAME, game: scene.game }),
    forward: () => ({ ply: scene.ply + 1 < scene.line.length ? `${scene.ply + 1}` : "" }),
    moves: ({ dataset }) => dataset.ply && { ply: dataset.ply },
    back: () => ({ ply: state.branch, branch: "", moves: "" }),
    pause: () => ({ paused: state.paused ? "" : "1" }),
    retry: (_, { again }) => again?.(),
    "open-beaten": () => openReplay(query("beaten", { agent: ui.victim.value })),
    "open-saved": () => openReplay(query("game", { tournament: ui.tournament.value, number: ui["saved-game"].value })),
    earlier: () => ({ page: `${Math.max(Number(state.page) - 1, 0)}` }),
    later: () => ({ page: `${Number(state.page) + 1}` }),
    teach: () => ({ ...NEW_GAME, learner: "", ...(!scene.teaching && { x: YOU, o: PUPIL }) }),
    forget: () => ({ steps: list(state.steps).slice(0, -1).join(".") }),
    async download() {
      const { file, text } = await ask("values", scene.question(scene.adviser));
      const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
      Object.assign(document.createElement("a"), { href, download: file }).click();
    },
  },
  submit: {
    practise: () => ({ steps: [...list(state.steps), `p${ui.games.valueAsNumber}`].join(".") }),
    async save() {
      const { agent } = await ask("save", { lessons: scene.lessons, name: ui.name.value.trim() });
      passing.notice = `Saved as ${agent}. It is in the lists now, and any command takes that path.`;
      answers.forget(({ path }) => path === "options");
    },
    async "set-board"() {
      const { moves } = await ask(query("moves", { board: ui.typed.value }));
      if (!moves) throw new Error("No game reaches that board.");
      return { ...NEW_GAME, x: YOU, o: YOU, moves: moves.join(".") };
    },
  },
  input: { snapshot: setting("snapshot") },
  change: {
    x: changeSeat,
    o: changeSeat,
    game: setting("game", NEW_GAME),
    time: setting("time"),
    adviser: ({ value }) => ({ adviser: value, learner: "", view: scene.learner ? "1" : state.view }),
    "show-view": ({ checked }) => ({ view: checked ? "1" : "", learner: checked ? state.learner : "" }),
    learner: ({ value }) => ({ learner: value, snapshot: "0", ...(value && !scene.record && { x: YOU, o: YOU }) }),
    victim: setting("victim"),
    tournament: setting("tournament", { player: "", page: "0" }),
    player: setting("player", { page: "0" }),
    "saved-game": setting("listed"),
    start: setting("start"),
    method: setting("method"),
  },
};
for (const [kind, handlers] of Object.entries(actions)) {
  for (const [id, action] of Object.entries(handlers)) {
    ui[id].addEventListener(kind, (event) => {
      if (kind === "submit") event.preventDefault();
      act(action, event.target);
    });
  }
}
addEventListener("hashchange", () => act(fromAddress));
update();
