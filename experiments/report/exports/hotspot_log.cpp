// The tools know only HotSpot's own names, and drop a line with any other in silence. So `regional`
// and `concurrent` pass for G1, and the other collectors for Serial.

#include <fmt/format.h>

#include <tessera/experiments/report/exports/exports.hpp>

namespace tessera::experiments {
namespace {

class HotSpotLog {
 public:
  explicit HotSpotLog(const Log& log) : log_{log} {
    line(log.span.start, "gc", is_g1_ ? "Using G1" : "Using Serial");
    if (has_regions_)
      line(log.span.start, "gc,init",
           fmt::format("Heap Region Size: {}M", log.heap.region_size / 1_MiB));
    auto cycle = log.history.cycles.begin();
    const auto end_cycles_before = [&](Clock::time_point time) {
      for (; cycle != log.history.cycles.end() && cycle->start + cycle->duration <= time; ++cycle)
        end_cycle(*cycle);
    };
    for (const PauseRecord& pause : log.history.pauses) {
      if (pause.start > window_.end) break;
      end_cycles_before(pause.start);
      if (pause.kind != PauseKind::inspection && window_.holds(pause.start)) add_pause(pause);
      if (pause.starts_marking) start_cycle(pause);
    }
    end_cycles_before(window_.end);
  }

  std::string text;

 private:
  void line(Clock::time_point time, std::string_view tags, std::string_view message) {
    now_ = std::max(now_, log_.seconds(time));
    text += fmt::format("[{:.3f}s][info][{}] {}\n", now_, tags, message);
  }

  std::string name_for(const PauseRecord& pause) const {
    const bool is_requested = pause.cause == Cause::requested;
    if (pause.kind == PauseKind::remark) return "Remark";
    if (pause.kind == PauseKind::cleanup) return "Cleanup";
    if (pause.kind == PauseKind::full)
      return fmt::format("Full ({})", is_requested ? "System.gc()"
                                      : is_g1_     ? "G1 Compaction Pause"
                                                   : "Allocation Failure");
    if (!is_g1_) return "Young (Allocation Failure)";
    return fmt::format("Young ({}) ({})",
                       pause.starts_marking             ? "Concurrent Start"
                       : pause.kind == PauseKind::mixed ? "Mixed"
                                                        : "Normal",
                       pause.cause == Cause::humongous_allocation ? "G1 Humongous Allocation"
                                                                  : "G1 Evacuation Pause");
  }

  std::string size(std::size_t bytes) const {
    return log_.heap.region_size < 1_MiB ? fmt::format("{}K", bytes / 1_KiB)
                                         : fmt::format("{}M", bytes / 1_MiB);
  }

  /// GCViewer takes for promoted what Eden loses and the heap does not. With the true Eden that
  /// would count new survivors too, and subtract each old or humongous region that is freed. So
  /// Eden is given the loss that makes it right, and the rounding carries over to the next pause.
  std::pair<std::size_t, std::size_t> eden_around(const PauseRecord& pause) {
    const std::size_t after = pause.regions_after[RegionKind::eden];
    if (pause.kind == PauseKind::full) return {pause.regions_before[RegionKind::eden], after};
    unshown_promotion_ += pause.promoted_bytes + pause.promoted_in_place_bytes;
    const std::size_t promoted = unshown_promotion_ / log_.heap.region_size;
    unshown_promotion_ %= log_.heap.region_size;
    const std::size_t from = promoted + pause.regions_before.used();
    const std::size_t to = pause.regions_after.used();
    return {after + from - std::min(from, to), after + to - std::min(from, to)};
  }

  void add_regions(const PauseRecord& pause, const std::string& id) {
    const auto around = [&](RegionKind kind) -> std::pair<std::size_t, std::size_t> {
      return {pause.regions_before[kind], pause.regions_after[kind]};
    };
    const auto add = [&](std::string_view label, auto counts, bool has_target) {
      const auto [before, after] = counts;
      line(pause.start + pause.duration, "gc,heap",
           fmt::format("{} {} regions: {}->{}{}", id, label, before, after,
                       has_target ? fmt::format("({})", std::max(before, after)) : ""));
    };
    add("Eden", eden_around(pause), true);
    add("Survivor", around(RegionKind::survivor), true);
    add("Old", around(RegionKind::old), false);
    add("Humongous", around(RegionKind::humongous), false);
  }

  void add_pause(const PauseRecord& pause) {
    show_cycle();
    const bool is_of_cycle = pause.kind == PauseKind::remark || pause.kind == PauseKind::cleanup;
    const std::string id = fmt::format("GC({})", is_of_cycle ? cycle_id_ : next_id_++);
    const std::string name = fmt::format("{} Pause {}", id, name_for(pause));
    const auto end = pause.start + pause.duration;
    line(pause.start, "gc,start", name);
    if (has_regions_ && !is_of_cycle) add_regions(pause, id);
    line(
        end, "gc",
        fmt::format("{} {}->{}({}) {:.3f}ms", name, size(pause.bytes_before(log_.heap.region_size)),
                    size(pause.bytes_after(log_.heap.region_size)),
                    size(pause.regions_after.total() * log_.heap.region_size),
                    in_milliseconds(pause.duration)));
    line(end, "gc,cpu",
         fmt::format("{} User={:.2f}s Sys=0.00s Real={:.2f}s", id,
                     std::max(in_seconds(Parallelism::of(pause).work), 0.0),
                     in_seconds(pause.duration)));
  }

  void start_cycle(const PauseRecord& pause) {
    if (is_in_cycle_) end_cycle({.start = cycle_start_, .duration = pause.start - cycle_start_});
    cycle_start_ = pause.start + pause.duration;
    is_in_cycle_ = true;
    is_cycle_shown_ = false;
    if (window_.holds(pause.start)) show_cycle();
  }

  /// A cycle that starts in the warm-up is shown only if it lasts into the window.
  void show_cycle() {
    if (!is_in_cycle_ || std::exchange(is_cycle_shown_, true)) return;
    cycle_id_ = next_id_++;
    line(cycle_start_, "gc", fmt::format("GC({}) Concurrent Mark Cycle", cycle_id_));
  }

  void end_cycle(const CycleRecord& cycle) {
    const auto end = cycle.start + cycle.duration;
    if (is_in_cycle_ && end >= window_.start) {
      show_cycle();
      line(end, "gc",
           fmt::format("GC({}) Concurrent Mark Cycle {:.3f}ms", cycle_id_,
                       in_milliseconds(cycle.duration)));
    }
    is_in_cycle_ = false;
  }

  const Log& log_;
  Window window_ = log_.measured();
  std::string collector_ = log_.heading.at("options").value("collector", "");
  bool is_g1_ = collector_ == "regional" || collector_ == "concurrent";
  // The tools count in whole MiB, and take it that only pauses free regions.
  bool has_regions_ = collector_ == "regional" && log_.heap.region_size >= 1_MiB;
  double now_ = 0;
  std::size_t next_id_ = 0;
  std::size_t cycle_id_ = 0;
  Clock::time_point cycle_start_;
  bool is_in_cycle_ = false;
  bool is_cycle_shown_ = false;
  std::size_t unshown_promotion_ = 0;  // in bytes, and less than a region
};

}  // namespace

std::string hotspot_log(const Log& log) { return HotSpotLog{log}.text; }

}  // namespace tessera::experiments
