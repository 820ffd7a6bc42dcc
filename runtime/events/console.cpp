#include <fmt/format.h>

#include <tessera/regions/errors.hpp>
#include <tessera/runtime/events/console.hpp>

namespace tessera::internals {

void Console::on_pause(const PauseRecord& pause) {
  if (!options_.verbose_gc) return;
  print("gc", fmt::format("pause {}: {} ({}), {} -> {} of {}, {:.3f} ms", pause.id,
                          name_of(pause.kind, kPauseKindNames), name_of(pause.cause, kCauseNames),
                          format_size(pause.bytes_before(options_.region_size)),
                          format_size(pause.bytes_after(options_.region_size)),
                          format_size(pause.regions_after.total() * options_.region_size),
                          in_milliseconds(pause.duration)));
}

void Console::on_cycle(const CycleRecord& cycle) {
  if (!options_.verbose_gc) return;
  const std::string found =
      format_size(cycle.marked_bytes) + (cycle.minor ? " marked (minor)" : " alive");
  print("gc", fmt::format("marking cycle {}: {}, {:.3f} ms", cycle.id,
                          cycle.abandoned ? "abandoned" : found, in_milliseconds(cycle.duration)));
}

void Console::on_evacuation(const EvacuationRecord& record) {
  if (!options_.verbose_gc) return;
  print("gc",
        fmt::format("evacuation {}: {} copied, {:.3f} ms; mutators assisted for {:.3f} ms and "
                    "healed for {:.3f} ms",
                    record.id, format_size(record.copied_bytes), in_milliseconds(record.duration),
                    in_milliseconds(record.assists), in_milliseconds(record.healing)));
}

void Console::on_straggler(const StragglerRecord& record) {
  print("safepoint", fmt::format("thread {:?} has kept the collector waiting for {:.3g} s; it must "
                                 "poll, or wait inside `blocking`",
                                 record.thread, in_seconds(record.waited)));
}

void Console::on_class(const ClassRecord& record) {
  print("class", fmt::format("{} {:?} of loader {:?}", record.is_loaded ? "loaded" : "unloaded",
                             record.name, record.loader));
}

void Console::on_finalizer(const FinalizerRecord& record) {
  if (record.event == FinalizerEvent::stuck) {
    print("finalizer",
          fmt::format("stuck: the finalizer of {:?} has run for {:.3g} s, and {} more are waiting",
                      record.type, in_seconds(record.duration), record.waiting));
  } else if (record.event == FinalizerEvent::skipped) {
    if (options_.trace_finalization) print("finalizer", fmt::format("skipped {}", record.waiting));
  } else {
    print("finalizer", fmt::format("{} {:?} {:016x}", name_of(record.event, kFinalizerEventNames),
                                   record.type, record.object));
  }
}

void Console::print(std::string_view tag, const std::string& text) const {
  std::fputs(
      fmt::format("[{:.3f}s][{}] {}\n", in_seconds(Clock::now() - origin_), tag, text).c_str(),
      stderr);
}

}  // namespace tessera::internals
