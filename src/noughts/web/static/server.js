// The server's answers, kept by question, so that the page can be drawn at once from its state.

const SLOW = ["move", "view"];
const KEPT = 500;

export async function ask(path, body) {
  const sent = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, sent).catch(() => {
    throw new Error("The server does not answer. Start `noughts serve` again.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? "The server failed. Its terminal says why.");
  return answer;
}

export const query = (path, given) => `${path}?${new URLSearchParams(given)}`;

export class Answers {
  known = new Map();
  thinking = false;

  constructor(onAnswer) {
    this.onAnswer = onAnswer;
  }

  // Gives { answer } or { error }, or {} while it waits. Only one search is asked for at a time,
  // so that none is left queuing for a position that has been left.
  get(path, body) {
    const [key, slow] = [JSON.stringify([path, body]), SLOW.includes(path)];
    if (!this.known.has(key) && !(slow && this.thinking)) {
      const entry = { path, body };
      this.known.set(key, entry);
      this.thinking ||= slow;
      ask(path, body)
        .then(
          (answer) => (entry.answer = answer),
          (error) => (entry.error = error.message),
        )
        .then(() => {
          if (slow) this.thinking = false;
          this.onAnswer();
        });
    }
    return this.known.get(key) ?? {};
  }

  forget(unwanted) {
    const full = this.known.size > KEPT;
    for (const [key, entry] of this.known) {
      if (unwanted(entry) || (full && entry.path === "view")) this.known.delete(key);
    }
  }
}
