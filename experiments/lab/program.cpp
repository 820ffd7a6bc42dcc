#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <tessera/experiments/analysis/log_reader.hpp>
#include <tessera/experiments/analysis/summary_output.hpp>
#include <tessera/experiments/lab/binaries.hpp>
#include <tessera/experiments/lab/departures.hpp>
#include <tessera/experiments/lab/program.hpp>
#include <tessera/runtime/options/flag_words.hpp>

namespace tessera::experiments {
namespace {

Command command_for(const Subject& subject, const Settings& settings, const Path& folder) {
  Command command{.words = subject.program_for(settings),
                  .directory = subject.directory,
                  .environment = subject.environment,
                  .stop_after = subject.time_limit()};
  for (const char* flag : {"threads", "shards", "seed", "rate", "cores"}) {
    if (subject.mentions(flag) && !settings.contains(flag))
      throw ConfigurationError{
          fmt::format("the program's arguments have {{{0}}}, so give --{0}", flag)};
  }
  std::string options = subject.base_options;
  for (const auto& [flag, value] : settings) {
    for (std::string& word : command.words) {
      if (!is_heap_option(flag)) boost::replace_all(word, fmt::format("{{{}}}", flag), value);
    }
    if (is_heap_option(flag) && !value.empty())
      options += ' ' + flag_word(fmt::format("--{}={}", flag, value));
  }
  for (const std::string& flag : subject.flags) options += ' ' + flag_word(flag);
  command.environment["TESSERA_OPTIONS"] =
      fmt::format("{} --events {}", options, flag_word((folder / "gc.%p.jsonl").string()));
  command.environment[kFatesVariable] = folder;
  return command;
}

template <class Record>
void move_to(std::vector<Record>& all, std::vector<Record>& more) {
  std::ranges::move(more, std::back_inserter(all));
}

/// A log is named gc.PID.jsonl, or gc.PID.2.jsonl.
std::string process_of(const Path& log) {
  const std::string name = log.filename();
  return name.substr(3, name.find('.', 3) - 3);
}

/// The pauses and requests of every heap count. The options, and what is said of regions, are those
/// of the heap that paused most.
struct Heaps {
  explicit Heaps(const Path& folder) {
    std::vector<Log> logs;
    for (const Path& file : event_logs_in(folder)) {
      const Log& log = logs.emplace_back(read_log(file));
      std::ranges::copy(log.history.requests,
                        std::back_inserter(requests_by_process[process_of(file)].requests));
      if (!log.caveat.empty()) cut_off.insert(process_of(file));
      build_ids.insert(log.heading.value("build_id", ""));
    }
    count = logs.size();
    if (count == 0) return;
    const auto pauses_of = [](const Log& log) { return log.history.pauses.size(); };
    busiest = *std::ranges::max_element(logs, {}, pauses_of);
    span = busiest.span;
    for (Log& log : logs) {
      span = {std::min(span.start, log.span.start), std::max(span.end, log.span.end)};
      move_to(all.pauses, log.history.pauses);
      move_to(all.stalls, log.history.stalls);
      move_to(all.requests, log.history.requests);
      move_to(all.marks, log.history.marks);
      move_to(all.shortages, log.history.shortages);
    }
    std::ranges::sort(all.pauses, {}, &PauseRecord::start);
  }

  std::size_t count = 0;
  Log busiest;
  History all;
  std::map<std::string, History> requests_by_process;
  Window span;
  std::set<std::string> cut_off;  // the processes that left a log with no end
  std::set<std::string> build_ids;
};

/// When the program last said that its warm-up was over. It is still running, and writing its logs.
Clock::time_point last_warmup_mark(const Path& folder) noexcept {
  Clock::time_point last;
  try {
    for (const Path& file : event_logs_in(folder)) {
      for (const MarkRecord& mark : read_log(file).history.marks) {
        if (mark.kind == Mark::warmup_end) last = std::max(last, mark.at);
      }
    }
  } catch (const std::exception&) {
    return last;  // the reading after it has ended will say what is wrong
  }
  return last;
}

/// The logs of a program that was stopped on purpose must not look like those of a crash.
void end_logs(const Path& folder, const std::vector<Departure>& departures) {
  for (const Path& file : event_logs_in(folder)) {
    if (std::ranges::count(departures, process_of(file), &Departure::process) != 0) continue;
    const Log log = read_log(file);
    if (log.caveat.empty()) continue;
    std::string text = read_text(file, 4_GiB);
    text.resize(text.rfind('\n') + 1);
    write_text(file,
               text + to_text({{"event", "end"}, {"at_ns", log.span.length().count()}}) + '\n');
  }
}

/// Requests come in batches, so an edge that the program has not marked moves to that of a batch.
Window on_batches(Window window, const History& history, bool is_cut_off) {
  std::optional<Window> covered;
  for (const RequestBatch& batch : history.requests) {
    if (!window.holds(batch)) continue;
    const Window own{batch.start, batch.start + batch.duration};
    covered = {std::min(covered.value_or(own).start, own.start),
               std::max(covered.value_or(own).end, own.end)};
  }
  if (!covered) return window;
  return {std::min(window.start, covered->start), is_cut_off ? covered->end : window.end};
}

Json result_of(const Heaps& heaps, Window window, const Ending& ending, bool has_duration) {
  Summary summary{heaps.all, window, heaps.busiest.heap};
  const Summary busiest{heaps.busiest.history, window, heaps.busiest.heap};
  summary.regions = busiest.regions;
  summary.collector_figures = busiest.collector_figures;
  summary.cpu_s = 0;
  for (const auto& [process, history] : heaps.requests_by_process)
    summary.cpu_s += Summary{history, window, {}}.cpu_s;
  Json result = summary_json(summary);
  if (heaps.all.requests.empty()) {
    const double share = summary.wall_s / in_seconds(ending.end - ending.start);
    result["cpu_s"] = in_seconds(ending.cpu) * std::min(share, 1.0);
    const std::optional<double> rate = summary.allocated_bytes_per_s;
    // The unit follows the plan, since under one duration some runs may end and others not.
    result["throughput"] = !has_duration ? Json(1 / summary.wall_s)
                           : rate        ? Json(*rate / 1_MiB)
                                         : Json{};
    result["throughput_unit"] = has_duration ? "MiB allocated/s" : "runs/s";
  } else {
    result["throughput_unit"] = "requests/s";
  }
  result["peak_rss_bytes"] = ending.peak_rss_bytes;
  result["heaps"] = heaps.count;
  result["was_stopped"] = ending.was_stopped;
  result["marked_warmup"] =
      std::ranges::count(heaps.all.marks, Mark::warmup_end, &MarkRecord::kind) != 0;
  return result;
}

/// A script that ends by itself may have killed its server, but one that runs on still needs it.
std::optional<std::string> crash_among(const std::vector<Departure>& departures, const Heaps& heaps,
                                       bool was_stopped, const Path& folder) {
  for (const Departure& one : departures) {
    if (one.is_crash()) {
      const Ending ending{.status = one.fate->status, .was_signalled = one.fate->was_signalled};
      return "a process with a heap ended with " + ending.explanation(folder);
    }
    if (!one.fate && was_stopped && heaps.cut_off.contains(one.process))
      return "a process with a heap died before its time was up, and its log is cut off";
  }
  return {};
}

Trial judge(const Heaps& heaps, const Ending& ending, const std::vector<Departure>& departures,
            const RunPlan& timing, const Path& folder) {
  if (!heaps.all.shortages.empty())
    return {Status::out_of_memory, heaps.all.shortages.front().reason};
  if (!ending.was_stopped && !ending.succeeded())
    return {Status::failed, ending.explanation(folder)};
  if (const auto crash = crash_among(departures, heaps, ending.was_stopped, folder))
    return {Status::failed, *crash};
  if (heaps.count == 0) {
    return {Status::failed,
            "it wrote no event log; it must make a Tessera heap that reads TESSERA_OPTIONS. For a "
            "Java program, use `tessera record`"};
  }
  if (ending.was_stopped && timing.duration == Duration{})
    return {Status::timed_out, "it had not ended; give --duration for a program that never does"};

  const bool ended_with_logs = heaps.cut_off.empty() && !ending.was_stopped;
  const Window whole{std::max(heaps.span.start, ending.start + timing.warmup),
                     ended_with_logs ? heaps.span.end : ending.end};
  const Window window = on_batches(whole.within_marks(heaps.all), heaps.all, !ended_with_logs);
  if (window.length() <= Duration{}) return {Status::failed, "it ended before its warm-up did"};
  return {.result = result_of(heaps, window, ending, timing.duration != Duration{})};
}

}  // namespace

Trial run_program(const Subject& subject, const Settings& settings, const Path& folder,
                  const std::function<Ending(const Command&, const Path&)>& executor) {
  RunPlan timing;
  apply_settings(work_in(settings), timing);
  Command command = command_for(subject, settings, folder);
  if (timing.duration != Duration{}) {
    command.stop_after = timing.warmup + timing.duration;
    const auto latest = Clock::now() + timing.warmup + subject.time_limit();
    command.reprieve = [&, latest] {
      return std::min(last_warmup_mark(folder), latest) + timing.duration;
    };
  }
  std::vector<Departure> departures;
  command.before_stop = [&] { departures = departures_in(folder); };
  const Ending ending = executor(command, folder);
  const Heaps heaps{folder};
  Trial trial = judge(heaps, ending, departures, timing, folder);
  if (trial.is_ok() && ending.was_stopped) end_logs(folder, departures);
  if (heaps.count != 0) {
    trial.result["options"] = heaps.busiest.heading.at("options");
    trial.result["version"] = heaps.busiest.heading.at("version");
    trial.result["build"] = heaps.busiest.heading.value("build", Json{});
    trial.result["build_ids"] = heaps.build_ids;
  }
  if (subject.checks_output) trial.result["checksum"] = digest_of_file(folder / "stdout");
  return trial;
}

}  // namespace tessera::experiments
