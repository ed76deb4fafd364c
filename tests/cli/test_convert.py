import json

import pikepdf
import pytest

from tests.jobs import command, text
from tests.scans import colour_page, prose, save_scan, text_page


def convert(*arguments):
    return command("ocrmypdf_docrestore.cli", "convert", *arguments, text=True)


@pytest.mark.hosts
def test_files_are_joined_in_the_order_given_with_options_anywhere(tmp_path):
    colour_page(2).save(tmp_path / "z.jpg", dpi=(300, 300))
    files = [
        tmp_path / "z.jpg",
        save_scan(tmp_path / "a.tif", [text_page(0)]),
        save_scan(tmp_path / "m.pdf", [text_page(1)]),
    ]
    output, report = tmp_path / "out.pdf", tmp_path / "out.json"
    titled = ["--title", "Minutes", "--output-type", "pdfa"]
    done = convert("-l", "eng", files[0], *titled, *files[1:], "-o", output, "--docrestore-report", report)
    assert done.returncode == 0, done.stderr
    assert all(
        prose(10, seed)[1] in page for seed, page in zip((2, 0, 1), text(output).split("\f"), strict=False)
    )
    with pikepdf.open(output) as pdf:
        assert (len(pdf.pages), pdf.docinfo.Title, pdf.open_metadata().pdfa_status) == (3, "Minutes", "2B")
    assert [source["name"] for source in json.loads(report.read_text())["inputs"]] == [
        "z.jpg",
        "a.tif",
        "m.pdf",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan.pdf", "-o", "scan.pdf"], "one of the inputs"),
        (["scan.pdf", "notes.jpg", "-o", "out.pdf"], "notes.jpg is neither"),
        (["absent.jpg", "-o", "out.pdf"], "absent.jpg"),
        (["marked.pdf", "-o", "out.pdf"], "bookmarks"),
        (["scan.pdf", "--deskwe", "-o", "out.pdf"], "unknown option --deskwe"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(scan, monkeypatch, arguments, message):
    monkeypatch.chdir(scan.parent)
    scan.with_name("notes.jpg").write_text("words")
    with pikepdf.open(scan) as pdf:
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Start", 0))
        pdf.save("marked.pdf")
    before = scan.read_bytes()
    done = convert(*arguments)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert (scan.read_bytes(), scan.with_name("out.pdf").exists()) == (before, False)
