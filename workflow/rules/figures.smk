# Helper functions shared by the figure rules of both papers.

from openended.config.load import load_config

FIGURE_SUFFIXES = ("png", "pdf", "csv", "txt")
VIDEO_SUFFIXES = ("mp4", "html", "txt")
TEMPLATE_DIRECTORY = Path(openended.__file__).parent / "figures" / "templates"
TEMPLATES = sorted(TEMPLATE_DIRECTORY.iterdir())


def list_figure_files(paper, stem, suffixes=FIGURE_SUFFIXES):
    """Return the files of a figure or video. The report shows the first."""
    return [RESULTS / f"{paper}/figures/{stem}.{suffix}" for suffix in suffixes]


def get_scale_name(paper, selection_keys, has_preset_rows):
    """Return the scale's name, with "(modified)" if a setting outside `selection_keys` differs."""
    actual, preset = (
        getattr(settings, paper).model_dump(exclude=selection_keys)
        for settings in (CONFIG, load_config({"scale": CONFIG.scale}))
    )
    return CONFIG.scale if actual == preset and has_preset_rows else f"{CONFIG.scale} (modified)"


def expand_first_seeds(pattern, *variants):
    """Return `pattern` for the lowest seed of each of the HOLMES `variants`."""
    seeds = [min(CONFIG.holmes.get_seeds(variant)) for variant in variants]
    return expand(pattern, zip, variant=variants, seed=seeds)
