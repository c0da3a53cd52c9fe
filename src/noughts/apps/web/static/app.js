// The page's state is a list of moves. The server knows the rules and the agents.
import { Board, viewTable } from "./board.js";

const YOU = "";
const MORE = "more";
const WATCHING_PAUSE = 500;
const BOARDS = ["top left", "top", "top right", "left", "centre", "right", "bottom left", "bottom", "bottom right"];
const RULES = {
  tictactoe: "Three in a row wins.",
  ultimate: "Your cell picks your opponent's board. Three won boards in a row win; otherwise it is a draw.",
  "ultimate-count": "Your cell picks your opponent's board. Three won boards in a row win; otherwise the most boards do.",
};

const ui = new Proxy({}, { get: (_, id) => document.getElementById(id) });
const board = new Board(ui.board, play);
const state = { agents: [], saved: [], moves: [], position: null, record: null, paused: false };
// Counts the changes of state, so that an answer to an earlier one is dropped.
let turn = 0;

async function ask(path, body) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, sent).catch(() => {
    throw new Error("The server does not answer. Start `noughts serve` again.", { cause: "connection" });
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? "The server failed. Its terminal says why.");
  return answer;
}

// One search at a time, and none for a position that has been left since it was asked for.
let searching = Promise.resolve();
function think(path, question, mine) {
  const answer = searching.then(() => (mine === turn ? ask(path, question) : {}));
  searching = answer.catch(() => {});
  return answer;
}

function reporting(action) {
  return async (...given) => {
    ui.error.hidden = true;
    try {
      await action(...given);
    } catch (error) {
      ui.error.hidden = false;
      ui["error-text"].textContent = error.message;
      ui.retry.hidden = error.cause !== "connection";
      ui.error.scrollIntoView({ block: "nearest" });
    }
  };
}

const playerAt = (ply) => (ply % 2 ? ui.o : ui.x).value;
const watching = () => !state.record && ui.x.value !== YOU && ui.o.value !== YOU;

const refresh = reporting(async () => {
  const mine = ++turn;
  const asked = { game: ui.game.value, moves: [...state.moves] };
  const question = (agent) => ({ ...asked, agent, move_time: Number(ui.time.value) });
  const position = state.position ?? (await ask("position", asked));
  if (mine !== turn) return;
  state.position = position;
  const agent = state.record || position.result ? YOU : playerAt(asked.moves.length);
  const agentMoves = agent !== YOU && !(watching() && state.paused);
  show(position, agent, null);

  if (ui["show-view"].checked && !position.result && (!agentMoves || watching())) {
    const view = await think("view", question(ui.adviser.value), mine);
    if (mine !== turn) return;
    show(position, agent, view);
  }
  if (agentMoves) {
    const pause = new Promise((done) => setTimeout(done, watching() ? WATCHING_PAUSE : 0));
    const [{ move }] = await Promise.all([think("move", question(agent), mine), pause]);
    if (mine !== turn) return;
    goTo([...state.moves, move]);
  }
});

// Only this forgets the position, so the board still takes a move while a setting changes.
function goTo(moves) {
  Object.assign(state, { moves, position: null });
  refresh();
}

function show(position, agent, view) {
  const { moves, record } = state;
  board.draw(position, moves.at(-1), view);
  ui.status.textContent = describe(position, agent);
  ui.moves.textContent = moves.length ? `Moves: ${moves.join(" ")}` : "";
  ui.view.hidden = !view;
  if (view) ui.view.replaceChildren(viewTable(view, ui.adviser.value));
  // Not `disabled`, which would take the keyboard's focus away.
  Object.assign(ui.undo, { textContent: record ? "Back" : "Undo", ariaDisabled: undoTo() < 0 });
  Object.assign(ui.forward, { hidden: !record, ariaDisabled: moves.length === record?.moves.length });
  Object.assign(ui.pause, { hidden: !watching(), textContent: state.paused ? "Play on" : "Pause" });
}

function describe({ result, mover, boards }, agent) {
  const { moves, record } = state;
  const last = moves.length ? `${moves.length % 2 ? "X" : "O"} played ${moves.at(-1)}. ` : "";
  const ending = result && (result === "draw" ? "A draw." : `${result.toUpperCase()} has won.`);
  if (record) {
    const forfeit = moves.length === record.moves.length && record.forfeit && `Forfeit: ${record.forfeit}.`;
    return `${record.x} (X) against ${record.o} (O). Move ${moves.length} of ${record.moves.length}. ${last}${ending || forfeit || ""}`;
  }
  if (ending) return last + ending;
  const playable = (boards ?? []).flatMap((board, index) => (board === "playable" ? [BOARDS[index]] : []));
  const where = playable.length > 1 ? ", in any open board" : playable.map((name) => `, in the ${name} board`);
  if (agent === YOU) return `${last}Your move as ${mover.toUpperCase()}${where}.`;
  return watching() && state.paused ? `${last}Two agents, paused. Press Play on.` : `${last}${agent} is thinking…`;
}

function play(move) {
  if (state.record || playerAt(state.moves.length) !== YOU || !state.position?.legal.includes(move)) return;
  goTo([...state.moves, move]);
}

// How many moves stay after an undo: those before your last one. It is -1 if you have made none.
function undoTo() {
  let ply = state.moves.length - 1;
  while (ply >= 0 && !state.record && !watching() && playerAt(ply) !== YOU) ply--;
  return ply;
}

function fill(select, names, fallback) {
  const wanted = [select.options.length ? select.value : null, fallback, names[0]];
  select.replaceChildren(...names.map((name) => new Option(name === YOU ? "You" : name, name)));
  select.value = wanted.find((name) => names.includes(name));
}

const agentsOf = (game) => state.agents.filter(({ games }) => games.includes(game)).map(({ name }) => name);

function start(record = null) {
  if (record) ui.game.value = record.game;
  const game = ui.game.value;
  const best = game === "tictactoe" ? "perfect" : "champion";
  fill(ui.x, [YOU, ...agentsOf(game)], ui.x.options.length ? best : YOU);
  fill(ui.o, [YOU, ...agentsOf(game)], best);
  fill(ui.adviser, agentsOf(game), best);
  ui.time.disabled = game === "tictactoe";
  ui.rules.textContent = RULES[game];
  Object.assign(state, { record, paused: false });
  if (record) {
    ui.forward.hidden = false;
    ui.forward.focus();
    ui.table.scrollIntoView();
  }
  goTo([]);
}

async function listGames(more) {
  const [tournament, first] = [ui.tournament.value, more ? state.saved.length : 0];
  if (!more) state.saved = [];
  const page = await ask(`games?${new URLSearchParams({ tournament, start: first })}`);
  if (tournament !== ui.tournament.value) return;
  state.saved = [...state.saved.slice(0, first), ...page.games];
  const label = ({ x, o, result }) => `${x} v ${o}: ${result === "draw" ? "draw" : `${result?.toUpperCase()} won`}`;
  const options = state.saved.map((game, index) => new Option(`${index + 1}. ${label(game)}`, index));
  ui["saved-game"].replaceChildren(...options, ...(page.more ? [new Option("More games…", MORE)] : []));
  ui["saved-game"].value = first;
}

function changeSeat({ target }) {
  if (target.value !== YOU) ui.adviser.value = target.value;
  // The arrow keys pass through every choice of a list, which must not play moves on the way.
  Object.assign(state, { record: null, paused: true });
  refresh();
}

const actions = {
  click: {
    new: () => start(),
    undo() {
      if (undoTo() < 0) return;
      state.paused = true;
      goTo(state.moves.slice(0, undoTo()));
    },
    forward: () => goTo(state.record.moves.slice(0, state.moves.length + 1)),
    pause() {
      state.paused = !state.paused;
      refresh();
    },
    async "open-beaten"() {
      const record = await ask(`beaten?${new URLSearchParams({ agent: ui.victim.value })}`);
      fill(ui.adviser, [ui.victim.value]);
      start(record);
    },
    "open-saved"() {
      const record = state.saved[ui["saved-game"].value];
      if (record) start(record);
    },
    retry: () => (state.agents.length ? refresh() : location.reload()),
  },
  change: {
    game: () => start(),
    x: changeSeat,
    o: changeSeat,
    adviser: refresh,
    "show-view": refresh,
    tournament: () => listGames(false),
    "saved-game": ({ target }) => target.value === MORE && listGames(true),
  },
};
for (const [event, handlers] of Object.entries(actions)) {
  for (const [id, handler] of Object.entries(handlers)) ui[id].addEventListener(event, reporting(handler));
}

reporting(async () => {
  const { agents, tournaments } = await ask("options");
  state.agents = agents;
  fill(ui.victim, agentsOf("tictactoe"), "heuristic_classic");
  start();
  if (tournaments.length) {
    fill(ui.tournament, tournaments);
    ui.saved.hidden = false;
    await listGames(false);
  }
})();
