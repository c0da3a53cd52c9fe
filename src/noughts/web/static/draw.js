// Draws the whole page from the state. All text goes in as text, never as markup.
import { element, signed, tableOf, viewTable } from "./board.js";
import { query } from "./server.js";
import { YOU } from "./state.js";

const PAGE = 200;
const BOARDS = ["top left", "top", "top right", "left", "centre", "right", "bottom left", "bottom", "bottom right"];
const RESULTS = { 1: "a win", 0: "a draw", "-1": "a loss" };
const RULES = {
  tictactoe: "Three in a row wins.",
  ultimate: "Your cell picks your opponent's board. Three won boards in a row win; otherwise it is a draw.",
  "ultimate-count": "Your cell picks your opponent's board. Three won boards in a row win; otherwise the most boards do.",
};

export const ui = new Proxy({}, { get: (_, id) => document.getElementById(id) });
const set = (id, properties) => Object.assign(ui[id], properties);
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

// Returns whether all that should be seen before the next move is there.
export function draw(board, state, scene, need, faults, notice) {
  const { game, solved, names, seats, position, record, line, ply, watching, adviser } = scene;
  const snapshot = drawLearner(state, scene, need);
  const wanted = Boolean(state.view || scene.learner);
  const asked = { ...scene.question(adviser), ...snapshot };
  const view = wanted && position && (watching || !scene.agentMoves) ? need("view", asked) : undefined;

  const stuck = faults.length > 0;
  set("game", { value: game });
  set("time", { value: state.time, disabled: solved });
  set("rules", { textContent: RULES[game] });
  for (const seat of "xo") fill(seat, [...new Set([YOU, ...names, seats[seat]])], seats[seat], "You");
  fill("adviser", names, adviser);
  set("show-view", { checked: wanted });
  set("download", { hidden: !solved, textContent: `Download its ${scene.learner ? "final " : ""}Q-table` });
  set("view", { hidden: !wanted });
  const waiting = element("p", "quiet", position ? `Asking ${adviser}…` : "");
  ui.view.replaceChildren(...(view ? viewTable(view, adviser) : stuck ? [] : [waiting]));

  if (position) board.draw(position, scene.moves.at(-1), view);
  const stopped = stuck && (!position || scene.agentMoves);
  if (position || stopped) set("status", { textContent: stopped ? "Stopped: the request failed." : status(state, scene) });
  drawMoves(line, ply);
  // Not `disabled`, which would take the keyboard's focus away.
  set("undo", { textContent: record ? "Back" : "Undo", ariaDisabled: ply === 0 });
  set("forward", { ariaDisabled: ply === line.length });
  set("pause", { hidden: !watching, textContent: state.paused ? "Play on" : "Pause" });
  set("back", { hidden: !(state.replay && state.branch) });

  drawPupil(state, scene, need, notice);
  drawReplays(state, scene, need);
  const fresh = ui.error.hidden && faults.length;
  set("error", { hidden: !faults.length });
  set("error-text", { textContent: faults[0] ?? "" });
  if (fresh) ui.error.scrollIntoView({ block: "nearest" });
  return !(wanted && watching) || Boolean(view) || stuck;
}

function status(state, { position, record, moves, line, player, agentMoves, watching }) {
  const last = moves.length ? `${moves.length % 2 ? "X" : "O"} played ${moves.at(-1)}. ` : "";
  if (record) {
    const end = moves.length === line.length && (position.ending || (record.forfeit && `Forfeit: ${record.forfeit}.`));
    return `${record.x} (X) against ${record.o} (O). Move ${moves.length} of ${line.length}. ${last}${end || "Play a move to branch off."}`;
  }
  if (position.ending) return last + position.ending;
  const playable = (position.boards ?? []).flatMap((board, index) => (board === "playable" ? [BOARDS[index]] : []));
  const where = playable.length > 1 ? ", in any open board" : playable.map((name) => `, in the ${name} board`);
  if (player === YOU) return `${last}Your move as ${position.mover.toUpperCase()}${where}.`;
  if (agentMoves) return `${last}${player} is thinking…`;
  const paused = watching && state.paused && moves.length === line.length;
  return last + (paused ? "Two agents, paused. Press Play on." : `It was ${player}'s move. Press Forward.`);
}

// Lists are rebuilt only when they change, so that an open one stays open and keeps the focus.
function rebuild(id, content, make) {
  const key = JSON.stringify(content);
  if (ui[id].dataset.content !== key) ui[id].replaceChildren(...make());
  ui[id].dataset.content = key;
}

function fill(id, values, value, blank = "", labels = values) {
  rebuild(id, labels, () => values.map((one, index) => new Option(labels[index] || blank, one)));
  const chosen = values.includes(value) ? value : values[0];
  if (ui[id].value !== chosen) ui[id].value = chosen;
  return chosen;
}

function drawMoves(line, ply) {
  const button = (text, index) => {
    const made = element("button", "", text);
    made.dataset.ply = index;
    return [made, " "];
  };
  rebuild("moves", line, () => (line.length ? ["Moves:", ...line].flatMap(button) : []));
  for (const made of ui.moves.children) made.ariaCurrent = made.dataset.ply === `${ply}`;
}

// Returns what to add to a question, to have it answered by the chosen snapshot.
function drawLearner(state, { solved, learners, learner }, need) {
  set("learning", { hidden: !solved });
  set("no-learners", { hidden: learners.length > 0 });
  fill("learner", ["", ...learners], learner, "Nobody");
  set("watching", { hidden: !learner });
  const history = learner && need(query("snapshots", { agent: learner }));
  const snapshot = Math.max(parseInt(state.snapshot) || 0, 0);
  if (history) {
    const at = Math.min(snapshot, history.steps.length - 1);
    const step = history.steps[at];
    const unit = step === 1 ? history.unit.slice(0, -1) : history.unit;
    const text = `After ${step.toLocaleString("en")} ${unit}: ${percent(history.optimal[at])} optimal moves`;
    set("snapshot", { max: history.steps.length - 1, value: at, ariaValueText: text });
    set("step", { textContent: text });
  }
  return learner ? { snapshot } : {};
}

function drawPupil(state, { solved, tables, teaching, lessons }, need, notice) {
  set("teaching", { hidden: !solved });
  fill("start", ["", ...tables], state.start, "Nothing");
  set("method", { value: state.method });
  set("teach", { textContent: teaching ? "Next game" : "Play it" });
  set("saved-as", { textContent: notice ?? "" });
  const count = lessons.steps.length;
  set("forget", { hidden: !count });
  const report = solved && (teaching || count) ? need("pupil", lessons) : null;
  if (report === null) ui.lesson.replaceChildren();
  if (!report) return;
  const { before, after, changes, changed, method } = report;
  const moved = (key, show) => (count ? `${show(before[key])} → ${show(after[key])}` : show(after[key]));
  const grades = [
    ["Optimal moves", moved("optimal_move_rate", (share) => percent(share, 2))],
    ...[..."xo"].map((seat) => [`Beats random as ${seat.toUpperCase()}`, moved(`win_rate_${seat}`, percent)]),
    ...[..."xo"].map((seat) => [`At worst as ${seat.toUpperCase()}`, moved(`worst_case_${seat}`, (value) => RESULTS[value])]),
  ];
  const learned = `Lesson ${count} changed ${changed.toLocaleString("en")} of its values.`;
  const rows = changes.map((one) => [one.board.toUpperCase().match(/.../g).join("\n"), one.move, signed(one.before), signed(one.after)]);
  ui.lesson.replaceChildren(
    element("p", "", count ? learned : `It learns by ${method}, as each game ends.`),
    ...(rows.length ? [tableOf(["Board", "Move", "Before", "After"], rows, "changes")] : []),
    tableOf(["Its exact grade", ""], grades),
  );
}

function drawReplays(state, { tables, tournaments }, need) {
  fill("victim", tables, state.victim || "heuristic_classic");
  set("saved", { hidden: !tournaments.length });
  const tournament = fill("tournament", tournaments, state.tournament);
  const start = PAGE * (parseInt(state.page) || 0);
  const page = tournament && need(query("games", { tournament, player: state.player, start }));
  if (!page) return;
  fill("player", ["", ...page.players], state.player, "Anyone");
  const label = ({ number, x, o, result }) => `${number}. ${x} v ${o}: ${{ x: "X won", o: "O won", draw: "a draw" }[result] ?? "unfinished"}`;
  fill("saved-game", page.games.map(({ number }) => `${number}`), state.listed, "", page.games.map(label));
  set("earlier", { hidden: start === 0 });
  set("later", { hidden: !page.more });
}
