#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "documents/text.hpp"
#include "renderers/render.hpp"

namespace percycle::reports {
namespace {

// In the picture's own units, which are about pixels.
constexpr double left = 62;
constexpr double right = 342;
constexpr double top = 10;
constexpr double bottom = 150;
constexpr double letter_width = 6.5;
// Values that are this factor apart get a logarithmic axis.
constexpr double wide_range = 30;
// The style sheet has this many.
constexpr std::size_t colours = 6;

struct Axis {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  bool is_logarithmic() const { return low > 0 && high >= wide_range * low; }
};

double share_of(double value, double low, double high, bool logarithmic) {
  if (high <= low) return 0.5;
  return logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

// Round values from below the least to above the most: a few powers of ten, or a few even steps from 0.
std::vector<double> levels_of(const Axis& axis) {
  std::vector<double> levels;
  if (axis.is_logarithmic()) {
    const double first = std::floor(std::log10(axis.low));
    const double stride = std::ceil((std::log10(axis.high) - first) / 5);
    while (levels.empty() || levels.back() < axis.high)
      levels.push_back(std::pow(10, first + stride * static_cast<double>(levels.size())));
    return levels;
  }
  const double rough = (axis.high > 1e-9 ? axis.high : 4) / 4;
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit * (rough <= unit ? 1 : rough <= 2 * unit ? 2 : rough <= 5 * unit ? 5 : 10);
  while (levels.size() < 2 || levels.back() < axis.high)
    levels.push_back(step * static_cast<double>(levels.size()));
  return levels;
}

}  // namespace

std::string to_figure(const Chart& chart) {
  Axis across;
  Axis up;
  for (const auto& [x, label] : chart.ticks) across.include(x);
  for (const Series& series : chart.series) {
    for (const auto& [x, y] : series.points) up.include(y);
  }
  const std::vector<double> levels = levels_of(up);
  // Arguments often begin at 0, and then grow by factors.
  const bool by_factors =
      !chart.across.empty() && across.low >= 0 && across.high >= wide_range * std::max(across.low, 1.0);
  const double shift = by_factors && across.low == 0 ? 0.5 : 0;
  const auto x_of = [&](double x) {
    return std::lerp(left, right, share_of(x + shift, across.low + shift, across.high + shift, by_factors));
  };
  const auto y_of = [&](double y) {
    return std::lerp(bottom, top, share_of(y, levels.front(), levels.back(), up.is_logarithmic()));
  };
  const bool of_time = chart.quantity == Quantity::time;

  std::string out =
      fmt::format(R"(<figure><figcaption>{} <span class="faint">{} per cycle{}{}</span></figcaption>)"
                  R"(<svg class="chart" viewBox="0 0 372 172" role="img">)",
                  markup_escaped(chart.title), of_time ? "time" : "bytes",
                  chart.across.empty() ? "" : ", by " + markup_escaped(chart.across),
                  up.is_logarithmic() ? " (log scale)" : "");
  for (const double level : levels) {
    out += fmt::format(
        R"(<path class="grid" d="M{} {:.0f}H{}"/><text x="{}" y="{:.0f}" text-anchor="end">{}</text>)", left,
        y_of(level), right, left - 6, y_of(level) + 4,
        level == 0 ? "0"
        : of_time  ? duration(level)
                   : scaled(level, 1000) + "B");
  }
  for (double free_from = 0; const auto& [x, label] : chart.ticks) {
    const double half = letter_width * static_cast<double>(label.size() + 1) / 2;
    if (x_of(x) - half < free_from) continue;
    out += fmt::format(R"(<text x="{:.0f}" y="{}" text-anchor="middle">{}</text>)", x_of(x), bottom + 16,
                       markup_escaped(label));
    free_from = x_of(x) + half;
  }
  std::string legend;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const Series& series = chart.series[i];
    const std::string style = fmt::format("series{}{}", i % colours, i / colours % 2 == 1 ? " dashed" : "");
    std::string line;
    std::string dots;
    for (const auto& [x, y] : series.points) {
      line += fmt::format("{:.1f},{:.1f} ", x_of(x), y_of(y));
      dots +=
          fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>{}: {}</title></circle>)", x_of(x),
                      y_of(y), markup_escaped(chart.ticks.at(x)), of_time ? duration(y) : amount(y) + " B");
    }
    out += fmt::format(R"(<g class="{}"><polyline points="{}"/>{}</g>)", style, line, dots);
    if (!series.name.empty())
      legend += fmt::format(R"(<span class="key {}">{}</span> )", style, markup_escaped(series.name));
  }
  return out + "</svg>" + legend + "</figure>\n";
}

}  // namespace percycle::reports
