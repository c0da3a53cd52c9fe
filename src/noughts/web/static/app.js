// What the person and the agents do. Each action gives a new state, and then all is drawn again.
import { Board } from "./board.js";
import { ui } from "./dom.js";
import { draw, showBoard } from "./draw.js";
import { History } from "./history.js";
import { sceneOf } from "./scene.js";
import { Answers, ask, query } from "./server.js";
import { PUPIL, SEATS, YOU, countOf, fromAddress, toAddress } from "./state.js";
import * as table from "./table.js";

const MILLISECONDS_BETWEEN_WATCHED_MOVES = 500;

const answers = new Answers(update);
const board = new Board(ui.board, (move) => act(personPlays, move));
let state = fromAddress();
let scene;
let timer;
// What the last action has to say: its `error`, a `notice`, or the name that it `savedAs`.
let outcome = {};
// The arrow keys choose every agent that they pass in a seat's list. While they are in use on the
// seat whose turn it is, this holds that seat and the ply, so that each agent gets that same turn.
let trial = null;

function update() {
  const faults = outcome.error ? [outcome.error] : [];
  const need = (path, body) => {
    const { answer, error } = answers.get(path, body);
    if (error) faults.push(error);
    return answer;
  };
  scene = sceneOf(state, need);
  for (const name of scene.missing) {
    faults.push(`${name} is not one of this game's agents. Choose another from the list.`);
  }
  const next = scene.agentMoves ? stateAfterAgentsMove(need) : undefined;
  const isSeen = draw({ board, state, scene, need, faults, outcome });
  toAddress(state);
  clearTimeout(timer);
  if (next && isSeen) {
    timer = setTimeout(advance, scene.isWatched ? MILLISECONDS_BETWEEN_WATCHED_MOVES : 0, next);
  }
}

// Returns undefined while the agent is thinking.
function stateAfterAgentsMove(need) {
  if (scene.isWatched && state.history.canReplay) return table.replayNextMove(state);
  const answer = need("move", scene.question(scene.player));
  return answer && table.play(state, answer.move, scene.position);
}

function advance(next) {
  // An agent may answer otherwise when the same position comes again.
  answers.forget(({ path }) => path === "move");
  state = next;
  update();
}

// An action returns the new state, or nothing to keep the old. A slow one returns a promise.
function act(action, target) {
  const before = outcome;
  outcome = {};
  if (action !== chooseSeat) trial = null;
  const apply = (next) => {
    state = next ?? state;
    answers.forget(({ error }) => error);
    update();
  };
  const result = action(target, before);
  if (result instanceof Promise) {
    const again = action === retry ? before.again : () => action(target);
    result.then(apply, (error) => {
      outcome = { error: error.message, again };
      apply();
    });
  } else {
    apply(result);
  }
}

function retry(_, { again }) {
  if (scene.missing.length) answers.forget(({ path }) => path === "options");
  return again?.();
}

function personPlays(move) {
  const { player, position } = scene;
  if (player !== YOU || !position?.legal.includes(move)) return;
  const playing = scene.isReplay ? branchOff({ [position.mover]: YOU }) : state;
  return table.play(playing, move, position);
}

// Leaves the saved game with those seats taken, and says if an agent stands in for another.
function branchOff(seats) {
  const branched = { ...table.branchOff(state, scene), ...seats };
  const standIn = SEATS.find((seat) => !(seat in seats) && branched[seat] !== scene.seats[seat]);
  if (standIn) {
    const [agent, absent] = [branched[standIn], scene.seats[standIn]];
    outcome.notice = `${agent} plays ${standIn.toUpperCase()} in place of ${absent}.`;
  }
  return branched;
}

function chooseSeat({ id: seat, value: name }) {
  const seats = { [seat]: name };
  if (scene.record) return table.goTo(branchOff(seats), scene.history.ply);
  const changed = table.changeSeats(state, seats, scene.adviser);
  return trial?.seat === seat ? table.retake(changed, trial.ply) : changed;
}

function noteKeyOnSeat({ key, currentTarget: { id: seat } }) {
  const { history, isReplay } = scene;
  const otherSeat = SEATS.find((other) => other !== seat);
  const movesAtOnce = history.isAtEnd && history.mover === seat && state[otherSeat] === YOU;
  if (key === "Enter") {
    trial = null;
  } else if (movesAtOnce && !isReplay) {
    trial ??= { seat, ply: history.ply };
  }
}

function undo() {
  return scene.isReplay ? table.goTo(state, scene.history.ply - 1) : table.undo(state);
}

function forward() {
  if (!scene.history.isAtEnd) return table.goTo(state, scene.history.ply + 1);
}

async function openReplay(path) {
  const { game } = await ask(path);
  ui.forward.focus({ preventScroll: true });
  showBoard();
  return table.openReplay(table.changeGame(state, game, scene.agents), path);
}

function chooseLearner({ value: learner }) {
  const chosen = { ...state, learner, snapshot: "0" };
  if (!learner || scene.isReplay) return chosen;
  return table.changeSeats(chosen, { x: YOU, o: YOU }, scene.adviser);
}

async function showTypedBoard() {
  const { moves } = await ask(query("moves", { board: ui.typed.value }));
  if (!moves) throw new Error("No game reaches that board.");
  showBoard();
  return { ...table.newGame(state, new History(moves)), x: YOU, o: YOU };
}

async function downloadValues() {
  const { file, text } = await ask("values", scene.question(scene.adviser));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = file;
  link.click();
}

function playThePupil() {
  showBoard();
  const next = { ...table.newGame(state), learner: "", followed: "" };
  return scene.isTeaching ? next : { ...next, x: YOU, o: PUPIL };
}

function practise() {
  const isPractising = ui["practise-now"].ariaDisabled === "true";
  if (!isPractising) return withLessons(state.lessons.afterPractice(ui.games.valueAsNumber));
}

async function savePupil() {
  const { agent } = await ask("save", { lessons: scene.lessons, name: ui.name.value.trim() });
  outcome.savedAs = agent;
  // A pupil that was deleted may have had this name, so nothing that was known of it is kept.
  answers.forget(({ path, body }) => {
    const lessons = body?.lessons ?? body;
    return ["options", "starts"].includes(path) || [body?.agent, lessons?.start].includes(agent);
  });
  return withLessons(state.lessons.cleared(agent));
}

function withLessons(lessons) {
  return { ...state, lessons };
}

function turnPage(by) {
  return { ...state, page: `${Math.max(countOf(state.page, 0) + by, 0)}` };
}

// Makes the action that copies a control's value into the state, and resets what depends on it.
function setting(key, resets = {}) {
  return ({ value }) => ({ ...state, [key]: value, ...resets });
}

// Each kind of event has the actions of the elements with those ids.
const ACTIONS = {
  click: {
    undo,
    forward,
    retry,
    moves: ({ dataset }) => (dataset.ply ? table.goTo(state, Number(dataset.ply)) : state),
    new: () => table.newGame({ ...state, game: scene.game }),
    back: () => ({ ...state, branch: !state.branch }),
    pause: () => ({ ...state, paused: !state.paused }),
    download: downloadValues,
    teach: playThePupil,
    forget: () => withLessons(state.lessons.withoutLast()),
    clear: () => withLessons(state.lessons.cleared()),
    "open-beaten": () => openReplay(query("beaten", { agent: ui.victim.value })),
    "open-saved": () =>
      openReplay(
        query("game", { tournament: ui.tournament.value, number: ui["saved-game"].value }),
      ),
    earlier: () => turnPage(-1),
    later: () => turnPage(1),
  },
  submit: { practise, save: savePupil, "set-board": showTypedBoard },
  input: { snapshot: setting("snapshot") },
  change: {
    x: chooseSeat,
    o: chooseSeat,
    game: ({ value }) => table.changeGame(state, value, scene.agents),
    time: setting("time"),
    adviser: ({ value }) => {
      const view = scene.learner ? "1" : state.view;
      return { ...state, adviser: value, learner: "", view };
    },
    "show-view": ({ checked }) =>
      checked ? { ...state, view: "1" } : { ...state, view: "", learner: "" },
    learner: chooseLearner,
    start: ({ value }) => withLessons(state.lessons.startingFrom(value)),
    method: setting("method"),
    victim: setting("victim"),
    tournament: setting("tournament", { player: "", page: "0" }),
    player: setting("player", { page: "0" }),
    "saved-game": setting("listed"),
  },
};

for (const [kind, actions] of Object.entries(ACTIONS)) {
  for (const [id, action] of Object.entries(actions)) {
    ui[id].addEventListener(kind, (event) => {
      if (kind === "submit") event.preventDefault();
      act(action, event.target);
    });
  }
}

for (const seat of SEATS) {
  ui[seat].addEventListener("keydown", noteKeyOnSeat);
  ui[seat].addEventListener("pointerdown", () => (trial = null));
  ui[seat].addEventListener("blur", () => (trial = null));
}

// A double click that begins on a button of the class "once" is one click. The first click may
// have moved the page, so the second is stopped wherever it lands.
let isClickedOnce = false;
function stopRepeatedClick(event) {
  if (event.detail <= 1) {
    isClickedOnce = event.target.classList.contains("once");
  } else if (isClickedOnce) {
    event.preventDefault();
    event.stopPropagation();
  }
}
addEventListener("click", stopRepeatedClick, { capture: true });

addEventListener("hashchange", () => act(fromAddress));
update();
