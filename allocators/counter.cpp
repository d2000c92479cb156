#include "allocators/counter.hpp"

#include "routes.hpp"
#include "self_test.hpp"

namespace percycle::allocators {

extern "C" PERCYCLE_EXPORT const Counter percycle_counter{
    .set_role = ledger::set_role,
    .take_totals = ledger::take_totals,
    .late_bytes = ledger::late_bytes,
    .self_test = self_test,
    .backend_malloc = [] { return reinterpret_cast<const void*>(next().malloc); },
    .prepare_recording = heaptrack::prepare,
    .start_recording = heaptrack::start,
    .stop_recording = heaptrack::stop,
    .report_counted = [](void (*allocated)(void*, std::size_t)) { heaptrack::on_allocation = allocated; },
    .listen = ledger::listen,
    .allocate_unseen = [](std::size_t bytes) { return next().malloc(bytes); },
    .free_unseen = [](void* block) { next().free(block); },
};

}  // namespace percycle::allocators
