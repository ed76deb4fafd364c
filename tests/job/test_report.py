import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
import numpy as np

from ocrmypdf_docrestore.audit import html
from ocrmypdf_docrestore.audit.record import Record, RolledBack
from tests.decoders import poppler
from tests.jobs import record, streams, without_ocr
from tests.scans import FIXTURES, text_page

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "record.schema.json").read_text())
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1<\\/script>'


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def test_the_published_schema_is_current():
    assert Record.model_json_schema() == SCHEMA


def test_the_record_is_true_to_the_files(scan):
    output = without_ocr(scan)
    found = record(output)
    jsonschema.validate(found, SCHEMA)
    [image] = found["pages"][0]["images"]
    assert found["inputs"][0]["sha256"] == sha256(scan.read_bytes())
    assert found["output"]["sha256"] == sha256(output.read_bytes())
    assert image["streams"][0]["sha256"] == sha256(streams(output)[0][0][1])
    assert image["pixels_changed"] == np.sum(poppler(output)[0] != text_page())
    assert found["options"]["docrestore_mode"] == "restore"
    kinds = [event["eventType"] for event in found["pages"][0]["events"]]
    assert kinds == ["validation", "validation", "validation", "modification", "compression"]


def test_what_the_first_release_stored_still_opens():
    stored = Record.model_validate_json((FIXTURES / "stored-v1.json").read_text())
    assert stored.output.sha256 == sha256((FIXTURES / "stored-v1.pdf").read_bytes())
    assert stored.pages[0].images[0].streams[0].sha256 == sha256(streams(FIXTURES / "stored-v1.pdf")[0][0][1])


def in_browser(chromium, page, probe):
    """What `probe`, a JavaScript expression, gives once the page has loaded."""
    script = f"<script>onload = async () => document.body.dataset.probe = await ({probe})</script>"
    (probed := page.with_name("probed.html")).write_text(page.read_text() + script)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update"
    command = [
        chromium,
        *flags.split(),
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={page.parent}/profile",
    ]
    dom = subprocess.run(
        [*command, "--virtual-time-budget=5000", "--dump-dom", probed.as_uri()],
        capture_output=True,
        text=True,
        check=True,
    )
    return re.search(r'data-probe="(.*?)"', dom.stdout)[1]


def test_the_html_view_shows_its_pictures_slides_and_keeps_names_as_text(scan, program):
    source = shutil.copy(scan, scan.with_name(MARKUP.replace("/", "") + ".pdf"))
    without_ocr(source, docrestore_report=(page := scan.with_name("report.html")))
    probe = """(async () => {
        const slider = document.querySelector("input"), before = document.querySelector(".before");
        slider.value = 20;
        slider.dispatchEvent(new Event("input", {bubbles: true}));
        const widths = await Promise.all([...document.images].map(({src}) => new Promise(done =>
            Object.assign(new Image(), {src, onload: e => done(e.target.width), onerror: () => done(0)}))));
        return [widths.length > 10 && widths.every(Boolean), getComputedStyle(before).clipPath,
                document.querySelector("dd").textContent.includes("onerror"), document.title.slice(0, 10)];
    })()"""
    assert in_browser(program("chromium"), page, probe) == "true,inset(0px 80% 0px 0px),true,Processing"


def test_a_thousand_pages_each_have_a_row_and_read_text_stays_text(tmp_path, program):
    stored = Record.model_validate_json((FIXTURES / "stored-v1.json").read_text())
    stored.pages[0].images[0].rolled_back = [RolledBack(before=MARKUP, after="</script>", box=(0, 0, 1, 1))]
    stored.pages = [stored.pages[0].model_copy(update={"number": number}) for number in range(1, 1001)]
    assert len(html.illustrated(stored.pages)) == html.MOST_ILLUSTRATED
    (page := tmp_path / "report.html").write_text(html.render(stored, {}))
    probe = "[document.querySelectorAll('summary'), document.images, JSON.parse(record.text).pages]"
    probe += ".map(list => list.length)"
    assert in_browser(program("chromium"), page, probe) == "1000,0,1000"
