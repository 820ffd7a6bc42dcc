#include <cstring>

#include <fmt/format.h>

#include <tessera/runtime/c/boundary.hpp>

using namespace tessera::internals;
using namespace tessera::internals::c;

struct tessera_listener final : Listener, detail::NonCopyable {
  tessera_listener(Events& events, tessera_on_delay on_delay, void* data)
      : events_{events}, on_delay_{on_delay}, data_{data} {
    events_.add(*this);
  }
  ~tessera_listener() override { events_.remove(*this); }

 private:
  void on_pause(const PauseRecord& pause) override { tell(true, pause, kPauseKindNames); }
  void on_stall(const StallRecord& stall) override { tell(false, stall, kStallKindNames); }

  void tell(bool is_pause, const auto& record, const auto& names) const {
    const std::string kind{name_of(record.kind, names)};
    const tessera_delay delay{is_pause, kind.c_str(), record.start.time_since_epoch().count(),
                              record.duration.count()};
    on_delay_(&delay, data_);
  }

  Events& events_;
  tessera_on_delay on_delay_;
  void* data_;
};

namespace {

char* for_free(const std::string& text) {
  char* const copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc{};
  return copy;
}

}  // namespace

tessera_statistics tessera_heap_statistics(const tessera_heap* heap) {
  return result_of([&] {
    const Heap& own = *reinterpret_cast<const Heap*>(heap);
    const MemoryUse memory = own.memory();
    const FinalizerCounts finalizers = own.finalizers();
    const ClassCounts classes = own.classes();
    return tessera_statistics{.used_bytes = memory.used,
                              .size_bytes = memory.size,
                              .bound_bytes = own.options().size,
                              .touched_bytes = memory.touched,
                              .external_bytes = memory.external,
                              .region_bytes = own.options().region_size,
                              .finalizers_queued = finalizers.queued,
                              .finalizers_run = finalizers.run,
                              .classes_loaded = classes.loaded,
                              .classes_unloaded = classes.unloaded};
  });
}

tessera_status tessera_add_listener(tessera_heap* heap, tessera_on_delay on_delay, void* data,
                                    tessera_listener** listener) {
  *listener = nullptr;
  return status_of([&] {
    require(on_delay != nullptr, "a listener needs a function");
    *listener = new tessera_listener{heap_of(heap).events(), on_delay, data};
  });
}

void tessera_remove_listener(tessera_listener* listener) { delete listener; }

tessera_status tessera_why_alive(tessera_thread* thread, tessera_ref object, char** text) {
  *text = nullptr;
  return status_of([&] {
    const std::optional<RootPath> path = why_alive(mutator_of(thread), object_in(object));
    *text = for_free(path ? path->to_string() : "");
  });
}

tessera_status tessera_live_histogram(tessera_thread* thread, char** text) {
  *text = nullptr;
  return status_of([&] {
    std::string lines;
    for (const HistogramRow& row : live_histogram(mutator_of(thread)))
      lines += fmt::format("{} {} {}\n", row.bytes, row.objects, row.type);
    *text = for_free(lines);
  });
}

tessera_status tessera_dump_heap(tessera_thread* thread, const char* path) {
  return status_of([&] {
    require(path != nullptr, "a heap dump needs a path");
    dump_heap(mutator_of(thread), path);
  });
}

tessera_status tessera_record_request(tessera_thread* thread, int64_t due, int64_t end) {
  return status_of([&] {
    record_request(mutator_of(thread), Clock::time_point{Duration{due}},
                   Clock::time_point{Duration{end}});
  });
}

tessera_status tessera_end_warmup(tessera_heap* heap) {
  return status_of([&] { heap_of(heap).end_warmup(); });
}

tessera_status tessera_end_measurement(tessera_heap* heap) {
  return status_of([&] { heap_of(heap).end_measurement(); });
}
