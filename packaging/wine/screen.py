"""A user at the virtual screen, who reads it with OCR and works it with the X server's own mouse and keyboard."""

import csv
import itertools
import os
import re
import subprocess
import time
from pathlib import Path

_PATIENCE = 120  # Seconds.
# Small text is enlarged to a width in pixels, and greys past a limit are whitened, since faint borders confuse OCR.
# A word that is missed one way is usually found another.
_WAYS_TO_READ = ((3400, 190), (3400, 255), (2700, 190), (4100, 165), (4100, 255), (3000, 215))


class Screen:
    def __init__(self, width: int, pictures: Path) -> None:
        self._width = width
        self._pictures, self._taken = pictures, 0

    def see(self, phrase: str, after: str = "") -> tuple[int, int]:
        """Wait until the phrase shows, and give the middle of its first word. Of several, take the leftmost."""
        wanted, deadline = _letters(phrase), time.monotonic() + _PATIENCE
        ways = itertools.cycle(_WAYS_TO_READ)
        while time.monotonic() < deadline:
            words = self._read(*next(ways))
            texts = [text for text, _ in words]
            starts = [index for index in range(len(words)) if "".join(texts[index:]).startswith(wanted)]
            starts = [index for index in starts if "".join(texts[:index]).endswith(_letters(after))]
            if starts:
                return min(words[index][1] for index in starts)
            time.sleep(1)
        raise TimeoutError(f'"{phrase}" did not appear. See {self.photograph("failure")}')

    def click(self, phrase: str, after: str = "") -> None:
        _xdotool("mousemove", *map(str, self.see(phrase, after)), "sleep", "0.2", "click", "1")

    def press(self, *keys: str) -> None:
        _xdotool("key", "--delay=300", *keys)

    def type(self, text: str) -> None:
        _xdotool("type", "--delay=60", text)

    def photograph(self, name: str) -> Path:
        """Wait for the screen to stand still, and keep a picture of it."""
        before, deadline = b"", time.monotonic() + _PATIENCE
        while (now := _grab("ppm:-")) != before and time.monotonic() < deadline:
            before = now
            time.sleep(2)
        self._taken += 1
        path = self._pictures / f"{self._taken:02}-{name}.png"
        _grab(str(path))
        return path

    def _read(self, width: int, white: int) -> list[tuple[str, tuple[int, int]]]:
        picture = _grab("-colorspace", "Gray", "-resize", str(width), "-depth", "8", "pgm:-")
        scattered_words = ["tesseract", "-", "-", "--psm", "11", "--dpi", "240", "tsv"]
        one_thread = {**os.environ, "OMP_THREAD_LIMIT": "1"}
        table = subprocess.check_output(
            scattered_words, input=_whitened(picture, white), env=one_thread, stderr=subprocess.DEVNULL
        )
        rows = csv.DictReader(table.decode().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(_letters(row["text"]), _middle(row, width / self._width)) for row in rows if _letters(row["text"])]


def _whitened(picture: bytes, white: int) -> bytes:
    *header, pixels = picture.split(b"\n", 3)
    return b"\n".join([*header, pixels.translate(bytes(min(255, grey * 255 // white) for grey in range(256)))])


def _middle(box: dict[str, str], zoom: float) -> tuple[int, int]:
    left, top, width, height = (int(box[side]) / zoom for side in ("left", "top", "width", "height"))
    return round(left + width / 2), round(top + height / 2)


def _letters(text: str) -> str:
    """OCR takes the edges of buttons for punctuation, and misses narrow spaces."""
    return re.sub(r"[\W_]", "", text)


def _grab(*output: str) -> bytes:
    return subprocess.check_output(["import", "-window", "root", *output])


def _xdotool(*arguments: str) -> None:
    subprocess.run(["xdotool", *arguments], check=True)
    time.sleep(0.5)
