"""Opens a page in Chromium, and runs a function beside it."""

import html
import http.server
import json
import os
import re
import shutil
import tempfile
import threading
import unittest
from pathlib import Path

from support import run

needs_browser = unittest.skipUnless(shutil.which("chromium") or os.environ.get("CI"), "needs chromium")

FRAME = """<!DOCTYPE html><body><script>
function look(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const type = (input, text) => { input.value = text; input.dispatchEvent(new Event('input')); };
  try { document.title = JSON.stringify((() => { %s })()); } catch (error) { document.title = JSON.stringify(String(error)); }
}
</script><iframe src="page" width="%d" height="800" frameborder="0" onload="look(this)"></iframe>"""


def in_browser(page, script, width=1300):
    """Returns what `script` returns. It sees the `page`, and can find `all(selector)` and `type(input, text)`."""
    pages = {"/": (FRAME % (script, width)).encode(), "/page": page.read_bytes()}

    # Ubuntu's chromium is a snap, which cannot see the system's temporary folder or any hidden one.
    class Pages(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

        def log_message(self, *_):
            pass

    is_snap = Path("/snap/bin/chromium").exists()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server, tempfile.TemporaryDirectory(dir=Path.home() if is_snap else None) as profile:
        threading.Thread(target=server.serve_forever).start()
        try:
            dom = run("chromium", "--headless", *(["--no-sandbox"] if os.geteuid() == 0 else []), "--disable-gpu", "--disable-quic",
                      "--no-first-run", "--disable-sync", "--disable-background-networking", "--disable-component-update",
                      "--no-proxy-server", f"--user-data-dir={profile}", "--dump-dom", f"http://127.0.0.1:{server.server_port}/", timeout=120).stdout
        finally:
            server.shutdown()
    return json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))
