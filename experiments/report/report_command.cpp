#include <fmt/format.h>

#include <tessera/experiments/lab/results/comparison.hpp>
#include <tessera/experiments/lab/results/csv_tables.hpp>
#include <tessera/experiments/lab/results/overview.hpp>
#include <tessera/experiments/report/exports/exports.hpp>
#include <tessera/experiments/report/report_command.hpp>
#include <tessera/experiments/report/run/run_page.hpp>
#include <tessera/experiments/report/sweep/sweep_page.hpp>

namespace tessera::experiments {
namespace {

Log read_and_warn(const Path& file) {
  Log log = read_log(file);
  if (!log.caveat.empty()) warn(fmt::format("{}: {}", file.string(), log.caveat));
  return log;
}

Inputs inputs_of(const Path& source) {
  if (is_directory(source)) return Inputs{SweepFolder{source}.records()};
  return Inputs{std::array{source}};
}

void check_out(const Path& source, const Inputs& inputs, const Path& file) {
  if (file.empty()) return;
  inputs.check_output(file);
  std::error_code missing;
  if (file.extension() == ".json" &&
      equivalent(absolute(file).parent_path(), source / "results", missing))
    throw ConfigurationError{fmt::format("the sweep would take {:?} for a result", file.string())};
}

/// The ratios if the plan has a baseline, and otherwise the cells.
std::string sweep_latex(const Results& results) {
  std::string text = latex_comment(title_of(results));
  for (const auto& [hardware, machine] : results.machines) {
    text += latex_comment("On " + hardware);
    for (const std::string& note : build_notes(results, hardware)) text += latex_comment(note);
    if (const Comparison comparison{results, hardware}; !comparison.is_empty()) {
      text += latex_comment(comparison.title()) + latex_comment(comparison.legend()) +
              comparison.table().latex(Comparison::kLabelColumns);
    } else {
      text += latex_comment(overview_legend(results, hardware)) +
              overview_table(results, hardware).latex(1);
    }
  }
  return text;
}

std::string exported(const Path& source, const std::string& format) {
  if (is_directory(source)) {
    if (format != "csv" && format != "latex") {
      throw ConfigurationError{
          "a sweep exports as csv or latex; each run's event log is under its logs/"};
    }
    const Results results{SweepFolder{source}};
    return format == "csv" ? runs_table(results).csv() : sweep_latex(results);
  }
  if (format == "latex") throw ConfigurationError{"only a sweep exports as latex"};
  const Log log = read_and_warn(source);
  return format == "hotspot"  ? hotspot_log(log)
         : format == "chrome" ? chrome_trace(log)
                              : events_csv(log);
}

}  // namespace

void report_command(const Path& source, const Path& page_file, const Path& figures_folder) {
  if (page_file.empty() && figures_folder.empty())
    throw ConfigurationError{"give --out FILE.html, --figures DIR or both"};
  const Inputs inputs = inputs_of(source);
  if (!figures_folder.empty()) {
    make_folder(figures_folder);
    require_writable_folder(figures_folder);
  }
  check_out(source, inputs, page_file);
  const Page page = is_directory(source) ? sweep_page(SweepFolder{source})
                                         : run_page(read_and_warn(source), source.filename());
  if (!figures_folder.empty()) page.write_figures(figures_folder, inputs);
  if (!page_file.empty()) write_text(page_file, page.html());
}

void export_command(const Path& source, const std::string& format, const Path& file) {
  if (format != "hotspot" && format != "chrome" && format != "csv" && format != "latex")
    throw ConfigurationError{
        fmt::format("--format is hotspot, chrome, csv or latex, not {:?}", format)};
  check_out(source, inputs_of(source), file);
  const std::string text = exported(source, format);
  file.empty() ? print(text) : write_text(file, text);
}

}  // namespace tessera::experiments
