import pytest

from openended.storage.files import write_atomically


def test_concurrent_writes_are_not_interleaved(tmp_path):
    out = tmp_path / "table.csv"

    def write_concurrently():
        with write_atomically(out) as slow, slow.open("w", buffering=1) as stream:
            stream.write("slow\n")
            with write_atomically(out) as fast:
                fast.write_text("fast\n")
            stream.write("slow\n")

    with pytest.raises(OSError, match="another process"):
        write_concurrently()
    assert out.read_text() == "fast\n"
    assert list(tmp_path.iterdir()) == [out]
