// Draws the panels "Watch it learn", "Teach it yourself" and "Step through a game".
import { element, fill, htmlTable, isOnScreen, percent, set, signed, ui } from "./dom.js";
import { namesFor } from "./scene.js";
import { query } from "./server.js";
import { PUPIL, SEATS, SOLVED_GAME, countOf } from "./state.js";

const GAMES_IN_A_PAGE = 200;
const WORST_CASES = { 1: "a win", 0: "a draw", "-1": "a loss" };
const RESULTS = { x: "X won", o: "O won", draw: "a draw" };

// The lessons that the pupil's panel last reported on.
let reported;

// Returns what to add to a question, to have it answered by the chosen snapshot.
export function drawLearner(state, { isSolved, learners, learner }, need) {
  const isListed = learners.includes(learner);
  set("learning", { hidden: !isSolved });
  set("no-learners", { hidden: learners.length > 0 });
  fill("learner", ["", ...learners], learner, (name) => name || "Nobody");
  set("watching", { hidden: !isListed });
  if (!isListed) return {};

  const snapshot = countOf(state.snapshot, 0);
  const snapshots = need(query("snapshots", { agent: learner }));
  if (snapshots) {
    const last = snapshots.steps.length - 1;
    const index = Math.min(snapshot, last);
    const step = snapshots.steps[index];
    const unit = step === 1 ? snapshots.unit.slice(0, -1) : snapshots.unit;
    const optimal = percent(snapshots.optimal[index]);
    const text = `After ${step.toLocaleString("en")} ${unit}: ${optimal} optimal moves`;
    set("snapshot", { max: last, value: index, ariaValueText: text });
    set("step", { textContent: text });
  }
  return { snapshot };
}

// Returns a sentence on what the game on the board has taught the pupil, if it has.
export function drawPupil(state, scene, need, faults, savedAs) {
  const { isSolved, isTeaching, lessons } = scene;
  set("teaching", { hidden: !isSolved });
  if (!isSolved) return "";

  const count = lessons.steps.length;
  const starts = need("starts") ?? [];
  fill("start", ["", ...starts], state.lessons.start, (name) => name || "Nothing");
  set("method", { value: state.method });
  set("teach", { textContent: isTeaching ? "Next game" : "Play it" });
  set("forget", { ariaDisabled: count === 0 });
  set("clear", { ariaDisabled: count === 0 });
  const saved = `Saved as ${savedAs}. It is in the lists now, and any command takes that path.`;
  set("saved-as", { textContent: savedAs ? saved : "" });

  const isWanted = Boolean(isTeaching || count || lessons.start);
  const faultsBefore = faults.length;
  const report = isWanted ? need("pupil", lessons) : undefined;
  const isAwaited = isWanted && !report && faults.length === faultsBefore;
  set("practise-now", { ariaDisabled: isAwaited && state.lessons.endWithPractice });
  // The last report stays until the next has come, so that nothing below it jumps.
  set("lesson", { ariaBusy: isAwaited });
  if (isAwaited) return "";

  ui.lesson.replaceChildren(...(report ? lessonReport(report, count) : []));
  const isNewLesson = reported?.start === lessons.start && count > reported.steps.length;
  reported = lessons;
  if (report && isNewLesson) showLesson();

  const isOfTheBoard = state.lessons.endWithThisGame && !scene.isReplay && scene.history.isAtEnd;
  return report && isOfTheBoard ? whatChanged(report, count) : "";
}

// The page scrolls to a new lesson, unless that would take the board away from someone playing.
function showLesson() {
  const staysInView = getComputedStyle(ui.table).position === "sticky";
  if (staysInView || !isOnScreen(ui.board)) ui.lesson.scrollIntoView({ block: "nearest" });
}

function whatChanged({ changed }, count) {
  return `Lesson ${count} changed ${changed.toLocaleString("en")} of the pupil's values.`;
}

function lessonReport(report, count) {
  const { before, after, changes, method } = report;
  const figure = (key, show) =>
    (count ? [before, after] : [after]).map((grade) => show(grade[key])).join(" → ");
  const grades = [["Optimal moves", figure("optimal_move_rate", (share) => percent(share, 2))]];
  for (const seat of SEATS) {
    grades.push([`Beats random as ${seat.toUpperCase()}`, figure(`win_rate_${seat}`, percent)]);
  }
  for (const seat of SEATS) {
    const worst = figure(`worst_case_${seat}`, (value) => WORST_CASES[value]);
    grades.push([`At worst as ${seat.toUpperCase()}`, worst]);
  }
  const heading = count ? whatChanged(report, count) : `It learns by ${method}, as each game ends.`;
  const parts = [element("p", "", heading)];
  if (changes.length) {
    parts.push(htmlTable(["Board", "Move", "Before", "After"], changes.map(changeRow), "changes"));
  }
  parts.push(htmlTable(["Its exact grade", ""], grades));
  return parts;
}

function changeRow({ board, move, before, after }) {
  const rowsOfThree = board.toUpperCase().match(/.../g);
  return [rowsOfThree.join("\n"), move, signed(before), signed(after)];
}

export function drawReplays(state, { agents, tournaments }, need) {
  const victims = namesFor(SOLVED_GAME, agents).filter((name) => name !== PUPIL);
  fill("victim", victims, state.victim || "heuristic_classic");
  set("saved", { hidden: !tournaments.length });
  if (!tournaments.length) return;

  const tournament = state.tournament || tournaments[0];
  fill("tournament", tournaments, tournament);
  const start = GAMES_IN_A_PAGE * countOf(state.page, 0);
  const page = need(query("games", { tournament, player: state.player, start }));
  if (!page) return;

  fill("player", ["", ...page.players], state.player, (name) => name || "Anyone");
  const labels = new Map(page.games.map((game) => [`${game.number}`, gameLabel(game)]));
  const numbers = [...labels.keys()];
  const chosen = labels.has(state.listed) ? state.listed : (numbers[0] ?? "");
  fill("saved-game", numbers, chosen, (number) => labels.get(number) ?? "None");
  set("earlier", { hidden: start === 0 });
  set("later", { hidden: !page.more });
}

function gameLabel({ number, x, o, result }) {
  return `${number}. ${x} v ${o}: ${RESULTS[result] ?? "unfinished"}`;
}
