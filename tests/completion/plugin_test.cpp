#include "plugin.hpp"

#include <dlfcn.h>

#include "support.hpp"

namespace {

using namespace percycle;
using namespace support;

const plugin_calls& plugin() {
  void* const library = dlopen(COMPLETION_PLUGIN, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return *reinterpret_cast<const plugin_calls* (*)()>(dlsym(library, "completion_plugin"))();
}

TEST(Plugin, LoadsWhateverThreadLocalDataItHas) { EXPECT_NE(plugin().bulk(), nullptr); }

TEST(Plugin, RentsTheSlotsThatTheProgramReturns) {
  const plugin_calls& calls = plugin();
  const auto many_cycles = [&] {
    for (int i = 0; i < 100; ++i) calls.make_source();
  };
  EXPECT_EQ(steady_allocations(many_cycles), 0U);
}

TEST(Plugin, SharesTheHandlerTheErrorCategoryAndTheCommonPool) {
  const unread_failures unread;
  auto [source, task] = make_source<int>();
  source.try_set_error(reset);
  plugin().drop(std::move(task));
  EXPECT_EQ(unread.count(), 1);
  EXPECT_EQ(plugin().time_out().wait().error(), errc::timed_out);
  EXPECT_EQ(plugin().common_pool(), &common_pool());
}

TEST(Plugin, AWorkerThatBlocksInsideItIsCompensatedFor) {
  thread_pool pool(1);
  const future<int> behind;
  const future<int> blocked = supply_async([&] { return plugin().block_on(behind); }, pool);
  supply_async([=] { behind.complete(1); }, pool);
  EXPECT_TRUE(blocked.wait_for(std::chrono::seconds(20)));
  behind.cancel();
}

}  // namespace
