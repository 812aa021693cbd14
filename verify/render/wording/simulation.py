"""Words that a simulation's text and its picture share."""

from verify.results.simulation import Simulation
from verify.support.text import one_line


def headline(found: Simulation) -> str:
    text = f"{one_line(found.title, 80)} on {one_line(found.model, 80)}: {found.verdict}"
    if found.verdict == "agrees" and found.left_out:
        text += ", for a truncated trace"
    if found.diverged_at is not None:
        text += f"; a run overflowed at step {found.diverged_at:,}"
    return text
