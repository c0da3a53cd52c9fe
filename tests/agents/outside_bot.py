"""A contest bot that shares no code with Noughts, and misbehaves on request."""

import subprocess
import sys
import time

protocol, habit = sys.argv[1:3]


def misbehave():
    print("my last words", file=sys.stderr, flush=True)
    if habit in ("hang", "abandon"):
        sleeper = [sys.executable, "-c", "import time; time.sleep(120)", sys.argv[3]]
        subprocess.Popen(sleeper)
        subprocess.Popen(sleeper, start_new_session=True)
        subprocess.Popen(sleeper, start_new_session=True, env={})
    if habit in ("crash", "abandon"):
        sys.exit(3)
    if habit == "hang":
        time.sleep(120)
    if habit in ("flood", "chatter"):
        for _ in range(2000):
            print("x" * 1000, end="", file=sys.stdout if habit == "flood" else sys.stderr)
    if habit == "garble":
        print("resign!", flush=True)


def codingame():
    while line := sys.stdin.readline():
        moves = [input() for _ in range(int(input()))]
        misbehave()
        if habit == "ignore" and line.startswith("-1"):
            moves = ["4 4"]
        if habit == "repeat":
            moves = [line.strip().replace("-1", "4")]
        print(moves[-1], "good luck", flush=True)


def theaigames(empty):
    told = {}
    for words in map(str.split, sys.stdin):
        told[words[-2]] = words[-1].split(",")
        if words[0] == "action":
            misbehave()
            row, column = next(
                (row, column)
                for row in range(9)
                for column in range(9)
                if told["field"][9 * row + column] == empty
                and told["macroboard"][row // 3 * 3 + column // 3] == "-1"
            )
            print("place_move", column, row, flush=True)


if protocol == "codingame":
    codingame()
else:
    theaigames("0" if protocol == "theaigames" else ".")
