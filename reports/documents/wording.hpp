// The English for causes and warnings.
#pragma once

#include <string>

#include "model/results.hpp"

namespace percycle::reports {

/// It follows the scenario's name, or "it".
std::string in_words(const Ending& ending);

/// Fills each row's `message` and `warnings` from its `ending` and `concerns`.
void put_into_words(Results& results);

/// For a run that was made with --quick.
inline constexpr const char* quick_note =
    "--quick skipped the long run: these times come from short slices, and miss whatever is rare or builds "
    "up.";

}  // namespace percycle::reports
