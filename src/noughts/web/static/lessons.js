// What the pupil has been taught. The server rebuilds the pupil from this at each request.
//
// A step is a game, written as the pupil's seat and the moves ("o40216"), or practice ("p10000").
// The steps that came from the game on the board end in a star. They follow that game's history:
// they don't count while its end is undone, and they go if it takes another course.
//
// Each agent that the pupil can start from has its own list of steps. So a saved pupil is not
// taught its lessons again, and a look at another start loses none.
//
// Lessons never change: each method returns new ones.

const THIS_GAME = "*";
const isOfThisGame = (step) => step.endsWith(THIS_GAME);
const unmarked = (step) => step.replace(THIS_GAME, "");

export class Lessons {
  constructor({ start, stepsByStart, isUndone }) {
    this.start = start;
    this.stepsByStart = stepsByStart;
    this.isUndone = isUndone && [...stepsByStart.values()].flat().some(isOfThisGame);
  }

  // The steps that count, as the server takes them.
  get steps() {
    return this.#counted(this.#list).map(unmarked);
  }

  get endWithThisGame() {
    return isOfThisGame(this.#counted(this.#list).at(-1) ?? "");
  }

  get endWithPractice() {
    return this.steps.at(-1)?.startsWith("p") ?? false;
  }

  startingFrom(start) {
    return new Lessons({ ...this, start });
  }

  afterPractice(games) {
    return this.#withList([...this.#list, `p${games}`]);
  }

  // The game on the board has ended, with the pupil in those seats. It is taught only once.
  afterThisGame(moves, seats) {
    if (this.#list.some(isOfThisGame)) return this.redone();
    const steps = seats.map((seat) => seat + moves.join("") + THIS_GAME);
    return this.redone().#withList([...this.#list, ...steps]);
  }

  undone() {
    return new Lessons({ ...this, isUndone: true });
  }

  redone() {
    return new Lessons({ ...this, isUndone: false });
  }

  // A new game is on the board, so what counted of the last one is there to stay.
  settled() {
    return this.#withEachList((list) => this.#counted(list).map(unmarked));
  }

  withoutThisGame() {
    return this.undone().settled();
  }

  withoutLast() {
    const last = this.#list.findLastIndex((step) => this.#counts(step));
    return this.#withList(this.#list.filter((_, index) => index !== last));
  }

  cleared(start = this.start) {
    return this.#withList([], start);
  }

  get #list() {
    return this.stepsByStart.get(this.start) ?? [];
  }

  #counts(step) {
    return !(this.isUndone && isOfThisGame(step));
  }

  #counted(list) {
    return list.filter((step) => this.#counts(step));
  }

  #withList(list, start = this.start) {
    return new Lessons({ ...this, stepsByStart: new Map(this.stepsByStart).set(start, list) });
  }

  #withEachList(change) {
    const lists = [...this.stepsByStart].map(([start, list]) => [start, change(list)]);
    return new Lessons({ ...this, stepsByStart: new Map(lists) });
  }
}
