# The input functions of the rules in claims.smk.


def get_report_target(wildcards):
    """Return the key of `PAPERS` for report.html, report-holmes.html or report-atep.html."""
    return wildcards.suffix.removeprefix("-") or "all"


def list_paper_files(target, name):
    return [RESULTS / paper / name for paper in PAPERS[target]]


def list_report_media(wildcards):
    """Return the path and the caption file of each item that the report shows."""
    return [
        (path, ROOT / f"workflow/report/{paper}/{caption}.txt")
        for paper in PAPERS[get_report_target(wildcards)]
        for path, caption in REPORT_MEDIA[paper].items()
    ]


def list_report_companions(wildcards):
    """Return the text and CSV files that the report reads in addition to its figures and videos."""
    return [
        path.with_suffix(suffix)
        for path, _ in list_report_media(wildcards)
        for suffix in {".png": (".txt", ".csv"), ".mp4": (".txt",), ".csv": ()}[path.suffix]
    ]
