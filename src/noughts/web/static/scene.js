// The scene is all that follows from the state and the server's answers. What the server has not
// answered yet is undefined.
import { History } from "./history.js";
import { BEST, PUPIL, SEATS, SOLVED_GAME, YOU, isWatched } from "./state.js";

const NO_OPTIONS = { agents: [], learners: [], tournaments: [] };

// `need` returns the server's answer to a question, if it has come.
export function sceneOf(state, need) {
  const options = need("options");
  const { agents, learners, tournaments } = options ?? NO_OPTIONS;

  const isReplay = Boolean(state.replay) && !state.branch;
  const record = isReplay ? need(state.replay) : undefined;
  const history = isReplay ? new History(record?.moves, state.step) : state.history;
  const game = record?.game ?? state.game;
  const isSolved = game === SOLVED_GAME;
  const moves = history.onTheBoard;
  const isReady = options && (record || !isReplay);
  const position = isReady ? need("position", { game, moves }) : undefined;

  const names = namesFor(game, agents);
  const best = isSolved ? "perfect" : "champion";
  const seated = (seat) => (state[seat] === BEST ? best : state[seat]);
  const seats = record ? { x: record.x, o: record.o } : { x: seated("x"), o: seated("o") };
  const isOpen = !isReplay && position && !position.result;
  const player = isOpen ? seats[position.mover] : YOU;

  // A saved game may name an agent with its settings, as in "mcts:simulations=10".
  const listed = (name) => [name, name.split(":")[0]].find((one) => names.includes(one));
  const learner = isSolved ? state.learner : "";
  const followed = isReplay ? "" : state.followed;
  const advisers = [state.adviser, followed, seats.o, seats.x].map(listed);
  const isAdviserKnown = [PUPIL, ...agents.map(({ name }) => name)].includes(state.adviser);
  const unknownAdviser = isAdviserKnown ? "" : state.adviser;

  // An address may name an agent that has since been deleted. No other stands in for it.
  const playing = isReplay ? [] : SEATS.map((seat) => seats[seat]);
  const missing = [...playing, unknownAdviser].filter((name) => name && !names.includes(name));
  if (learner && !learners.includes(learner)) missing.push(learner);

  const lessons = {
    start: state.lessons.start || null,
    method: state.method || null,
    steps: state.lessons.steps,
  };
  return {
    agents,
    learners,
    tournaments,
    names,
    best,
    listed,
    missing: options ? missing : [],
    game,
    isSolved,
    isReplay,
    record,
    history,
    position,
    seats,
    player,
    learner,
    adviser: learner || unknownAdviser || advisers.find(Boolean) || best,
    lessons,
    isWatched: !isReplay && isWatched(seats),
    isTeaching: !isReplay && playing.includes(PUPIL),
    agentMoves: names.includes(player) && !state.paused,
    question(agent) {
      const question = { game, moves, agent, move_time: Number(state.time) };
      return agent === PUPIL ? { ...question, lessons } : question;
    },
  };
}

export function namesFor(game, agents) {
  const names = agents.filter(({ games }) => games.includes(game)).map(({ name }) => name);
  return game === SOLVED_GAME ? [...names, PUPIL] : names;
}
