import itertools
from dataclasses import dataclass

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from openended.storage.tables import read_csv
from tests.app.conftest import browser  # noqa: F401


@dataclass
class RenderedFigure:
    figure: Figure
    table: pd.DataFrame
    texts: list[str]

    @property
    def text(self):
        return " ".join(" ".join(self.texts).split())


@pytest.fixture
def render_figure(tmp_path, monkeypatch):
    """Call `publish(path)`, assert that no two texts overlap, and return the figure."""
    figures, boxes = [], {}
    draw_text = Text.draw

    def record_text(text, renderer):
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_window_extent(renderer).padded(-1)
        draw_text(text, renderer)

    def skip_encoding(figure, path, **_):
        path.touch()
        if path.suffix == ".png":
            boxes.clear()
            figure.canvas.draw()
            figures.append(figure)

    monkeypatch.setattr(Text, "draw", record_text)
    monkeypatch.setattr(Figure, "savefig", skip_encoding)

    def publish_and_check(publish):
        publish(tmp_path / "figure")
        assert not [text for text in boxes if "mathdefault" in text.get_text()], "raw mathtext"
        for (first, a), (second, b) in itertools.combinations(boxes.items(), 2):
            assert not a.overlaps(b), f"{first} overlaps {second}"
        names = dict.fromkeys(("module", "first", "second"), str)
        table = read_csv(tmp_path / "figure.csv", dtype=names)
        return RenderedFigure(figures[-1], table, [text.get_text() for text in boxes])

    return publish_and_check
