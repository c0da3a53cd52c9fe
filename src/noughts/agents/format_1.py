"""Format 1 of `model.npz`, in which a net's shape was not stored and a book was two arrays."""

from typing import Any

from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

# A value net had one of two sets of inputs.
_INPUTS = {390: [39] * 9 + [9, 9, 21, 0], 885: [71] * 9 + [9, 9, 93, 135]}


def upgrade(header: dict[str, Any], arrays: Arrays) -> None:
    """Turn the contents of a file into format 2, in place."""
    kind, details = header["kind"], header["details"]
    if kind == "table":
        name = details.pop("scores_are")
        if "scores" in arrays:
            arrays[name] = arrays.pop("scores")
        details |= {"exact": True, "fault": None}
    if kind in ("move_value", "cell"):
        details["shape"] = _shape(kind, arrays)
    if kind in ("book", "search"):
        details["book"] = _book(arrays) if "book_replies" in arrays else {}
    if kind == "search":
        net = details.pop("net_kind")
        details["net"] = net and {"kind": net, "shape": _shape(net, arrays)}


def _shape(kind: str, arrays: Arrays) -> dict[str, Any]:
    if kind == "value":
        return {"hidden": arrays["value_bias"].size, "inputs": _INPUTS[len(arrays["value_rows"])]}
    return {"hidden": [arrays["first_bias"].size, arrays["second_bias"].size]}


def _book(arrays: Arrays) -> dict[str, str]:
    """Take the book out of the arrays, in which a move was 9 * small board + cell."""

    def square(move: int) -> tuple[int, int]:
        board, cell = divmod(int(move), 9)
        return board // 3 * 3 + cell // 3, board % 3 * 3 + cell % 3

    def text(move: int) -> str:
        row, column = square(move)
        return f"{row}{column}"

    book = {"." * 81 + ":any": text(arrays.pop("book_first_move").item())}
    for first, reply in enumerate(arrays.pop("book_replies")):
        row, column = square(first)
        cells = ("." * (9 * row + column) + "x").ljust(81, ".")
        forced = first % 9
        book[f"{cells}:{forced}"] = text(reply)
    return book
