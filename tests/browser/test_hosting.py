"""Two replicas behind a real nginx, with the project's configuration, HTTPS and a base path."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import psutil
import pytest
from playwright.sync_api import expect

from dtree.digits.samples import Sample, dump_samples
from tests.support.browser import (
    DESKTOP,
    ROOT,
    draw_strokes,
    find_chromium,
    locate_answer,
    make_strokes,
    open_page,
    run_server,
    upload_files,
)

SAMPLE_FILE = dump_samples([Sample(8, make_strokes("3", 150))])
NGINX_MAIN_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    ssl_certificate certificate.pem; ssl_certificate_key key.pem;
    {site}
    server {{
        listen 127.0.0.1:{port} ssl; server_name embedder.localhost; default_type text/html;
        return 200 '<iframe src="{url}teach" width=1250 height=830></iframe>';
    }}
}}
"""


@dataclass
class Deployment:
    url: str
    embedder_url: str
    replicas: list


@contextmanager
def run_nginx(directory, port, url, replicas):
    site = (ROOT / "deploy" / "nginx.conf").read_text().replace("8080", f"127.0.0.1:{port} ssl")
    for number, replica in enumerate(replicas, 1):
        site = site.replace(f"replica-{number}:8501", f"127.0.0.1:{replica.port}")
    (directory / "nginx.conf").write_text(NGINX_MAIN_CONFIG.format(site=site, port=port, url=url))
    openssl = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out certificate.pem"
    subprocess.run(openssl.split(), cwd=directory, check=True, capture_output=True)
    with subprocess.Popen(["nginx", "-p", directory, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            while not psutil.Process(process.pid).net_connections("tcp"):
                assert process.poll() is None, (directory / "error.log").read_text()
            yield
        finally:
            process.kill()


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    if not (shutil.which("nginx") and shutil.which("openssl")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx or openssl is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"https://class.localhost:{port}/course/dtree/"
    command = [sys.executable, "-m", "dtree", "--no-browser", "--public-url", url, "--port"]
    with ExitStack() as stack:
        replicas = [stack.enter_context(run_server(command)) for _ in range(2)]
        stack.enter_context(run_nginx(tmp_path_factory.mktemp("nginx"), port, url, replicas))
        yield Deployment(url, f"https://embedder.localhost:{port}/", replicas)


@pytest.fixture
def page(browser):
    # The context option ignore_https_errors does not cover a download from an iframe.
    launcher = browser.browser_type
    arguments = ["--ignore-certificate-errors"]
    with launcher.launch(executable_path=find_chromium(launcher), args=arguments) as permissive_browser:
        yield permissive_browser.new_page(**DESKTOP)


def upload_and_download_samples(page, frame):
    expect(frame.get_by_role("heading", name="Your samples (0)")).to_be_visible(timeout=60_000)
    upload_files(frame, {"samples.jsonl": SAMPLE_FILE.encode()})
    expect(frame.get_by_text("Added 1 sample.")).to_be_visible(timeout=60_000)
    with page.expect_download() as download:
        frame.get_by_role("button", name="Download samples").click()
    return download.value.path().read_text()


def count_open_connections(replica):
    connections = psutil.Process(replica.process.pid).net_connections("tcp")
    return sum(connection.status == psutil.CONN_ESTABLISHED for connection in connections)


def test_upload_and_download_work_in_a_cross_site_iframe(page, deployment):
    page.goto(deployment.embedder_url)
    assert upload_and_download_samples(page, page.frame_locator("iframe")) == SAMPLE_FILE


def test_proxy_refuses_another_host(page, deployment):
    assert page.goto(deployment.url.replace("class.", "other.")).status == 400


def test_stopping_a_replica_loses_no_drawing_or_sample(page, deployment):
    open_page(page, deployment.url + "teach")
    assert upload_and_download_samples(page, page) == SAMPLE_FILE
    page.get_by_role("link", name="Draw", exact=True).click()
    expect(page).to_have_url(deployment.url)
    draw_strokes(page, make_strokes("3", 150))
    expect(locate_answer(page)).to_have_text("8", timeout=60_000)  # the uploaded sample's label
    max(deployment.replicas, key=count_open_connections).process.kill()
    draw_strokes(page, make_strokes("7", 150, left=260))
    expect(locate_answer(page)).to_have_text("87", timeout=60_000)
