// What can happen at the table. Each function takes the state, and returns the next one.
//
// Only `play` and `newGame` drop moves. The pupil's lessons change here too, and nowhere else
// because of a game, so that they always agree with its history.
import { History, moverAt } from "./history.js";
import { namesFor } from "./scene.js";
import { BEST, NEW_TABLE, PUPIL, SEATS, SOLVED_GAME, YOU, isWatched, tableOf } from "./state.js";

export function newGame(state, history = new History()) {
  const fresh = { ...state, history, paused: false, replay: "", step: 0, branch: false };
  return withLessons(fresh, (lessons) => lessons.settled());
}

// The pupil learns from each game that ends with it in a seat.
export function play(state, move, position) {
  const isNew = move !== state.history.nextMove;
  const history = state.history.play(move);
  return withLessons({ ...state, history, paused: false }, (lessons) => {
    const kept = isNew ? lessons.withoutThisGame() : lessons;
    if (!position.finishing.includes(move)) return kept.undone();
    const seats = SEATS.filter((seat) => state[seat] === PUPIL);
    return kept.afterThisGame(history.moves, seats);
  });
}

// Shows the game after that many moves. The agents wait, so that they replace no later move.
export function goTo(state, ply) {
  if (state.replay && !state.branch) return { ...state, step: Math.max(ply, 0) };
  const moved = withPly(state, ply);
  return { ...moved, paused: mustWait(moved) };
}

// Shows the next move of a watched game again, and goes on watching.
export function replayNextMove(state) {
  return withPly(state, state.history.ply + 1);
}

// In play, this goes back to the person's last turn. Otherwise it goes back by one move.
export function undo(state) {
  const { history } = state;
  const ownTurn = history.onTheBoard.findLastIndex((_, ply) => state[moverAt(ply)] === YOU);
  const isInPlay = !state.paused && ownTurn >= 0;
  const back = isInPlay ? withPly(state, ownTurn) : goTo(state, history.ply - 1);
  return history.isAtEnd ? withLessons(back, (lessons) => lessons.undone()) : back;
}

// `seats` has the new player of one seat, or of both. `adviser` is the agent whose view is shown.
export function changeSeats(state, seats, adviser) {
  const seatsAnAgent = Object.values(seats).some((name) => name !== YOU);
  const changed = {
    ...state,
    ...seats,
    history: state.history.withNewPlayers(),
    followed: seatsAnAgent ? "" : adviser,
  };
  return { ...changed, paused: mustWait(changed) };
}

// Has the move after that ply made again, by whoever is seated now.
export function retake(state, ply) {
  if (state.history.ply === ply) return { ...state, paused: false };
  const back = { ...state, history: state.history.goTo(ply), paused: false };
  return withLessons(back, (lessons) => lessons.withoutThisGame());
}

// Puts the table aside, and takes up the other game where it was left.
export function changeGame(state, game, agents) {
  if (game === state.game) return state;
  const { [game]: left, ...others } = state.aside;
  const staying = [YOU, ...namesFor(game, agents)];
  const player = (seat) => (staying.includes(state[seat]) ? state[seat] : BEST);
  const table = left ?? { ...NEW_TABLE, x: player("x"), o: player("o") };
  return { ...state, ...table, game, aside: { ...others, [state.game]: tableOf(state) } };
}

// The person's own game stays in the state, behind the saved one.
export function openReplay(state, replay) {
  return { ...state, replay, step: 0, branch: false };
}

// Makes a new game of the saved one that is shown, with listed agents in its players' seats.
export function branchOff(state, { game, history, record, listed, best, adviser }) {
  return {
    ...newGame({ ...state, game }, history.withNewPlayers()),
    x: listed(record.x) ?? best,
    o: listed(record.o) ?? best,
    followed: adviser,
    replay: state.replay,
    step: history.ply,
    branch: true,
  };
}

function mustWait(state) {
  return isWatched(state) || !state.history.isAtEnd;
}

// A game that is back at its end has its lesson again.
function withPly(state, ply) {
  const moved = { ...state, history: state.history.goTo(ply) };
  return moved.history.isAtEnd ? withLessons(moved, (lessons) => lessons.redone()) : moved;
}

// The pupil plays only tic-tac-toe, so no other game touches its lessons.
function withLessons(state, change) {
  return state.game === SOLVED_GAME ? { ...state, lessons: change(state.lessons) } : state;
}
