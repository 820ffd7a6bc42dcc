#include <sys/stat.h>

#include <tessera/experiments/dumps/findings_output.hpp>
#include <tessera/runtime/containers.hpp>
#include <tessera/tests/experiments/lab/workbench.hpp>

namespace tessera::test {
namespace {

using experiments::dumps::Findings;

struct Ticket {
  Field<String> text;
  std::uint32_t number;
  using Traced = Fields<&Ticket::text>;
};

struct Visitor {
  Field<Vector<Field<Ticket>>> tickets;
  using Traced = Fields<&Visitor::tickets>;
};

struct Office {
  Field<HashMap<int, Field<Visitor>>> visitors;
  Field<Vector<Field<String>>> archive;
  Field<Node> line;
  using Traced = Fields<&Office::visitors, &Office::archive, &Office::line>;
};

struct Lingering {
  Field<Node> node;
  using Traced = Fields<&Lingering::node>;
  static void finalize(Mutator& /*m*/, Ptr<Lingering> /*self*/) {}
};

/// Has a little of everything, and returns what keeps it.
Ptr<ReferenceArray<Object>> menagerie(Mutator& m) {
  const Local all{m, m.make_array<Field<Object>>(9)};
  all[0] = new_list(m, 30);
  const Local ghost{m, new_node(m, 77)};
  all[1] = m.make<Weak<Node>>(ghost);
  all[2] = m.make<Soft<Node>>(new_list(m, 2));
  const Local key{m, all[2]};
  all[3] = m.make<Ephemeron<Object, Node>>(key, new_list(m, 3));
  all[4] = m.make<Ephemeron<Node, Node>>(ghost, new_list(m, 4));
  m.make<Lingering>(new_list(m, 5));
  const Local type{
      m, define_class(
             m, new_loader(m, "plugins"),
             {.name = "Plugin", .reference_fields = {"part"}, .static_references = {"shared"}})};
  static_reference(type, "shared") = new_list(m, 6);
  all[5] = new_instance(m, type);
  all[6] = m.make_array<Ticket>(30'000);
  all[7] = m.make_array<std::array<char, 3>>(100'001);
  all[8] = Ptr<Object>::from_ref(Ref{7});
  return all;
}

TEST_P(AnyCollector, ADumpHasWhatTheHistogramHas) {
  const ScratchFolder folder;
  TestHeap t{GetParam(), 32_MiB, {.young_size = 16_MiB, .soft_ms_per_mib = 3'600'000}};
  const Local all{t.m, menagerie(t.m)};
  wait_for_finalizers(t.m);
  dump_heap(t.m, folder.file("heap.hprof"));
  std::multiset<std::pair<std::int64_t, std::int64_t>> counted;
  for (const HistogramRow& row : live_histogram(t.m)) counted.emplace(row.objects, row.bytes);
  decltype(counted) dumped;
  for (const auto& [name, share] : Findings{folder.file("heap.hprof"), {}}.types)
    dumped.emplace(share.amount.objects, share.amount.bytes);
  EXPECT_EQ(dumped, counted);
}

class Dumps : public Workbench {
 protected:
  Dumps() {
    office->visitors = m.make<HashMap<int, Field<Visitor>>>();
    office->archive = m.make<Vector<Field<String>>>();
  }

  void add_tickets(int visitors) {
    for (int i = 0; i < visitors; ++i) {
      const Local map{m, office->visitors};
      if (!map.contains(i)) map.try_emplace(m, i, m.make<Visitor>(m.make<Vector<Field<Ticket>>>()));
      const Local ticket{m, m.make<Ticket>(m.make_array<char>(100))};
      map.at(i)->tickets.push_back(m, ticket);
    }
  }

  void add_to_archive(int count, std::size_t size) {
    for (const Local archive{m, office->archive}; count > 0; --count)
      archive.push_back(m, m.make_array<char>(size));
  }

  static std::string slots_in(const nlohmann::json& entry) {
    std::string slots;
    for (const auto& step : entry.at("path")) slots += step.at("slot").get<std::string>() + '/';
    return slots;
  }

  Heap heap{{.size = 64_MiB}};
  Mutator m{heap, "clérk"};
  Global<Office> office{m, m.make<Office>()};
};

TEST_F(Dumps, NameWhatRetainsTheMostWithItsPath) {
  add_to_archive(20, 100_KiB);
  office->line = new_list(m, 30'000);
  add_tickets(2000);
  const Local weak{m, m.make<Weak<Node>>(office->line->next->next)};
  const Local own{m, m.make_array<char>(200_KiB)};
  dump_heap(m, file("a.hprof"));
  const auto holders = succeed("tessera heap a.hprof --json").json().at("holders");
  EXPECT_EQ(slots_in(holders.at(0)), "native handle root/archive/elements_/");
  EXPECT_EQ(holders[0]["bytes"],
            20 * String::size_for(100_KiB) + ReferenceArray<String>::size_for(32));
  EXPECT_EQ(slots_in(holders.at(1)), "native handle root/line/");
  EXPECT_EQ(holders[1]["objects"], 30'000);
  EXPECT_EQ(slots_in(holders.at(2)), "native handle root/visitors/table.entries_/");
  EXPECT_EQ(slots_in(holders.at(3)), "local root (thread \"clérk\")/");
  EXPECT_THAT(succeed("tessera heap a.hprof").out, HasSubstr("archive: Vector<Field<String>>\n"));
}

// No one visitor is large, and the archive has far more of the same type.
TEST_F(Dumps, ShowWhereTheHeapGrewThoughAllHasMoved) {
  add_to_archive(3000, 1000);
  add_tickets(300);
  dump_heap(m, file("old.hprof"));
  for (int round = 0; round < 3; ++round) add_tickets(300);
  m.collect();
  dump_heap(m, file("new.hprof"));
  const auto found = succeed("tessera heap new.hprof old.hprof --json").json();
  EXPECT_EQ(slots_in(found["places"].at(0)),
            "native handle root/visitors/table.entries_/[].value/tickets/elements_/[]/text/");
  EXPECT_EQ(found["places"][0]["more_objects"], 900);
  EXPECT_EQ(found["places"].size(), 2U);
  EXPECT_EQ(found["more_objects"], 1800);
  EXPECT_THAT(succeed("tessera heap new.hprof new.hprof").out, HasSubstr("Nothing grew"));
}

TEST_F(Dumps, NameTheFieldThatLinksAGrowingList) {
  office->line = new_list(m, 100);
  dump_heap(m, file("old.hprof"));
  office->line = new_list(m, 1000);
  dump_heap(m, file("new.hprof"));
  EXPECT_THAT(succeed("tessera heap new.hprof old.hprof").out,
              testing::ContainsRegex(
                  R"(\+900 objects, to .* in 999 objects\s+native handle root: .*Office\s+)"
                  R"(line: test::Node\s+next: test::Node \(again and again\))"));
}

TEST_F(Dumps, AreForTheirOwnerAloneAndReplaceAFileOnlyWhenWhole) {
  write("a.hprof", "older");
  ::chmod(file("a.hprof").c_str(), 0644);
  dump_heap(m, file("a.hprof"));
  EXPECT_EQ(sh("stat -c %a a.hprof; ls | grep -c hprof").out, "600\n1\n");
  EXPECT_THAT(message_of<std::system_error>([&] { dump_heap(m, file("no/a.hprof")); }),
              HasSubstr("no/a.hprof\": No such file"));
  EXPECT_THAT(message_of<std::system_error>([&] { dump_heap(m, file("")); }),
              HasSubstr("Is a directory"));
}

TEST_F(Dumps, ToAPipeThatLosesItsReaderThrow) {
  add_to_archive(10, 100_KiB);
  ASSERT_EQ(::mkfifo(file("pipe").c_str(), 0600), 0);
  const std::jthread reader{[&] { std::ifstream{file("pipe")}.get(); }};
  EXPECT_THAT(message_of<std::system_error>([&] { dump_heap(m, file("pipe")); }),
              HasSubstr("Broken pipe"));
}

TEST_F(Dumps, AreWrittenOnceWhenMemoryRunsOutAndReplaceNothing) {
  const std::string run =
      "tessera run cache --shards 4 --heap 8M -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=";
  write("oom.hprof", "older");
  const Outcome outcome = sh(run + "oom.hprof");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("the heap was dumped to oom.2.hprof\n"));
  EXPECT_EQ(sh("cat oom.hprof; stat -c %a oom.?.hprof").out, "older600\n");
  EXPECT_GT(succeed("tessera heap oom.2.hprof --json").json()["bytes"], 4_MiB);
  EXPECT_EQ(sh("mkdir in; " + run + "in; ls in | grep -c '^tessera_pid[0-9]*.hprof$'").out, "1\n");
  EXPECT_THAT(sh("ulimit -f 64; " + run + "cut.hprof").err,
              HasSubstr("cannot write the heap dump cut.hprof: File too large"));
  EXPECT_FALSE(std::filesystem::exists(file("cut.hprof")));
}

TEST_F(Dumps, ThatAreCutOrDamagedAreRefusedOrReadAndNeverCrash) {
  add_tickets(2);
  dump_heap(m, file("a.hprof"));
  const std::string whole = read("a.hprof");
  const auto refusal_of = [&](const std::string& bytes) {
    write("bad.hprof", bytes);
    return message_of<ConfigurationError>([&] { findings_text(Findings{file("bad.hprof"), {}}); });
  };
  for (std::size_t at = 0; at < whole.size(); at += scaled(3, 17)) {
    EXPECT_THAT(refusal_of(whole.substr(0, at)), HasSubstr("bad.hprof: it is")) << at;
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    refusal_of(damaged);
  }
  expect_refusal("tessera heap tiny.toml", "tiny.toml: it is no heap dump");
  expect_refusal("gzip -k a.hprof && tessera heap a.hprof a.hprof.gz",
                 "a.hprof.gz: it is compressed");
  expect_refusal("tessera heap none.hprof", "No such file");
  expect_refusal("tessera heap .", "directory");
}

#if !TESSERA_SANITIZED
using DumpsAndJava = Dumps;

TEST_F(DumpsAndJava, VisualVmFindsOurCountsFieldsAndRoots) {
  const Local all{m, menagerie(m)};
  const Local ticket{m, m.make<Ticket>(new_string(m, "hi"), 0x01020304U)};
  const Local weak{m, m.make<Weak<Ticket>>(ticket)};
  const Local tickets{m, m.make_array<Ticket>(2)};
  const Local numbers{m, m.make_array<double>(2)};
  const Synchronized lock{m, numbers};
  tickets[1].text = ticket->text;
  numbers[1] = -1.5;
  add_to_archive(10, 100_KiB);
  wait_for_finalizers(m);
  dump_heap(m, file("a.hprof"));
  const auto id = [](const auto& handle) { return static_cast<Word>(handle.ref()); };
  std::vector<std::string> facts{
      fmt::format("object {} text={} data@{}=16909060", id(ticket), id(ticket->text), sizeof(Ref)),
      fmt::format("object {} [104, 105]\n", id(ticket->text)),
      fmt::format("object {} [0.0, -1.5]\n", id(numbers)),
      fmt::format("object {} 0 {}\n", id(tickets), id(ticket->text)),
      fmt::format(" referent={}\n", id(ticket)),
      fmt::format("root {} Java frame of clérk\n", id(weak)),
      fmt::format("root {} JNI global\n", id(office)),
      fmt::format("root {} monitor used\n", id(numbers)),
      fmt::format("largest {}\n", id(office))};
  std::size_t objects = 0;
  for (const HistogramRow& row : live_histogram(m)) {
    objects += row.objects;
    if (!row.type.starts_with("tessera::Array<"))
      facts.push_back(fmt::format("count {} {}\n", row.objects, row.type));
  }
  const std::string found =
      succeed(
          "java -Dfile.encoding=UTF-8 -Dstdout.encoding=UTF-8 -cp "
          "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar "
          "'" TESSERA_SOURCE_DIR
          "/tests/experiments/dumps/fixtures/ReadDump.java' a.hprof > found && cut -c -200 found")
          .out;
  for (const std::string& fact : facts) EXPECT_THAT(found, HasSubstr(fact));
  // Each thread has three objects that the dump has made up.
  objects += 3 * std::stoul(sh("grep -c 'thread object' found").out);
  EXPECT_EQ(std::stoul(sh("grep -c ^object found").out), objects);
  EXPECT_EQ(sh("grep -c 'Java frame' found").out, "5\n");
}

TEST_F(DumpsAndJava, HotSpotsOwnAreReadToo) {
  succeed("javac -d . '" TESSERA_SOURCE_DIR
          "/tests/experiments/dumps/fixtures/DumpItself.java' && java DumpItself java.hprof");
  const auto holder = succeed("tessera heap java.hprof --json").json().at("holders").at(0);
  EXPECT_THAT(slots_in(holder), testing::EndsWith("/static LEAK/elementData/"));
  EXPECT_EQ(holder["objects"], 20'001);
}
#endif

}  // namespace
}  // namespace tessera::test
