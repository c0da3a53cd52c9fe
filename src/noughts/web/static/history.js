// A game's moves, and how many of them are on the board.
//
// A history never changes: each method returns a new one. Only `play` can drop a move, so going
// back and forth, or changing a player, loses nothing.

export class History {
  // `inherited` counts the moves that were made before a seat last changed hands.
  constructor(moves = [], ply = moves.length, inherited = 0) {
    this.moves = moves;
    this.ply = Math.min(Math.max(ply, 0), moves.length);
    this.inherited = inherited;
  }

  get onTheBoard() {
    return this.moves.slice(0, this.ply);
  }

  get isAtEnd() {
    return this.ply === this.moves.length;
  }

  get mover() {
    return moverAt(this.ply);
  }

  get nextMove() {
    return this.moves[this.ply];
  }

  // Whether there is a next move, and the players who are seated now made it.
  get canReplay() {
    return !this.isAtEnd && this.ply >= this.inherited;
  }

  goTo(ply) {
    return new History(this.moves, ply, this.inherited);
  }

  // Playing the move that comes next anyway keeps the moves after it. Any other replaces them.
  play(move) {
    if (move === this.nextMove) return this.goTo(this.ply + 1);
    const inherited = Math.min(this.inherited, this.ply);
    return new History([...this.onTheBoard, move], this.ply + 1, inherited);
  }

  withNewPlayers() {
    return new History(this.moves, this.ply, this.moves.length);
  }
}

export function moverAt(ply) {
  return ply % 2 === 0 ? "x" : "o";
}
