"""The familiar detector of the same features."""

import re

from snellen import Context

_BY_FEATURE = {"corners": "harris", "blobs": "hessian", "edges": "canny"}
_BY_PATTERN = {
    "chessboard": "opencv-chessboard",
    "dots": "opencv-circles",
    "staggered-dots": "opencv-circles,staggered=true",
}


def choose(context: Context, algorithm: object) -> str:
    if target := context.subject.traits.target:
        if target == "chessboard 9x6":  # its default, which needs no long name
            return _BY_PATTERN["chessboard"]
        board = re.fullmatch(r"(chessboard|dots|staggered-dots) (\d+)x(\d+)", target)
        return f"{_BY_PATTERN[board[1]]},columns={board[2]},rows={board[3]}" if board else ""
    return _BY_FEATURE[context.subject.traits.finds]
