"""Running tokenizers side by side, and judging their results against those of `tokenizers` 0.23.

Every timing is a fresh process on one core, with compiled code. Each contestant first gets the same two short texts.
Contestants take turns, and the median counts. A peer that takes twice the best peer's time in the first round stops.
"""

import hashlib
import json
import pickle
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import harness
import numpy as np
import tokenizer_peers

REFERENCE = "tokenizers"
WARM_UP = ["Warming up.", "Ещё"]
_DROPS_OUT = 2
# Two sums of scores that are this close differ only by how they were rounded.
_SAME_SCORE = 0.01


def digest(result):
    data = "\0".join(result).encode() if isinstance(result[0], str) else np.asarray(result, np.uint32).tobytes()
    return hashlib.sha256(data).hexdigest()


def run_job(contestant, files, task, given, options, is_touched, kept):
    """Return a task's seconds and a digest of its result, or nothing if the contestant has no such call."""
    harness.pin(options.get("threads", 1))
    given, make = pickle.loads(Path(given).read_bytes()), getattr(tokenizer_peers, contestant)
    task, as_lists = task.removesuffix(" as a list"), task.endswith(" as a list")
    if task == "load":
        make({**files, "json": files["small"]})
        return harness.seconds(lambda: make(files)), ""
    if task not in (calls := make(files, **options)):
        return []
    call, checkable = calls[task]
    if task.startswith("sentence"):
        one = call
        if as_lists and not isinstance(one(WARM_UP[0]), list):
            call = lambda texts: [one(text).tolist() for text in texts]  # noqa: E731
        else:
            call = lambda texts: [one(text) for text in texts]  # noqa: E731
    first, given = given if task == "file" else (given[:1] if task == "decode" else WARM_UP, given)
    if task == "chunks":  # A text that needs no cutting would leave most of the code unused.
        first = [" ".join(WARM_UP * 300)]
    if "threads" in options:  # A short batch starts no threads, and the first start imports their pool.
        first = WARM_UP * 30_000
    call(first)
    if is_touched:
        harness.touch_memory()
    started = harness.start_clock()
    result = call(given)
    seconds, result = time.perf_counter() - started, checkable(result)
    if task == "file":  # Each run writes a new file. To replace one safely, we would first wait for the disk.
        for written in Path(given).parent.glob("*.bin*"):
            written.unlink()
    if kept:
        np.save(kept, result)
    return seconds, digest(result)


def _breaks_only_ties(files, ids, wanted):
    """Whether a Unigram model's two results spell the same text, with the same score."""
    model = json.loads(Path(files["json"]).read_bytes())["model"]
    if not isinstance(model["vocab"], list):
        return False
    pieces, scores = (np.array(column, object) for column in zip(*model["vocab"], strict=True))
    return (
        "".join(pieces[ids]) == "".join(pieces[wanted]) and abs(scores[ids].sum() - scores[wanted].sum()) < _SAME_SCORE
    )


@dataclass
class Outcome:
    """The right contestants' seconds, as runs come and with memory touched first, and remarks on the others."""

    seconds: dict = field(default_factory=dict)
    touched: dict = field(default_factory=dict)
    remarks: list = field(default_factory=list)


def fastest_peer(times):
    """Our median, the name of the fastest peer, and its median."""
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    ours, name = medians.pop("wordgrain"), min(medians, key=medians.get)
    return ours, name, medians[name]


@dataclass
class Race:
    """`pythons` names the interpreter of each peer that needs an environment of its own."""

    folder: Path
    peers: list
    pythons: dict
    rounds: int

    def time_once(self, contestant, files, task, given, is_touched=False, kept=None, **options):
        """As `run_job`, in a process of its own. It is None if that crashes."""
        job = {"contestant": contestant, "files": files, "task": task, "given": str(self.folder / given)}
        job |= {"options": options, "is_touched": is_touched, "kept": kept and str(kept)}
        # The chunkers count with tokie, so they run where it does.
        python = self.pythons.get("tokie" if contestant in tokenizer_peers.CHUNKERS else contestant, sys.executable)
        return harness.in_fresh_process(__file__, job, python)

    def _first_round(self, files, task, given, peers, right):
        """`right` is the digest that counts as right; None for that of the reference, or False for any."""
        outcome, names = Outcome(), dict.fromkeys([REFERENCE] * (right is None) + ["wordgrain", *peers])
        for name in names:
            kept = self.folder / f"{name}.npy" if task.startswith(("encode", "sentence")) else None
            result = self.time_once(name, files, task, given, kept=kept)
            right = result[1] if right is None else right
            if result is None:
                outcome.remarks.append(f"{name} fails")
            elif result and right in (False, result[1]):
                outcome.seconds[name] = [result[0]]
            elif result and kept and _breaks_only_ties(files, np.load(kept), np.load(self.folder / f"{REFERENCE}.npy")):
                outcome.seconds[name] = [result[0]]
                outcome.remarks.append(f"{name} breaks ties otherwise")
            elif result:
                outcome.remarks.append(f"{name} is wrong")
        assert not any(remark.startswith("wordgrain") for remark in outcome.remarks), outcome.remarks
        return outcome

    def run(self, files, task, given, *, peers=None, right=None, also_touched=False):
        outcome = self._first_round(files, task, given, self.peers if peers is None else peers, right)
        limit = _DROPS_OUT * fastest_peer(outcome.seconds)[2]
        names = [name for name, (first,) in outcome.seconds.items() if name == "wordgrain" or first < limit]
        runs = [(outcome.seconds, False)] * (self.rounds - 1) + [(outcome.touched, True)] * self.rounds * also_touched
        for times, is_touched in runs:
            for name in names:
                times.setdefault(name, []).append(self.time_once(name, files, task, given, is_touched)[0])
        return outcome


if __name__ == "__main__":
    harness.serve_job(run_job)
