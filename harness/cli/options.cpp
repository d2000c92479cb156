#include "cli/options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <charconv>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "process/resources.hpp"
#include "run/tools.hpp"

namespace percycle::harness {
namespace {

using reports::InputError;

constexpr const char* description =
    "Percycle: what one cycle of a hot path costs, in nanoseconds and exact bytes.\n"
    "Without a command, it measures the chosen scenarios and prints a table.\n";

constexpr const char* footer = R"(
Examples:
  harness --project=. --config=all --allocator=all    build and measure a CMake project
  harness gate --project=. --against=main             fail if it has got worse
  harness history --project=. v1.0..HEAD              find the commits that did it
  harness --scenario=all                          every built-in scenario
  harness --scenario=cycle --config=all --allocator=all
  g++ -O2 -g -shared -fPIC my.cpp -o my.so -lbenchmark && harness --plugin=my.so
  harness --exec=./benchmarks -- --their-option   a program that is already built
  harness profile --plugin=my.so --scenario=NAME  which line allocates
  harness gate --plugin=my.so --baseline=base.json --accept    store the counts
  harness gate --plugin=my.so --baseline=base.json             fail if they grew
  harness gate --plugin=my.so --baseline=old.so                fail if it is slower

Exit status: 0 fine; 1 a regression, a broken budget or a failed scenario;
2 bad usage or input; 3 too noisy to decide; 70 our own error; 130 interrupted.
'harness COMMAND --help' lists a command's options.
)";

// In the order of Format.
constexpr std::array<std::string_view, 7> format_names{"table", "csv",   "md",    "json",
                                                       "html",  "junit", "gbench"};

std::optional<std::uint64_t> whole_number(std::string_view text, std::uint64_t most) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && number >= 1 && number <= most ? std::optional(number)
                                                                                    : std::nullopt;
}

reports::Shard shard_from(const std::string& text) {
  const std::size_t slash = text.find('/');
  const auto count = whole_number(text.substr(slash + 1), 1'000'000);
  const auto index = whole_number(text.substr(0, slash), count.value_or(0));
  if (slash == std::string::npos || !index)
    throw InputError("--shard=" + text + ": expected I/N with I from 1 to N, as in 2/4");
  return {*index, *count};
}

class Parser {
 public:
  explicit Parser(Options& options) : options_(options) {}

  void add_rows(CLI::App& app) {
    Selection& selection = options_.selection;
    repeatable(app, "--scenario", selection.scenarios, "all|NAME|GROUP|GLOB", "What to measure [all]");
    repeatable(app, "--exclude", selection.excluded, "NAME|GROUP|GLOB", "What to leave out of that");
    repeatable(app, "--config", selection.configs, "all|debug,release,lto,...",
               "Build configurations [release]")
        ->delimiter(',');
    repeatable(app, "--allocator", selection.allocators, "all|glibc,mimalloc,jemalloc,tcmalloc",
               "Allocators [glibc]")
        ->delimiter(',');
  }

  void add_reference(CLI::App& app) {
    text(app, "--relative-to", "NAME|FAMILY",
         "Show times as ratios to this row, or to this family's with the same arguments",
         [this](const std::string& value) { options_.reference = value; });
  }

  void add_selection(CLI::App& app) {
    add_rows(app);
    repeatable(app, "--plugin", plugins_, "FILE|DIR", "Shared objects with BENCHMARK()s [the built-in ones]");
    repeatable(app, "--exec", programs_, "PROGRAM",
               "A program with benchmarks or regions; its arguments follow --");
    text(app, "--project", "DIR", "Build this project apart, and take its benchmark programs",
         [this](const std::string& value) { recipe_.folder = value; });
    repeatable(app, "--target", recipe_.targets, "NAME",
               "Its CMake targets to measure [all with benchmarks]");
    repeatable(app, "--define", recipe_.defines, "NAME=VALUE", "A variable for its CMake");
    text(app, "--build", "COMMAND", "Build it with this instead; --exec names the program",
         [this](const std::string& value) { recipe_.command = value; });
    seconds(app, "--timeout", "Longest wait for one call of a scenario, or one run with regions [60]",
            [this](double value) { options_.timeout = Seconds(value); });
  }

  void add_counting(CLI::App& app) {
    add_selection(app);
    text(app, "--cycles", "N", "Length of the counting pass [a round number that takes 0.1 s]",
         [this](const std::string& value) {
           options_.goals.cycles = whole_number(value, 1'000'000'000'000);
           if (!options_.goals.cycles)
             throw InputError("--cycles=" + value + ": expected a whole number from 1 to 10^12");
         });
    text(app, "--jobs", "N", "Workers at once, where no quiet machine is needed [one for each core]",
         [this](const std::string& value) {
           options_.jobs = whole_number(value, 1024);
           if (!options_.jobs)
             throw InputError("--jobs=" + value + ": expected a whole number from 1 to 1,024");
         });
  }

  void add_shard(CLI::App& app) {
    text(app, "--shard", "I/N", "Only part I of N, from 1; 'report' merges the parts",
         [this](const std::string& value) { options_.selection.shard = shard_from(value); });
  }

  void add_measuring(CLI::App& app) {
    add_counting(app);
    CLI::Option* min_time =
        seconds(app, "--min-time", "Length of the long run, unless a scenario has MinTime [0.5]",
                [this](double value) { options_.policy.window = value; });
    const auto time = [&](const char* name, Goals::Time value, const char* help) {
      return app.add_flag_callback(
                    name, [this, value] { options_.goals.time = value; }, help)
          ->excludes(min_time);
    };
    CLI::Option* quick = time("--quick", Goals::Time::quick, "Skip the long run: time short slices only");
    time("--counts-only", Goals::Time::none, "Skip all timing")->excludes(quick);
    app.add_flag("--instructions", options_.goals.instructions,
                 "Also count instructions, locked ones and system calls");
  }

  void add_output(CLI::App& app, const std::vector<std::string>& formats, const std::string& files) {
    const auto take = [this](const std::string& name) {
      options_.format = static_cast<Format>(std::ranges::find(format_names, name) - format_names.begin());
    };
    app.add_option_function<std::string>("--format", take, "What goes to stdout [table]")
        ->check(CLI::IsMember(formats))
        ->take_last()
        ->type_name("NAME");
    text(app, "--out", "DIR", "Also write " + files,
         [this](const std::string& value) { options_.out = value; });
  }

  void add_thresholds(CLI::App& app) {
    repeatable(app, "--threshold", options_.gate.thresholds, "[SCENARIO=]PERCENT",
               "Slowdown that counts [2.5]");
    seconds(app, "--max-time", "Time for one scenario's verdict [15, or 48 launches]",
            [this](double value) { options_.goals.max_time = value; });
  }

  void add_gate(CLI::App& app) {
    CLI::Option* baseline = app.add_option("--baseline", options_.gate.baseline,
                                           "Stored results (counts), or the old build (counts and time)")
                                ->type_name("RESULTS.json|PLUGIN|DIR|PROGRAM");
    app.add_option("--against", options_.gate.against,
                   "Build the project's merge base with this as the baseline")
        ->type_name("REVISION")
        ->excludes(baseline);
    app.add_option("candidate", options_.results_files, "Stored results to judge, in place of measuring")
        ->type_name("RESULTS.json");
    app.add_flag("--accept", options_.gate.accept, "Create or rewrite the stored baseline");
    add_thresholds(app);
    seconds(app, "--total-time", "Time for the whole suite; rows still in doubt are then undecided",
            [this](double value) { options_.gate.total_time = Seconds(value); });
    app.add_option_function<std::string>(
           "--undecided",
           [this](const std::string& value) { options_.gate.undecided_passes = value == "warn"; },
           "Whether an undecided row fails the gate [fail]")
        ->check(CLI::IsMember({"fail", "warn"}))
        ->take_last()
        ->type_name("NAME");
    app.add_flag("--stored-times", options_.gate.stored_times, "Let stored times fail the gate too");
  }

  void finish() {
    take_recipe();
    if (options_.format == Format::gbench && options_.goals.time == Goals::Time::none)
      throw InputError(
          "Google Benchmark's format needs times: leave out --counts-only, or choose --format=json");
    for (const std::string& program : programs_) {
      if (!options_.project && !fs::is_regular_file(program))
        throw InputError("--exec=" + program + ": no such file (its arguments go after --)");
    }
    options_.selection.files = plugins_;
    options_.selection.files.insert(options_.selection.files.end(), programs_.begin(), programs_.end());
  }

 private:
  void take_recipe() {
    const bool is_for_cmake = !recipe_.targets.empty() || !recipe_.defines.empty();
    const bool names_files = !programs_.empty() || !plugins_.empty();
    const bool has_revisions = !options_.gate.against.empty() || !options_.range.empty();
    if (recipe_.folder.empty() && recipe_.command.empty() && !is_for_cmake && !has_revisions) return;
    if (recipe_.folder.empty()) recipe_.folder = ".";
    if (recipe_.command.empty() && names_files)
      throw InputError(
          "in a CMake project, --target chooses the programs; --exec and --plugin go with --build=COMMAND");
    if (!recipe_.command.empty() && (is_for_cmake || !names_files))
      throw InputError(
          "--build needs --exec=PROGRAM or --plugin=FILE, and takes neither --target nor --define");
    for (const std::string& define : recipe_.defines) {
      const std::string name = define.substr(0, define.find_first_of(":="));
      if (name.empty() || define.find('=') == std::string::npos)
        throw InputError("--define=" + define + ": expected NAME=VALUE, as in --define=BUILD_BENCHMARKS=ON");
      if (name == "CMAKE_BUILD_TYPE" || name == "CMAKE_PROJECT_INCLUDE")
        throw InputError(
            "--define=" + name +
            ": Percycle sets that itself; choose with --config, or add flags with CMAKE_CXX_FLAGS");
    }
    options_.project = recipe_;
  }

  static CLI::Option* repeatable(CLI::App& app, const char* name, std::vector<std::string>& values,
                                 const char* type, const char* help) {
    return app.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  }

  static void text(CLI::App& app, const char* name, const char* type, const std::string& help,
                   const std::function<void(const std::string&)>& take) {
    app.add_option_function<std::string>(name, take, help)->type_name(type)->take_last();
  }

  static CLI::Option* seconds(CLI::App& app, const char* name, const char* help,
                              const std::function<void(double)>& take) {
    const auto check = [name, take](double number) {
      if (!std::isfinite(number) || number <= 0)
        throw InputError(std::string(name) + ": expected seconds above 0");
      take(number);
    };
    return app.add_option_function<double>(name, check, help)->type_name("SECONDS")->take_last();
  }

  Options& options_;
  Recipe recipe_;
  std::vector<std::string> plugins_;
  std::vector<std::string> programs_;
};

}  // namespace

Plan Options::plan() const {
  Plan plan{goals, {policy, Thresholds(gate.thresholds, policy), gate.stored_times}};
  plan.goals.cpus = allowed_cpus().size();
  plan.goals.has_valgrind = has_valgrind();
  plan.goals.tails = goals.time != Goals::Time::none;
  return plan;
}

std::optional<Options> parse_command_line(int argc, char** argv) {
  Options options;
  options.command = run_command;
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (dashes != argv + argc) options.selection.arguments.assign(dashes + 1, argv + argc);
  // CLI11 would take the next word as the value of an empty "--out=$UNSET".
  for (char** word = argv + 1; word < dashes; ++word) {
    const std::string_view text = *word;
    if (text.starts_with("--") && text.find('=') == text.size() - 1)
      throw InputError(std::string(text) + " needs a value");
  }

  CLI::App app(description, "harness");
  app.get_formatter()->column_width(28);
  app.set_version_flag("--version", "Percycle " PERCYCLE_VERSION);
  app.require_subcommand(0, 1);
  const auto command = [&](const char* name, decltype(options.command) function,
                           const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&options, function] { options.command = function; });
  };
  const std::vector<std::string> formats{"table", "csv", "md", "json", "html", "gbench"};
  const std::string reports = "results.json, results.csv, report.md and report.html";

  Parser parser(options);
  parser.add_measuring(app);
  parser.add_shard(app);
  parser.add_reference(app);
  parser.add_output(app, formats, reports);

  CLI::App& list = command("list", list_command, "Print the scenarios' names");
  parser.add_selection(list);
  parser.add_shard(list);

  CLI::App& report =
      command("report", report_command, "Merge and show stored results, ours or Google Benchmark's");
  report.add_option("results", options.results_files, "Files to merge")
      ->type_name("RESULTS.json")
      ->required();
  parser.add_rows(report);
  parser.add_reference(report);
  parser.add_output(report, formats, reports);

  CLI::App& profile = command("profile", profile_command, "Show which lines allocate, or take the time");
  profile.add_flag("--time", options.profile_time, "Show where the time goes instead");
  parser.add_counting(profile);
  parser.add_output(profile, {"table", "csv", "md", "json", "html"},
                    "the reports, and for each scenario heaptrack's file, folded stacks and a flame graph "
                    "[percycle-profile]");

  CLI::App& gate = command("gate", gate_command, "Fail if anything costs more than in a baseline");
  parser.add_gate(gate);
  parser.add_measuring(gate);
  parser.add_shard(gate);
  parser.add_output(gate, {"table", "csv", "md", "html", "junit"},
                    "verdict.md, junit.xml and the candidate's reports");

  CLI::App& history =
      command("history", history_command, "Find the commits that changed a project's figures");
  history.add_option("range", options.range, "The commits to search")->type_name("OLD..NEW")->required();
  parser.add_thresholds(history);
  parser.add_measuring(history);
  parser.add_output(history, {"table", "csv", "md", "html"}, "history.html, history.md and history.csv");

  command("doctor", doctor_command, "Check that this machine can be measured on");

  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::CallForHelp&) {
    // CLI11 would reflow the examples.
    print(app.help() + (app.get_subcommands().empty() ? footer : ""));
    return std::nullopt;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see --help");
  }
  parser.finish();
  return options;
}

}  // namespace percycle::harness
