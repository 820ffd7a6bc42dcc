#include <cerrno>
#include <filesystem>
#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/events/log/build_id.hpp>
#include <tessera/runtime/events/log/event_log.hpp>
#include <tessera/runtime/events/log/fate.hpp>
#include <tessera/runtime/events/log/json_text.hpp>
#include <tessera/runtime/events/parallelism.hpp>

namespace tessera::internals {
namespace {

std::string unused_path(const std::string& pattern) {
  const std::filesystem::path path{with_process_id(pattern)};
  static std::mutex mutex;
  static std::map<std::filesystem::path, int> uses;
  const std::scoped_lock lock{mutex};
  const int use = ++uses[std::filesystem::absolute(path).lexically_normal()];
  return use == 1 ? path.string() : labelled_path(path, std::to_string(use));
}

std::string write_error(const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  return fmt::format("cannot write the event log {:?}: {}", path, reason);
}

JsonText event(std::string_view name) { return JsonText{}.add("event", name); }

JsonText regions_object(const RegionCounts& counts) {
  JsonText object;
  for (std::size_t kind = 0; kind < counts.by_kind.size(); ++kind)
    object.add(kRegionKindNames.at(kind), counts.by_kind.at(kind));
  return object;
}

std::string phase_text(const PhaseRecord& phase) {
  JsonText object = JsonText{}.add("name", phase.name).add("duration_ns", phase.duration);
  if (phase.parallel)
    object.add("work_ns", phase.parallel->work)
        .add("critical_path_ns", phase.parallel->critical_path);
  return object.text();
}

std::string worker_text(const WorkerRecord& worker) {
  return JsonText{}
      .add_json("late_ns", worker.came ? std::to_string(worker.late.count()) : "null")
      .add("busy_ns", worker.busy)
      .add("copied_bytes", worker.copied_bytes)
      .add("marked_bytes", worker.marked_bytes)
      .add("steals", worker.steals)
      .add("queue_bytes", worker.queue_bytes)
      .text();
}

}  // namespace

EventLog::EventLog(const HeapOptions& options)
    : path_{unused_path(options.events)}, file_{std::fopen(path_.c_str(), "we"), &std::fclose} {
  if (!file_) throw ConfigurationError{write_error(path_)};
  std::setvbuf(file_.get(), nullptr, _IONBF, 0);
  tell_fate_if_asked();
  const Json first{{"event", "heap"},
                   {"format", "tessera-events"},
                   {"format_version", kFormatVersion},
                   {"version", TESSERA_VERSION},
                   {"title", options.title.empty() ? program_invocation_short_name : options.title},
                   {"build", build_json()},
                   {"build_id", build_id()},
                   {"origin_ns", origin_.time_since_epoch().count()},
                   {"machine", machine_json(Machine::describe())},
                   {"options", options_json(options)}};
  if (!write(to_text(first))) throw ConfigurationError{write_error(path_)};
}

void EventLog::end() { append(event("end").add("at_ns", Clock::now() - origin_).text()); }

void EventLog::on_pause(const PauseRecord& pause) {
  const Parallelism parallelism = Parallelism::of(pause);
  JsonText line = event("pause")
                      .add("id", pause.id)
                      .add("kind", name_of(pause.kind, kPauseKindNames))
                      .add("cause", name_of(pause.cause, kCauseNames))
                      .add("start_ns", pause.start - origin_)
                      .add("duration_ns", pause.duration)
                      .add("time_to_safepoint_ns", pause.time_to_safepoint)
                      .add("last_thread", pause.last_thread)
                      .add_list("phases", pause.phases, phase_text)
                      .add_list("workers", pause.workers, worker_text)
                      .add("workers_asked", parallelism.workers_asked)
                      .add("workers_came", parallelism.workers_came)
                      .add("work_ns", parallelism.work)
                      .add("critical_path_ns", parallelism.critical_path)
                      .add("serial_ns", parallelism.serial)
                      .add("steals", parallelism.steals)
                      .add("allocated_bytes", pause.allocated_bytes)
                      .add("young_bytes", pause.young_bytes)
                      .add("young_survived_bytes", pause.young_survived_bytes)
                      .add("copied_bytes", pause.copied_bytes)
                      .add("promoted_bytes", pause.promoted_bytes)
                      .add("old_copied_bytes", pause.old_copied_bytes)
                      .add("promoted_in_place_bytes", pause.promoted_in_place_bytes)
                      .add("failed_bytes", pause.failed_bytes)
                      .add("undone_bytes", pause.undone_bytes)
                      .add("remembered_slots", pause.remembered_slots)
                      .add("scanned_cards", pause.scanned_cards)
                      .add("global_roots", pause.global_roots)
                      .add("stack_roots", pause.stack_roots)
                      .add("old_regions_freed", pause.old_regions_freed)
                      .add("humongous_regions_freed", pause.humongous_regions_freed)
                      .add("references_cleared", pause.references_cleared)
                      .add("starts_marking", pause.starts_marking)
                      .add("regions_before", regions_object(pause.regions_before))
                      .add("regions_after", regions_object(pause.regions_after))
                      .add_json("figures", to_text(figures_json(pause.figures)));
  if (pause.hole_bytes_before != 0 || pause.hole_bytes_after != 0) {
    line.add("hole_bytes_before", pause.hole_bytes_before)
        .add("hole_bytes_after", pause.hole_bytes_after);
  }
  if (pause.counts_crossings) {
    line.add("allocated_across_nodes_bytes", pause.allocated_across_nodes_bytes)
        .add("copied_across_nodes_bytes", pause.copied_across_nodes_bytes);
  }
  if (pause.kind == PauseKind::full) line.add("live_bytes", pause.live_bytes);
  append(line.text());
}

void EventLog::on_stall(const StallRecord& stall) {
  append(event("stall")
             .add("kind", name_of(stall.kind, kStallKindNames))
             .add("thread", stall.thread)
             .add("start_ns", stall.start - origin_)
             .add("duration_ns", stall.duration)
             .text());
}

void EventLog::on_cycle(const CycleRecord& cycle) {
  append(event("mark_cycle")
             .add("id", cycle.id)
             .add("start_ns", cycle.start - origin_)
             .add("duration_ns", cycle.duration)
             .add_list("phases", cycle.phases, phase_text)
             .add("marked_bytes", cycle.marked_bytes)
             .add("chosen_regions", cycle.chosen_regions)
             .add("references_cleared", cycle.references_cleared)
             .add("abandoned", cycle.abandoned)
             .add("minor", cycle.minor)
             .text());
}

void EventLog::on_evacuation(const EvacuationRecord& record) {
  append(event("evacuation")
             .add("id", record.id)
             .add("start_ns", record.start - origin_)
             .add("duration_ns", record.duration)
             .add_list("phases", record.phases, phase_text)
             .add("background_ns", record.background)
             .add("assists_ns", record.assists)
             .add("healing_ns", record.healing)
             .add("heals", record.heals)
             .add("copied_bytes", record.copied_bytes)
             .add("healed_bytes", record.healed_bytes)
             .text());
}

void EventLog::on_straggler(const StragglerRecord& record) {
  append(event("straggler")
             .add("at_ns", Clock::now() - origin_)
             .add("thread", record.thread)
             .add("duration_ns", record.waited)
             .text());
}

void EventLog::on_class(const ClassRecord& record) {
  append(event("class")
             .add("kind", std::string_view{record.is_loaded ? "loaded" : "unloaded"})
             .add("at_ns", Clock::now() - origin_)
             .add("name", record.name)
             .add("loader", record.loader)
             .text());
}

void EventLog::on_finalizer(const FinalizerRecord& record) {
  append(event("finalizer")
             .add("kind", name_of(record.event, kFinalizerEventNames))
             .add("at_ns", Clock::now() - origin_)
             .add("type", record.type)
             .add("object", fmt::format("{:016x}", record.object))
             .add("duration_ns", record.duration)
             .add("waiting", record.waiting)
             .text());
}

void EventLog::on_census(const Census& census) {
  append(event("census")
             .add("at_ns", census.at - origin_)
             .add("tail_waste_bytes", census.tail_waste_bytes)
             .add("remembered_bytes", census.remembered_bytes)
             .add("stride", census.stride)
             .add("kinds", census.kinds)
             .add("fill", census.fill)
             .text());
}

void EventLog::on_profile(const Profile& profile) {
  Json line{{"event", "profile"},
            {"allocated_bytes", profile.allocated_bytes},
            {"array_bytes", profile.array_bytes},
            {"slots", profile.slots},
            {"sizes", profile.sizes},
            {"ages", profile.ages},
            {"stores", stores_json(profile.stores)}};
  if (profile.live_bytes) line["live_bytes"] = *profile.live_bytes;
  append(to_text(line));
}

void EventLog::on_requests(const RequestBatch& batch) {
  JsonText line = event("requests")
                      .add("start_ns", batch.start - origin_)
                      .add("duration_ns", batch.duration)
                      .add("cpu_ns", batch.cpu)
                      .add("total_ns", batch.total);
  if (!batch.latencies.empty()) {
    line.add("slowest", JsonText{}
                            .add("thread", batch.slowest.thread)
                            .add("start_ns", batch.slowest.start - origin_)
                            .add("duration_ns", batch.slowest.duration)
                            .add("queued_ns", batch.slowest.queued)
                            .add("on_monitors_ns", batch.slowest.on_monitors));
  }
  line.add_list("up_to_ns", batch.latencies,
                [](LatencyBucket bucket) { return std::to_string(bucket.up_to.count()); });
  line.add_list("counts", batch.latencies,
                [](LatencyBucket bucket) { return std::to_string(bucket.count); });
  append(line.text());
}

void EventLog::on_mark(const MarkRecord& mark) {
  append(event("mark")
             .add("kind", name_of(mark.kind, kMarkNames))
             .add("at_ns", mark.at - origin_)
             .text());
}

void EventLog::on_out_of_memory(const OutOfMemoryRecord& record) {
  append(
      event("out_of_memory").add("at_ns", record.at - origin_).add("reason", record.reason).text());
}

bool EventLog::write(const std::string& line) {
  if (std::fputs((line + '\n').c_str(), file_.get()) < 0) return false;
  whole_bytes_ += line.size() + 1;
  return true;
}

void EventLog::append(const std::string& line) {
  if (!is_complete() || write(line)) return;
  complete_.store(false);
  std::fputs(fmt::format("tessera: {}\n", write_error(path_)).c_str(), stderr);
  std::error_code not_a_file;
  std::filesystem::resize_file(path_, whole_bytes_, not_a_file);  // half a line would not parse
}

std::string with_process_id(const std::string& pattern) {
  std::filesystem::path path{pattern};
  return path.replace_filename(
      boost::replace_all_copy(path.filename().string(), "%p", std::to_string(getpid())));
}

std::string labelled_path(const std::string& path, const std::string& label) {
  std::error_code missing;
  if (std::filesystem::is_other(path, missing)) return path;
  std::filesystem::path labelled{path};
  return labelled.replace_extension("." + label + labelled.extension().string());
}

}  // namespace tessera::internals
