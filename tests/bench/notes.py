"""A vault to measure in."""

import random
from itertools import accumulate


def write_notes(vault, count, per_folder=100):
    """Each has its own text of about 3 KB, from 20,000 words that are as unevenly used as a language's."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlucmfwyp", k=chance.randint(2, 9))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    notes = [vault / f"Notes/{number // per_folder}/Note {number}.md" for number in range(count)]
    for note in notes:
        note.parent.mkdir(parents=True, exist_ok=True)
        text = " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(50, 900)))
        note.write_text(f"{text}\n\nSee [[Note {chance.randrange(count)}]].\n")
    return notes
