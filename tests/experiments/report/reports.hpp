#pragma once

#include <tessera/tests/experiments/lab/results/made_up_sweep.hpp>

namespace tessera::test {

inline const std::string kHostileName =
    "=<img src=x onerror=\"window.owned=1\">'`touch owned`&#x; %s\\\n</script>";

class Reports : public MadeUpSweep {
 protected:
  /// A log named after the collector, with each kind of pause, inside requests.
  void record(const std::string& collector = "regional", std::size_t region_size = 1_MiB) const {
    Heap heap{{.size = 16_MiB,
               .region_size = region_size,
               .collector = collector,
               .events = file(collector + ".jsonl"),
               .title = kHostileName}};
    Mutator m{heap, kHostileName};
    const Local list{m, new_list(m, 20000)};
    for (const Collection kind : {Collection::young, Collection::concurrent, Collection::full}) {
      m.blocking([] { std::this_thread::sleep_for(RequestMeter::kPeriod); });  // for another census
      const Request request{m};
      m.collect(kind);
    }
    heap.events().report(
        StallRecord{StallKind::marking_assist, kHostileName, Clock::now(), Duration{1000}});
    heap.end_measurement();
    m.collect();
  }

  std::string figures_in(const std::string& folder) const {
    succeed(
        "for svg in " + folder +
        "/*.svg; do xmllint --noout $svg && test $(wc -l < ${svg%svg}csv) -gt 1 || exit 1; done");
    return sh("cd " + folder + " && echo *.svg").out;
  }
};

}  // namespace tessera::test
