"""Remake docs/report.png from the digits baseline: python docs/make_picture.py [RUN_DIR]."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from starfold.bench.suite import read_suite
from starfold.record.store import read_run
from starfold.report.run_page import render_run

DOCS = Path(__file__).parent

if __name__ == "__main__":
    suite = read_suite(DOCS.parent)
    folder = sys.argv[1] if sys.argv[1:] else suite.baseline(suite.cases["digits"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1080, "height": 800}, device_scale_factor=1.5)
        page.set_content(render_run(read_run(folder)))
        maps = page.locator(".figures").first.bounding_box()
        top = {"x": 0, "y": 0, "width": 1080, "height": maps["y"] + maps["height"]}
        page.screenshot(path=DOCS / "report.png", clip=top, full_page=True)
