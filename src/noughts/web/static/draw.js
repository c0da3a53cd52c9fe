// Draws the whole page from the state: the table and the agent's view here, the rest in panels.js.
import { viewTable } from "./board.js";
import { element, fill, rebuild, set, ui } from "./dom.js";
import { moverAt } from "./history.js";
import { drawLearner, drawPupil, drawReplays } from "./panels.js";
import { SEATS, YOU } from "./state.js";

const BOARDS = [
  "top left",
  "top",
  "top right",
  "left",
  "centre",
  "right",
  "bottom left",
  "bottom",
  "bottom right",
];
const RULES = {
  tictactoe: "Three in a row wins.",
  ultimate:
    "Your cell picks your opponent's board. Three won boards in a row win; otherwise it is a draw.",
  "ultimate-count":
    "Your cell picks your opponent's board. Three won boards in a row win; otherwise the most boards do.",
};

// Returns whether all that should be seen before the next move is there. Whenever `need` meets an
// error it adds to `faults`, so all the questions come before the faults are drawn.
export function draw({ board, state, scene, need, faults, outcome }) {
  const { position, history } = scene;
  const snapshot = drawLearner(state, scene, need);
  const lesson = drawPupil(state, scene, need, faults, outcome.savedAs);
  drawReplays(state, scene, need);

  const wantsView = Boolean(state.view || scene.learner);
  // An opponent's move is not kept waiting for a view that would be gone at once.
  const hasTimeForView = scene.isWatched || !scene.agentMoves;
  const canAsk = position && !scene.missing.includes(scene.adviser);
  const question = { ...scene.question(scene.adviser), ...snapshot };
  const view = wantsView && hasTimeForView && canAsk ? need("view", question) : undefined;
  const isStuck = faults.length > 0;

  drawSettings(state, scene);
  drawView(scene, view, wantsView, isStuck);
  drawMoves(history);
  drawButtons(state, scene);
  set("board", { ariaBusy: !position });
  if (position) board.draw(position, history.onTheBoard.at(-1), view);
  if (isStuck && (!position || scene.agentMoves)) {
    set("status", { textContent: "Stopped: the request failed." });
  } else if (position) {
    const sentences = [...status(state, scene), lesson, outcome.notice];
    set("status", { textContent: sentences.filter(Boolean).join(" ") });
  }
  drawFault(faults[0]);
  return !(wantsView && scene.isWatched) || Boolean(view) || isStuck;
}

// On a wide screen the board is always in view, and this moves nothing.
export function showBoard() {
  const { top } = ui.status.getBoundingClientRect();
  const { bottom } = ui.board.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) ui.table.scrollIntoView();
}

function drawSettings(state, { game, isSolved, names, seats }) {
  set("game", { value: game });
  set("time", { value: state.time, disabled: isSolved });
  set("rules", { textContent: RULES[game] });
  for (const seat of SEATS) {
    fill(seat, [YOU, ...names], seats[seat], (name) => name || "You");
  }
}

function drawView({ names, adviser, learner, isSolved, position }, view, isWanted, isStuck) {
  fill("adviser", names, adviser);
  set("show-view", { checked: isWanted });
  const download = learner ? "Download its final Q-table" : "Download its Q-table";
  set("download", { hidden: !isSolved, textContent: download });
  set("view", { hidden: !isWanted });
  const waiting = element("p", "quiet", position && !isStuck ? `Asking ${adviser}…` : "");
  ui.view.replaceChildren(...(view ? viewTable(view, adviser) : [waiting]));
}

function drawMoves({ moves, ply }) {
  const button = (text, index) => {
    const made = element("button", "", text);
    made.dataset.ply = index;
    return [made, " "];
  };
  rebuild("moves", moves, () => (moves.length ? ["Moves:", ...moves].flatMap(button) : []));
  for (const made of ui.moves.children) {
    made.ariaCurrent = made.dataset.ply === `${ply}`;
  }
}

function drawButtons(state, { history, isReplay, isWatched, player, position }) {
  // These are not `disabled`, which would take the keyboard's focus away.
  set("undo", { textContent: isReplay ? "Back" : "Undo", ariaDisabled: history.ply === 0 });
  set("forward", { ariaDisabled: history.isAtEnd });

  const isAgentWaiting = state.paused && player !== YOU;
  const pause = state.paused ? "Play on" : "Pause";
  set("pause", { hidden: !isWatched && !isAgentWaiting, textContent: pause });
  set("pause", { ariaDisabled: Boolean(position?.result) });

  const hasBothGames = state.replay && (state.branch || state.history.moves.length > 0);
  const back = isReplay ? "Back to your game" : "Back to the saved game";
  set("back", { hidden: !hasBothGames, textContent: back });
}

function drawFault(fault) {
  const isNew = fault && ui.error.hidden;
  set("error", { hidden: !fault });
  set("error-text", { textContent: fault ?? "" });
  if (isNew) ui.error.scrollIntoView({ block: "nearest" });
}

// Returns the sentences that say what has happened, and what comes next.
function status(state, scene) {
  const { history, position, record } = scene;
  const lastMover = moverAt(history.ply - 1).toUpperCase();
  const lastMove = history.ply > 0 ? `${lastMover} played ${history.onTheBoard.at(-1)}.` : "";
  if (!record) return [lastMove, position.ending ?? whoseTurn(state, scene)];

  const forfeit = record.forfeit && `Forfeit: ${record.forfeit}.`;
  const ending = history.isAtEnd && (position.ending || forfeit);
  return [
    `${record.x} (X) against ${record.o} (O).`,
    `Move ${history.ply} of ${history.moves.length}.`,
    lastMove,
    ending || "Play a move to branch off.",
  ];
}

function whoseTurn(state, { history, position, player, missing, isWatched }) {
  const seat = position.mover.toUpperCase();
  if (player === YOU) return `Your move as ${seat}${whereToPlay(position)}.`;
  if (missing.includes(player)) return `Choose who plays ${seat}.`;
  if (state.paused && isWatched) return "Two agents, paused. Press Play on.";
  if (state.paused) return `Press Forward, or Play on to let ${player} move.`;
  if (isWatched && history.canReplay) return "Going through the moves again…";
  return `${player} is thinking…`;
}

function whereToPlay({ boards }) {
  if (!boards) return "";
  const playable = BOARDS.filter((_, index) => boards[index] === "playable");
  return playable.length > 1 ? ", in any open board" : `, in the ${playable[0]} board`;
}
