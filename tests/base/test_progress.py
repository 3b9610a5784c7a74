import sys

from openended.base.progress import report_progress


def test_non_tty_progress_is_plain_text(capsys):
    with report_progress("job", 5, done=3) as advance:
        advance(status="best 7")
        advance()
    assert capsys.readouterr().err == "job: resuming at 3/5\njob: 5/5 after 0:00:00; best 7\n"


def test_tty_progress_bar_renders_label_literally(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with report_progress("[bold]job", 2) as advance:
        advance(2, status="[red]best")
    shown = capsys.readouterr().err
    assert "[bold]job" in shown
    assert "[red]best" in shown
    assert "━" in shown
    assert "2/2" in shown
