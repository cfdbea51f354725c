"""The `explore` notebook as a reader meets it: in JupyterLab, in a real browser."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from replication.runs.contents import NOTEBOOKS

PATIENCE = 120
"""Seconds. The machine may be busy with other tests, and speed is the benchmark's business."""

OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@pytest.fixture
def lab(tmp_path):
    """A JupyterLab on the loopback, over a copy of the notebooks. Gives the address of a file in it."""
    shutil.copytree(NOTEBOOKS, tmp_path / "notebooks", copy_function=shutil.copy)  # jupytext compares file times
    token = secrets.token_hex()
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(folders, str(tmp_path))
    environment |= {"JUPYTER_TOKEN": token, "JUPYTER_PATH": str(Path(sys.prefix) / "share" / "jupyter")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    with subprocess.Popen([*command, *OFFLINE], cwd=tmp_path / "notebooks", env=environment) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while not list(tmp_path.glob("jpserver-*.html")):  # written after the file that holds the port
                assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start."
                time.sleep(0.2)
            port = json.loads(next(tmp_path.glob("jpserver-*.json")).read_text())["port"]
            yield lambda name: f"http://127.0.0.1:{port}/lab/tree/{name}?token={token}"
        finally:
            server.terminate()


@pytest.fixture
def page(program):
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "google-chrome"))
        page = browser.new_page(viewport={"width": 1280, "height": 2400})
        page.set_default_timeout(PATIENCE * 1000)
        yield page
        browser.close()


def pixels(image):
    return image.evaluate("async image => (await (await fetch(image.src)).bytes()).join()")


def test_a_reader_sees_a_still_moves_every_control_and_unfolds_a_solution(lab, page):
    page.goto(lab("explore.ipynb"))
    expect(page.locator(".jp-RenderedImage img")).to_be_visible()
    expect(page.get_by_text("| Idle")).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()

    image = page.locator("img.widget-image")
    expect(image).to_have_js_property("naturalWidth", 845)

    def after(action, *arguments):
        before = image.get_attribute("src")
        action(*arguments)
        expect(image).not_to_have_attribute("src", before)
        return pixels(image)

    seen = [pixels(image)]
    sliders = page.locator(".widget-slider [role=slider]").all()
    assert len(sliders) == 3
    for slider in sliders:
        seen.append(after(slider.press, "ArrowLeft"))
        assert after(slider.press, "ArrowRight") == seen[0]
    seen.append(after(page.locator(".widget-dropdown select").select_option, "claw"))
    assert len(set(seen)) == 5

    page.get_by_role("link", name="← The Monte Carlo study").first.click()
    expect(page.get_by_role("heading", name="5. The Monte Carlo study")).to_be_visible()

    solution = page.locator("details p", has_text="is a toss-up")
    expect(solution).to_be_attached()
    expect(solution).to_be_hidden()
    page.locator("summary", has_text="Solution").last.click()
    expect(solution).to_be_visible()
