"""A HOLMES tree drawn as boxes and edges. The children of module "01" are "010" and "011"."""

from collections.abc import Collection
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from openended.figures.style import MUTED_COLOR

_GAP = 0.14  # between siblings, in box widths
_LEVEL_HEIGHT = 1.55  # from one depth to the next, in box widths
_TITLE_HEIGHT = 0.28
_MIN_INCHES, _MAX_INCHES = 6.0, 40.0


def compute_tree_columns(modules: Collection[str], root: str = "0") -> dict[str, float]:
    """Return each module's horizontal position, with `root` at 0.

    As in Reingold and Tilford (1981), a parent is centered above its children, and the smallest
    distance between two subtrees at any depth is 1.
    """
    if f"{root}0" not in modules:
        return {root: 0.0}
    left, right = (
        compute_tree_columns(modules, f"{root}0"),
        compute_tree_columns(modules, f"{root}1"),
    )
    distance = 1 + max(left[a] - right[b] for a in left for b in right if len(a) == len(b))
    return (
        {root: 0.0}
        | {name: x - distance / 2 for name, x in left.items()}
        | {name: x + distance / 2 for name, x in right.items()}
    )


@dataclass(frozen=True)
class TreeCanvas:
    """Axes on which each module has a square of side 1; y grows downwards."""

    axes: Axes
    corners: dict[str, tuple[float, float]]  # top left
    font_size: float

    def get_extent(self, module: str) -> tuple[float, float, float, float]:
        """Return the square of `module`, for `imshow` with the first row at the top."""
        x, y = self.corners[module]
        return x, x + 1, y + 1, y

    def draw_title(self, module: str, text: str) -> None:
        """Draw up to two lines of `text` above the square of `module`, in bold for a leaf."""
        x, y = self.corners[module]
        weight = "normal" if f"{module}0" in self.corners else "bold"
        style = {"fontsize": self.font_size, "fontweight": weight}
        self.axes.text(x + 0.5, y - 0.02, text, style, ha="center", va="bottom")


def create_tree_canvas(figure: Figure, modules: Collection[str], box_inches: float) -> TreeCanvas:
    """Size `figure` for the tree and draw its edges. Boxes shrink to fit `_MAX_INCHES`."""
    corners = {
        name: (x * (1 + _GAP) - 0.5, (len(name) - 1) * _LEVEL_HEIGHT)
        for name, x in compute_tree_columns(modules).items()
    }
    xs, ys = zip(*corners.values(), strict=True)
    left, right, top, bottom = min(xs) - _GAP, max(xs) + 1 + _GAP, -_TITLE_HEIGHT, max(ys) + 1.12
    unit = min(box_inches, _MAX_INCHES / max(right - left, bottom - top))
    figure.set_size_inches(max((right - left) * unit, _MIN_INCHES), (bottom - top) * unit + 0.6)
    axes = figure.subplots()
    for name, (x, y) in corners.items():
        if name != "0":
            parent_x, parent_y = corners[name[:-1]]
            bend = y - _TITLE_HEIGHT - 0.07
            path_x = [parent_x + 0.5, parent_x + 0.5, x + 0.5, x + 0.5]
            axes.plot(
                path_x,
                [parent_y + 1, bend, bend, y - _TITLE_HEIGHT],
                c=MUTED_COLOR,
                lw=1,
                zorder=-1,
            )
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", autoscale_on=False)
    axes.set_axis_off()
    return TreeCanvas(axes, corners, font_size=8 * unit / box_inches)
