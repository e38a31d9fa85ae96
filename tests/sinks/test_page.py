"""`--serve`, in a real browser and with plain clients."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import cv2
import numpy as np
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from scenes import COMMAND, disc_scene, eventually, moving_disc, noisy, write_video
from servers import serving

fetch = build_opener(ProxyHandler({})).open
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


@pytest.fixture
def two_discs():
    """Ten minutes, with a name that is markup."""
    images = noisy([disc_scene((0.25, 0.5), (0.75, 0.5))] * 20)
    Path("<b>a.ts").write_bytes(write_video("part.ts", images, rate=10).read_bytes() * 300)
    return "<b>a.ts"


@contextmanager
def served(*arguments, stdin=None):
    """The running command, with the `address` of its page."""
    command = [*COMMAND, *map(str, arguments), "--serve", "0", "--quiet"]
    with psutil.Popen(command, stdin=stdin, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stderr.readline().split()[-1]
            assert process.stderr.readline().split()[-1] == f"{process.address}picture"
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def colour_at(page, x):
    read = "(it, x) => [...it.getContext('2d').getImageData(x * it.width, it.height / 2, 1, 1).data]"
    return np.array(page.locator("canvas").evaluate(read, x)[:3])


def marked(page):
    return [bool(colour_at(page, x).min() > 200) for x in (0.25, 0.75)]


def status_of(address, **headers):
    try:
        with fetch(Request(address, headers=headers)) as answer:
            return answer.status
    except HTTPError as error:
        with error:
            return error.code


def next_picture(stream):
    while not (line := stream.readline()).startswith(b"Content-Length"):
        assert line
    stream.readline()
    return cv2.imdecode(np.frombuffer(stream.read(int(line.split()[1])), np.uint8), cv2.IMREAD_COLOR)


def test_the_controls(page, two_discs):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with served("run", two_discs) as job:
        page.goto(job.address)
        expect(page.locator("#state")).to_have_text("Playing")
        expect(page.locator("#source")).to_have_text(two_discs)
        expect(page.locator("#stages")).to_contain_text("method")
        expect(page.locator("#latency")).to_contain_text("ms")
        page.get_by_label("Opacity").fill("0")
        eventually(lambda: colour_at(page, 0.25)[1] < 50)
        page.get_by_label("View").select_option("map")
        eventually(lambda: marked(page) == [True, True])
        page.get_by_label("Mirror").check()
        box = page.locator("canvas").bounding_box()
        page.locator("canvas").click(position={"x": 0.75 * box["width"], "y": box["height"] / 2})
        eventually(lambda: marked(page) == [False, True])
        page.get_by_role("button", name="Let go").click()
        eventually(lambda: marked(page) == [True, True])

        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#state")).to_have_text("Paused")
        for x, y, action in ((0.15, 0.33, page.mouse.down), (0.35, 0.67, page.mouse.up)):
            page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
            action()
        eventually(lambda: marked(page) == [True, False])
        with page.expect_download() as download:
            page.get_by_role("button", name="Snapshot").click()
        assert cv2.imread(download.value.path())[90, [80, 240], 0].tolist() == [255, 0]

        page.get_by_role("button", name="Resume").click()
        page.get_by_role("button", name="Let go").click()
        page.get_by_label("Method").select_option("net")
        page.get_by_label("Raw").check()
        expect(page.locator("#analysis")).to_have_text("net raw map 0%")
        job.send_signal(signal.SIGINT)
        expect(page.locator("#state")).to_have_text("Ended")
        assert (job.wait(10), job.stderr.read()) == (0, "")
    assert all(url.startswith(job.address) for url in requested)
    assert not [*Path().glob("*.mp4"), *Path().glob("*.png")]


def test_a_phone_and_a_keyboard(browser, two_discs):
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    with served("run", two_discs) as job, browser.new_context(**phone) as context:
        page = context.new_page()
        page.goto(job.address)
        expect(page.locator("#state")).to_have_text("Playing")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.keyboard.press("v")
        expect(page.get_by_label("View")).to_have_value("map")
        eventually(lambda: marked(page) == [True, True])
        box = page.locator("canvas").bounding_box()
        page.locator("canvas").tap(position={"x": box["width"] / 4, "y": box["height"] / 2})
        eventually(lambda: marked(page) == [True, False])
        page.keyboard.press("x")
        page.locator("canvas").focus()
        for key in [*["ArrowRight"] * 12, "Enter"]:
            page.keyboard.press(key)
        eventually(lambda: marked(page) == [False, True])


def test_a_file_waits_for_its_viewer_and_plays_to_its_last_frame(page, clip):
    with served("run", clip, "--view", "map") as job:
        time.sleep(3)
        page.goto(job.address)
        expect(page.locator("#state")).to_have_text("Ended")
        assert job.wait(10) == 0
    eventually(lambda: colour_at(page, 0.64).min() > 200)


def test_a_stream_that_goes_away(page, server, camera):
    with served("run", server.url(), "--wait") as job:
        page.goto(job.address)
        expect(page.locator("#state")).to_have_text("Playing")
        assert "hunter2" not in page.content()
        server.kill()
        expect(page.locator("#state")).to_have_text("Reconnecting")
        server.start()
        expect(page.locator("#state")).to_have_text("Playing")
        job.kill()
        expect(page.locator("#state")).to_have_text("Connection lost")


def test_a_click_steers_a_live_reframing(page):
    image = disc_scene(
        (0.2, 0.5), radius=0.1, colour=(200, 90, 30), behind=disc_scene((0.8, 0.5), radius=0.2)
    )
    Path("long.ts").write_bytes(write_video("part.ts", noisy([image] * 20), rate=10).read_bytes() * 300)
    with Path("long.ts").open() as stream, served("retarget", "-", "--aspect", 1, stdin=stream) as job:
        page.goto(job.address)
        expect(page.get_by_label("Opacity")).to_be_hidden()
        page.get_by_label("View").select_option("split")
        expect(page.locator("canvas")).to_have_attribute("width", "500")
        box = page.locator("canvas").bounding_box()
        page.locator("canvas").click(position={"x": box["width"] * 64 / 500, "y": box["height"] / 2})
        eventually(lambda: colour_at(page, (320 + 64) / 500)[2] > 170)


def test_the_bare_picture_fills_a_browser_source(page, two_discs):
    page.set_viewport_size({"width": 320, "height": 180})
    with served("retarget", two_discs, "--size", "320x180", "--duration", 20) as job:
        page.goto(f"{job.address}picture", wait_until="commit")

        def shows_a_disc():
            return cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR)[90, 80, 2] > 200

        assert eventually(shows_a_disc)


def test_every_request_needs_the_key(two_discs):
    with served("run", two_discs) as job:
        parts = urlsplit(job.address)
        root, wrong = f"http://{parts.netloc}", parts.path[:-2] + "./"
        assert [one.laddr.ip for one in job.net_connections() if one.status == "LISTEN"] == ["127.0.0.1"]
        for name in ("", "page.js", "page.css", "picture", "snapshot.png", "live"):
            assert {status_of(root + key + name) for key in ("/", "//", wrong, "/%C3%A9/")} == {403}
        assert status_of(job.address.rstrip("/")) == 200
        assert status_of(job.address, Origin="http://elsewhere.example") == 403
    with served("run", two_discs) as other:
        assert urlsplit(other.address).path != parts.path


def test_another_site_can_neither_read_nor_drive_even_with_the_key(page, two_discs):
    attempts = """address => Promise.all([
        fetch(address + "snapshot.png").then(() => true, () => false),
        new Promise(done => Object.assign(new Image(),
            {onload: () => done(true), onerror: () => done(false), src: address + "snapshot.png"})),
        new Promise(done => Object.assign(new WebSocket(address.replace("http", "ws") + "live"),
            {onopen: () => done(true), onerror: () => done(false)})),
    ])"""
    with served("run", two_discs) as job, serving() as site:
        page.goto(job.address)
        eventually(lambda: status_of(f"{job.address}snapshot.png") == 200)
        assert page.evaluate(attempts, job.address) == [True] * 3
        page.goto(site)
        assert page.evaluate(attempts, job.address) == [False] * 3


def test_orders_that_make_no_sense_are_ignored(page, two_discs):
    orders = ["[", "5", '{"other": 1}', '{"key": []}', '{"drag": [1, "a", 0, 0]}', '{"drag": [NaN, 0, 0, 0]}']
    orders += [
        f'{{"control": "{name}", "value": {value}}}'
        for name in ("view", "opacity", "method", "boxes")
        for value in ("NaN", '"no"', "null")
    ]
    send = """orders => { const socket = new WebSocket(location.href.replace("http", "ws") + "live");
        socket.onopen = () => orders.forEach(order => socket.send(order)); }"""
    with served("run", two_discs) as job:
        page.goto(job.address)
        expect(page.locator("#state")).to_have_text("Playing")
        page.evaluate(send, [*orders, *["next"] * 9, '{"key": "v"}'])
        expect(page.locator("#analysis")).to_have_text("fpisa map 60%")


def test_stalled_viewers_hold_nothing_up_and_too_many_are_refused():
    random = np.random.default_rng(0)
    write_video("part.ts", [np.repeat(random.integers(0, 255, (360, 320, 3), np.uint8), 2, 1)] * 5)
    Path("long.ts").write_bytes(Path("part.ts").read_bytes() * 300)
    with served("run", "long.ts", "--stats", "stats.json") as job, ExitStack() as viewers:
        streams = [viewers.enter_context(fetch(f"{job.address}picture")) for _ in range(16)]
        assert status_of(f"{job.address}picture") == 503
        assert {next_picture(streams[0]).shape for _ in range(50)} == {(360, 640, 3)}
        streams[1].close()
        eventually(lambda: status_of(f"{job.address}picture") == 200)
        job.terminate()
        assert (job.wait(10), job.stderr.read()) == (0, "")
    stats = json.loads(Path("stats.json").read_text())
    assert 50 <= stats["page"]["encoded"] <= stats["frames"]


def test_a_job_with_outputs_needs_no_viewer(cli):
    write_video("in.mp4", moving_disc(3))
    assert "http://127.0.0.1:" in cli("run", "in.mp4", "--serve", 0, "-o", "out.mp4", "--quiet")
    assert os.path.getsize("out.mp4")


def test_addresses_that_cannot_be_served(cli, clip):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in cli("run", clip, "--serve", taken.getsockname()[1], status=1)
    for address in ("localhost", "70000", ":80", "a:b"):
        assert "HOST:PORT" in cli("run", clip, "--serve", address, status=2)
