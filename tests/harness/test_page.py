"""The HTML report, in a real browser."""

import json

from browser import in_browser, needs_browser
from support import Case, harness, plugin

NAMES = "all('body > section:first-of-type > div > table > tbody > tr:not([hidden], .details)').map(row => row.cells[0].innerText)"


@needs_browser
class Page(Case):
    def report(self, count):
        entries = [{"name": f"a_family_with_quite_a_long_name<std::vector<{i // 4}>>/{8 << i % 4}", "time_unit": "ns", "real_time": (i * 7 % 11 + 1) * 300,
                    "cpu_time": 5, "bytes_per_second": 1e9 + i * 1e7, "label": f"a label that goes on for a while {i}"} for i in range(count)]
        (self.folder / "in.json").write_text(json.dumps({"benchmarks": entries}))
        harness("report", self.folder / "in.json", f"--out={self.folder}")
        return self.folder / "report.html"

    def test_it_is_one_file_that_fits_any_window(self):
        page = self.report(8)
        self.assertNotRegex(page.read_text(), r"(src|href)=|url\(|@import")
        for width in (400, 800, 1300, 1600):
            self.assertEqual(in_browser(page, """
                all('td > button')[0].click();
                return [page.documentElement, ...all('.scroll')].filter(box => box.scrollWidth > box.clientWidth + 1).length""", width), 0, width)

    def test_sorting_is_by_value_and_filtering_reaches_every_row_and_chart(self):
        slowest, shown, filtered, charts = in_browser(self.report(1000), f"""
            const header = all('th').find(cell => cell.textContent === 'time/cycle');
            header.click();
            header.click();
            const slowest = all('tbody tr')[0].cells[1].textContent, shown = {NAMES}.length;
            type(page.querySelector('#filter'), '<249>');
            return [slowest, shown, {NAMES}, all('figure:not([hidden]) circle').length]""")
        self.assertEqual((slowest, shown, charts), ("3.30 µs", 300, 4))
        self.assertEqual(sorted(int(name.split("/")[1]) for name in filtered), [8, 16, 32, 64])

    def test_a_row_opens_to_its_samples_its_first_cycle_and_a_flame_graph_that_zooms_and_searches(self):
        harness(plugin("suite"), "--scenario=BM_prepared", "--quick", f"--out={self.folder}")
        results = json.loads((self.folder / "results.json").read_text())
        results["rows"][0]["profile"] = {"cycles": 1, "stacks": [
            {"allocations": 1, "bytes": size, "frames": [{"function": name}, {"function": "outer"}]} for name, size in [("large", 75), ("small", 25)]]}
        (self.folder / "results.json").write_text(json.dumps(results))
        harness("report", self.folder / "results.json", f"--out={self.folder}")
        headings, share, widths, closed = in_browser(self.folder / "report.html", """
            const headings = all('.details h2').map(heading => heading.textContent), boxes = all('.flame > svg');
            type(page.querySelector('.tools input'), 'small');
            const share = page.querySelector('output').textContent;
            page.querySelector('.found').dispatchEvent(new Event('click'));
            const widths = boxes.map(box => box.getAttribute('width'));
            page.querySelector('td > button').click();
            return [headings, share, widths, all('.details').length]""")
        self.assertEqual([heading[:15] for heading in headings], ["Samples", "The first cycle", "Where the bytes"])
        self.assertEqual((share, widths, closed), ("25.0% matches", ["100%", "0%", "100%"], 0))
