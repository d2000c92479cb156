import os
import platform
import re
import unittest
from pathlib import Path

from support import ALLOCATORS, BUILD, FIXTURES, by_name, harness, plugin, rows, run

COUNTS = plugin("counts")
# A prefix with the newest releases of the allocators, which .ci/run provides.
NEWER_BACKENDS = os.environ.get("PERCYCLE_NEWER_BACKENDS")

ALLOCATES = re.compile(r"^_Z(n[wa]|d[la])|^(?!_Z).*(alloc|free|memalign|new|delete|dup|realpath)")
NO_BLOCK_OF_ITS_OWN = re.compile("|".join([
    # Questions, settings and hooks.
    r"(usable|good|malloc)_size|malloc_(stats|info|trim)|_new_mode|deferred_free|^(tc_)?[nsx]allocx|^Malloc|^TCMalloc|^HeapLeak",
    # Whole heaps.
    r"^mi_(heap|subproc)_(new|delete)",
    # The C library's others, which have nothing to do with the heap or call malloc in turn.
    r"^_IO_|^_?_?dup[23]?$|locale|alloc_buffer|alloca_|allocate|freeres|dupfree|cpu(alloc|free)|obstack|pkey_|xdr_|inet6_",
    r"^free(addrinfo|ifaddrs)|^(glob|reg|word)free|freenameindex|realpath_chk|^realpath|^wcsdup|^__strn?dup|^posix_spawn|__libc_reallocarray|__nss|__resolv",
    r"^(argz|tss|pthread_key|timer)_delete|^_*tdelete|^delete_module",
]))


def exported(library):
    lines = (line.split() for line in run("nm", "--dynamic", "--defined-only", library).stdout.splitlines())
    return {name.partition("@")[0] for _, kind, name in lines if kind in "TWi"}


def totals(row):
    return int(row["allocations"]), int(row["bytes"])


class ExactCounts(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        chosen = ["zero", "threads", "routes", "realloc", "throw", "live", "lazy", "bad_alloc"]
        cls.table = rows(COUNTS, "--allocator=" + ",".join(ALLOCATORS), "--cycles=1000", "--quick", *(f"--scenario={name}" for name in chosen))

    def each(self, prefix):
        found = [row for row in self.table if row["scenario"].startswith(prefix)]
        self.assertEqual({row["allocator"] for row in found}, set(ALLOCATORS))
        return found

    def expect(self, prefix, allocations, size):
        for row in self.each(prefix):
            self.assertEqual((row["cycles"], totals(row)), ("1000", (1000 * allocations, 1000 * size)), row)

    def test_nothing_outside_the_loop_counts(self):
        self.expect("zero/", 0, 0)

    def test_every_thread_counts_and_pauses_alone(self):
        self.expect("threads/", 1, 64)

    def test_every_route_counts_once_and_is_aligned(self):
        self.expect("routes", 14, 4 * 16 + 8 * 256 + 32 + 8)

    def test_each_successful_realloc_counts_its_new_size(self):
        self.expect("realloc", 3, 1110)
        for row in self.each("realloc"):
            self.assertEqual((row["net_live_bytes"], row["peak_live_bytes"]), ("0", "1000"))

    @unittest.skipUnless(platform.machine() == "x86_64", "the exception header's size depends on the ABI")
    def test_exceptions_count_and_an_impossible_new_throws(self):
        self.expect("throw", 1, 132)
        self.expect("bad_alloc", 1, 136)

    def test_live_bytes_tell_what_is_kept_from_what_a_pause_frees(self):
        self.assertEqual({row["net_live_bytes"] for row in self.each("live/kept")}, {"8000"})
        self.assertEqual({row["net_live_bytes"] for row in self.each("live/freed")}, {"0"})

    def test_the_cold_cycle_stands_apart(self):
        self.expect("lazy", 0, 0)
        self.assertEqual({row["cold_bytes"] for row in self.each("lazy")}, {"500"})

    def test_a_removed_loop_is_flagged_and_real_work_is_not(self):
        self.assertTrue(all("optimiser" in row["warnings"] for row in self.each("zero/empty")))
        self.assertFalse(any("optimiser" in row["warnings"] for row in self.each("throw")))

    def test_what_was_not_measured_is_blank(self):
        self.assertEqual({row["instructions_per_cycle"] for row in self.table}, {""})


class OtherCounts(unittest.TestCase):
    def test_a_rare_allocation_is_exact_and_never_shown_as_zero(self):
        for row in rows(COUNTS, "--scenario=rare", "--cycles=100000", "--counts-only", "--allocator=glibc,mimalloc"):
            self.assertEqual(totals(row), (100, 6400))
        self.assertRegex(harness(COUNTS, "--scenario=rare", "--cycles=100000").stdout, r" 0\.064 +0\.001 +100k\n")

    def test_the_warm_up_does_not_hide_what_fills_a_kept_container(self):
        [row] = rows(COUNTS, "--scenario=fills", "--cycles=10000", "--counts-only")
        self.assertEqual(row["allocations"], "9000")
        self.assertIn("not steady", row["warnings"])

    def test_a_suites_own_new_runs_and_counts_in_every_way_in(self):
        for way_in in (plugin("own_new"), f"--exec={FIXTURES}/own_new_program"):
            [row] = rows(way_in, "--cycles=10", "--quick")
            self.assertEqual(totals(row), (10, 1160))

    def test_direct_mimalloc_calls_count_under_any_backend(self):
        for row in rows(plugin("mimalloc_calls"), "--cycles=10", "--quick", "--allocator=glibc,mimalloc"):
            self.assertEqual(totals(row) + (row["net_live_bytes"],), (50, 11800, "0"))

    def test_direct_tcmalloc_calls_count_and_leak_nothing(self):
        [row] = rows(plugin("tcmalloc_calls"), "--cycles=10", "--counts-only", "--allocator=tcmalloc")
        self.assertEqual(totals(row) + (row["net_live_bytes"],), (40, 2560, "0"))

    def test_every_allocation_function_of_every_backend_has_a_route(self):
        host = BUILD / "probe/percycle_plugin_host"
        preload = "libmimalloc.so libjemalloc.so.2 libtcmalloc_minimal.so.4"
        loaded = run("ldd", host, env=os.environ | {"LD_PRELOAD": preload}).stdout
        libraries = re.findall(r"=> (\S*/lib(?:c|\w+malloc\w*)\.so\S*)", loaded)
        self.assertEqual(len(libraries), 4)
        if NEWER_BACKENDS:
            libraries += [Path(NEWER_BACKENDS) / "lib" / name for name in preload.split()]
        ours = exported(BUILD / "probe/libpercycle_counter.so")
        for library in libraries:
            theirs = {name for name in exported(library) if ALLOCATES.search(name) and not NO_BLOCK_OF_ITS_OWN.search(name)}
            self.assertGreater(len(theirs), 10)
            self.assertEqual(theirs - ours, set(), library)

    @unittest.skipUnless(platform.machine() == "x86_64", "counts x86's lock prefix")
    def test_instructions_are_of_the_loop_alone(self):
        table = by_name(rows(COUNTS, "--scenario=instructions", "--instructions", "--counts-only"))
        locked_and_calls = {name: (float(row["locked_per_cycle"]), float(row["syscalls_per_cycle"])) for name, row in table.items()}
        self.assertEqual(locked_and_calls, {"instructions/atomic": (1, 0), "instructions/mutex": (2, 0), "instructions/syscall": (0, 1)})
        self.assertLess(float(table["instructions/atomic"]["instructions_per_cycle"]), 6)
        self.assertLess(float(table["instructions/syscall"]["instructions_per_cycle"]), 500)

    @unittest.skipUnless(len(os.sched_getaffinity(0)) > 1, "needs two CPUs")
    def test_new_threads_start_apart_and_keep_their_affinity(self):
        [row] = rows(COUNTS, "--scenario=placement", "--quick", "--jobs=1")
        self.assertGreaterEqual(float(row["counter:apart"]), 5)

    def test_doctor_proves_each_backend(self):
        output = harness("doctor").stdout
        for name in ALLOCATORS + ["heaptrack", "valgrind"]:
            self.assertRegex(output, rf"{name} +ok")
