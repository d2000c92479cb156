// Preloaded into a program with regions, in place of the agent. Each thread keeps running totals, and a
// region is their difference between its two ends.
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <new>
#include <utility>

#include "code_pages.hpp"
#include "monotonic.hpp"
#include "percycle/region.hpp"
#include "region_journal.hpp"
#include "sampler.hpp"
#include "session.hpp"

namespace percycle::probe::regions {
namespace {

using allocators::Role;
using allocators::Totals;
using detail::region_entry;

// A stack takes microseconds, so a label's later entries go without once it has this many.
constexpr std::uint64_t most_stacks = 2'000'000;

constinit bool measuring = false;
constinit bool records_stacks = false;
constinit const allocators::Counter* counter = nullptr;
constinit const Sampler* sampler = nullptr;

struct Backtrace {
  [[gnu::always_inline]] Backtrace()
      : depth(backtrace(addresses.data(), static_cast<int>(addresses.size()))) {}
  std::span<void* const> all() const { return std::span(addresses).first(depth); }
  bool is_whole() const { return depth < addresses.size(); }

  std::array<void*, 200> addresses;
  std::size_t depth;
};

class Thread;

/// One label on one thread, with its outermost entry that is open.
struct Label {
  Thread* thread;
  Tally* tally;
  Label* next_in_bucket;
  Label* next_open;

  std::uint64_t life;  // of the thread that last entered it
  std::size_t open;
  std::uint64_t entries;
  std::uint64_t start_ns;
  std::uint64_t earlier_entries;  // of the thread
  Totals before;
  std::int64_t peak;
  bool recording;
  std::uint64_t stacks_taken;
  std::pair<const void*, const void*> entered_at;  // in the code and on the stack
  std::size_t outer_frames;                        // those above the function that has the region
};

/// It lies in zeroed memory. One that has ended serves the next thread, so that many threads need no more
/// room.
class Thread {
 public:
  static inline constinit thread_local Thread* current = nullptr;

  static Thread& own() {
    if (current != nullptr) [[likely]] {
      return *current;
    }
    const std::lock_guard lock(spare_mutex_);
    current = spare_ != nullptr ? std::exchange(spare_, spare_->next_spare_)
                                : static_cast<Thread*>(take_memory(sizeof(Thread)));
    ++current->life_;
    pthread_setspecific(key_, current);
    return *current;
  }

  static void watch_exits() {
    pthread_key_create(&key_, [](void* /*thread*/) {
      if (sampler != nullptr) sampler->set_role(Role::waiting);
      Thread* const ended = std::exchange(current, nullptr);
      const std::lock_guard lock(spare_mutex_);
      if (ended->open_ == nullptr) ended->next_spare_ = std::exchange(spare_, ended);
    });
  }

  /// Null past a limit.
  Label* find(std::string_view name) {
    if (last_ != nullptr && label_of(*last_->tally) == name) return last_;
    Label*& bucket = buckets_[std::hash<std::string_view>()(name) % buckets_.size()];
    for (last_ = bucket; last_ != nullptr; last_ = last_->next_in_bucket) {
      if (label_of(*last_->tally) == name) return last_;
    }
    Tally* const tally = label_count_ < labels_.size() ? add_tally(name) : nullptr;
    if (tally == nullptr) return header().overflowed = true, nullptr;
    if (records_stacks || sampler != nullptr) save_memory_map();
    last_ = &labels_[label_count_++];
    last_->thread = this;
    last_->tally = tally;
    last_->next_in_bucket = std::exchange(bucket, last_);
    return last_;
  }

  region_entry enter(Label& label, const void* caller) {
    ++entries_;
    label.tally->unfinished = ++label.entries;
    if (std::exchange(label.life, life_) != life_ && label.tally->all.entries > 0)
      label.tally->served_several_threads = true;
    if (label.open++ == 0) {
      label.recording = records_stacks && label.stacks_taken < most_stacks;
      if (label.recording) note_outer_frames(label, caller);
      share_peak();
      label.next_open = std::exchange(open_, &label);
      label.earlier_entries = entries_;
      label.before = totals_;
      label.peak = totals_.net_live;
      label.start_ns = monotonic_ns();
    }
    return {&label, ++depth_};
  }

  void leave(Label& label, std::size_t depth) {
    const std::uint64_t end_ns = label.open == 1 ? monotonic_ns() : 0;
    if (depth != depth_--) label.tally->overlapped = true;
    if (--label.open > 0) return;
    share_peak();
    Label** link = &open_;
    while (*link != &label) link = &(*link)->next_open;
    *link = label.next_open;

    const Totals& before = label.before;
    const Sums entry{std::exchange(label.entries, 0),
                     end_ns - label.start_ns,
                     1,
                     entries_ - label.earlier_entries,
                     {totals_.allocations - before.allocations, totals_.bytes - before.bytes,
                      totals_.net_live - before.net_live, label.peak - before.net_live}};
    Tally& tally = *label.tally;
    if (tally.all.entries == 0) tally.first = entry, tally.first_start_ns = label.start_ns;
    tally.all.add(entry);
    tally.unfinished = 0;
    if (const Sums& all = tally.all; std::has_single_bit(all.outermost))
      tally.beginnings.at(std::countr_zero(all.outermost)) = {all.entries, all.totals.allocations,
                                                              all.totals.bytes};
    if (label.recording) tally.recorded_entries += entry.entries;
  }

  bool is_in_a_region() const { return open_ != nullptr; }

  void allocated(std::size_t bytes) {
    ++totals_.allocations;
    totals_.bytes += bytes;
    totals_.net_live += static_cast<std::int64_t>(bytes);
    totals_.peak_live = std::max(totals_.peak_live, totals_.net_live);
    if (records_stacks) record_allocation(bytes);
  }

  void freed(std::size_t bytes) { totals_.net_live -= static_cast<std::int64_t>(bytes); }

  void sampled(std::span<void* const> addresses, int weight) {
    for (const Label* label = open_; label != nullptr; label = label->next_open) {
      if (Stack* const stack = stacks_.find_or_add(*label->tally, addresses)) stack->samples += weight;
    }
  }

 private:
  /// Gives the peak since the last region's end or start to all that are open.
  void share_peak() {
    for (Label* label = open_; label != nullptr; label = label->next_open)
      label->peak = std::max(label->peak, totals_.peak_live);
    totals_.peak_live = totals_.net_live;
  }

  // Whatever calls a region's function, such as a test framework, would only split its stacks.
  [[gnu::noinline]] static void note_outer_frames(Label& label, const void* caller) {
    const std::pair<const void*, const void*> place(caller, __builtin_frame_address(0));
    if (std::exchange(label.entered_at, place) == place) return;
    const Backtrace here;
    const std::span<void* const> all = here.all();
    const auto own = std::ranges::find(all, caller);
    label.outer_frames = here.is_whole() && own != all.end() ? all.end() - own - 1 : 0;
  }

  [[gnu::noinline]] void record_allocation(std::size_t bytes) {
    Label* label = open_;
    while (label != nullptr && !label->recording) label = label->next_open;
    if (label == nullptr) return;
    const Backtrace here;
    for (; label != nullptr; label = label->next_open) {
      const std::size_t outer = here.is_whole() && label->outer_frames < here.depth ? label->outer_frames : 0;
      Stack* const stack = label->recording
                               ? stacks_.find_or_add(*label->tally, here.all().first(here.depth - outer))
                               : nullptr;
      if (stack == nullptr) continue;
      ++label->stacks_taken;
      ++stack->allocations;
      stack->allocated_bytes += bytes;
    }
  }

  static inline constinit std::mutex spare_mutex_;
  static inline constinit Thread* spare_ = nullptr;
  static inline constinit pthread_key_t key_{};

  Thread* next_spare_;
  std::uint64_t life_;
  Totals totals_;
  std::uint64_t entries_;
  std::size_t depth_;
  Label* open_;
  Label* last_;
  std::size_t label_count_;
  std::array<Label*, 1024> buckets_;
  std::array<Label, most_labels> labels_;
  StackIndex stacks_;
};

/// No sample falls into our own bookkeeping.
struct Unsampled {
  Unsampled() {
    if (sampler != nullptr) sampler->set_role(Role::paused);
  }
  Unsampled(const Unsampled&) = delete;
  ~Unsampled() {
    if (sampler != nullptr && Thread::own().is_in_a_region()) sampler->set_role(Role::running);
  }
};

/// The least of several rounds, on a thread of make-believe.
void time_an_empty_region() {
  constexpr int entries = 200;
  auto& thread = *static_cast<Thread*>(take_memory(sizeof(Thread)));
  Header& file = header();
  file.ns_inside = file.ns_around = 1e9;
  for (int round = 0; round < 10; ++round) {
    Tally tally{};
    Label label{};
    label.tally = &tally;
    const std::uint64_t start = monotonic_ns();
    for (int entry = 0; entry < entries; ++entry) thread.leave(label, thread.enter(label, nullptr).depth);
    file.ns_around = std::min(file.ns_around, static_cast<double>(monotonic_ns() - start) / entries);
    file.ns_inside = std::min(file.ns_inside, static_cast<double>(tally.all.ns) / entries);
  }
}

void copy_text(std::string_view text, std::span<char> to) { text.copy(to.data(), to.size() - 1); }

// At the first entry and no earlier, since a program's own new may need its constructors to have run.
void begin() {
  Dl_info library{};
  dladdr(counter != nullptr ? counter->backend_malloc() : dlsym(RTLD_DEFAULT, "malloc"), &library);
  copy_text(library.dli_fname, header().malloc_library);
  if (counter == nullptr) copy_code_pages();
  time_an_empty_region();
  if (sampler != nullptr) {
    sampler->start([](void* const* addresses, int depth, int weight) {
      Thread::current->sampled({addresses, static_cast<std::size_t>(depth)}, weight);
    });
  }
  if (counter == nullptr) return;
  if (const char* route = counter->self_test()) copy_text(route, header().uncountable_route);
  counter->set_role(Role::other);
  records_stacks = std::getenv(stacks_variable) != nullptr;
  if (records_stacks) Backtrace();  // loads the unwinder, which allocates
  static constexpr allocators::Listener listener{[](std::size_t bytes) {
                                                   if (measuring && Thread::current != nullptr)
                                                     Thread::current->allocated(bytes);
                                                 },
                                                 [](std::size_t bytes) {
                                                   if (measuring && Thread::current != nullptr)
                                                     Thread::current->freed(bytes);
                                                 },
                                                 [] { header().bypassed = true; }};
  counter->listen(&listener);
}

region_entry enter(const char* name, std::size_t length) {
  static constinit thread_local bool is_beginning = false;  // the program's own new may have a region
  if (!measuring || is_beginning) return {};
  static const bool begun = (is_beginning = true, begin(), is_beginning = false, true);
  const Unsampled unsampled;
  Thread& thread = Thread::own();
  Label* const label = thread.find({name, length});
  return begun && label != nullptr ? thread.enter(*label, __builtin_return_address(0)) : region_entry{};
}

void leave(region_entry entry) {
  if (!measuring) return;
  const Unsampled unsampled;
  auto& label = *static_cast<Label*>(entry.tally);
  if (label.thread == Thread::current) return label.thread->leave(label, entry.depth);
  label.tally->left_on_other_thread = true;
}

void declare(void* label, detail::region_declaration what, double value) {
  if (!measuring) return;
  Tally& tally = *static_cast<Label*>(label)->tally;
  tally.declare(static_cast<std::size_t>(what), value);
}

[[gnu::destructor]] void note_late_libraries() {
  if (measuring && (records_stacks || sampler != nullptr)) save_memory_map();
}

}  // namespace

/// The program asks for the hooks before any of its regions, which may be before our constructors.
extern "C" [[gnu::visibility("default")]] const detail::region_hooks* percycle_region_hooks_1() {
  static constexpr detail::region_hooks hooks{enter, leave, declare};
  static const bool is_worker = [] {
    if (session().harness == 0 || !open_journal()) return false;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    hide_session_from_children();
    pthread_atfork(nullptr, nullptr, [] { measuring = false; });
    Thread::watch_exits();
    counter = static_cast<const allocators::Counter*>(dlsym(RTLD_NEXT, allocators::counter_symbol));
    sampler = static_cast<const Sampler*>(dlsym(RTLD_NEXT, sampler_symbol));
    return measuring = true;
  }();
  return is_worker ? &hooks : nullptr;
}

}  // namespace percycle::probe::regions
