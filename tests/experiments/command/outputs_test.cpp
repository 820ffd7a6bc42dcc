// No command destroys what it reads, or works for an output that it cannot write.

#include <tessera/tests/experiments/lab/workbench.hpp>

namespace tessera::test {
namespace {

class Outputs : public Workbench {
 protected:
  /// Tries `command` with each way to name `input` in place of its "{}".
  void expect_spared(const std::string& input, const std::string& command) const {
    const std::string before = read(input);
    succeed(fmt::format("mkdir -p sub; ln -sfn . here; ln -sf {0} soft; ln -f {0} hard", input));
    for (const std::string& name : std::vector<std::string>{
             input, "sub/../" + input, "here/" + input, file(input), "soft", "hard"}) {
      expect_refusal(fmt::format(fmt::runtime(command), name), "is what is being read");
      EXPECT_EQ(read(input), before) << command << ' ' << name;
    }
  }

  const std::string sweep_ = "tessera sweep tiny.toml --shards 1 --runs 1 --out s";
};

TEST_F(Outputs, OfRunAndTuneSpareTheWorkloadThePlanAndTheProgram) {
  write("plan.toml", "workload = 'tiny.toml'");
  write("script", "true");
  expect_spared("tiny.toml", "tessera run tiny.toml --events {}");
  expect_spared("tiny.toml", "TESSERA_OPTIONS='--events {}' tessera run tiny.toml");
  expect_refusal("sh -c 'ln tiny.toml gc.$$; exec tessera run tiny.toml --events gc.%p'",
                 "is what is being read");
  expect_spared("tiny.toml", "tessera tune tiny.toml --events {}");
  expect_spared("tiny.toml", "tessera tune plan.toml --events {}");
  expect_spared("plan.toml", "tessera tune plan.toml --events {}");
  for (const std::string program :
       {"./script", "script", "sh script", "sh -c 'sh<script'", "true --with=script"})
    expect_spared("script", "PATH=$PATH:. tessera tune --events {} -- " + program);
}

TEST_F(Outputs, OfReportAndExportSpareTheLogAndTheSweep) {
  succeed(sweep_ + " && tessera run tiny.toml --shards 1 --events gc.jsonl");
  const std::string result = "s/results/" + results_in("s").begin()->first;
  for (const std::string command : {"tessera export --format csv", "tessera report"}) {
    expect_spared("gc.jsonl", command + " gc.jsonl --out {}");
    expect_spared("s/sweep.json", command + " s --out {}");
    expect_spared(result, command + " s --out {}");
    expect_refusal(command + " s --out s/results/new.json", "for a result");
  }
  expect_refusal("cp gc.jsonl sub/pauses.csv; tessera report sub/pauses.csv --figures sub",
                 "is what is being read");
  EXPECT_EQ(sh("cmp gc.jsonl sub/pauses.csv && ls sub").out, "pauses.csv\n");
}

TEST_F(Outputs, OfSweepAndMergeSpareWhatLiesInTheirFolder) {
  succeed(sweep_ + " --jobs && sh s/jobs.txt > s/runs.csv");
  expect_spared("s/runs.csv", "tessera merge s {}");
  for (const char* output : {"cells.csv", "jobs.txt", "slurm.sh"}) {
    expect_refusal(fmt::format("ln -sf ../tiny.toml s/{}; {} --jobs", output, sweep_),
                   "is what is being read");
    succeed(fmt::format("rm s/{}", output));
  }
  succeed("mkdir -p s/logs/00000; cp tiny.toml s/logs/00000");
  for (const std::string command : {"sweep", "scale"})
    expect_refusal("tessera " + command + " s/logs/00000/tiny.toml --out s",
                   "is what is being read");
  EXPECT_EQ(read("tiny.toml"), kTinyWorkload);
}

TEST_F(Outputs, ThatCannotBeWrittenAreRefusedBeforeTheWork) {
  succeed("mkdir folder gc.refs.jsonl; ln -s missing/file dangling; echo nonsense > bad.jsonl");
  for (const std::string& output : std::vector<std::string>{
           "missing/file", "folder", "dangling", "tiny.toml/file", std::string(300, 'x')}) {
    expect_refusal("tessera tune --events " + output + " -- touch worked", "cannot write");
    expect_refusal("tessera stress --events " + output, "cannot write");
    expect_refusal("tessera export bad.jsonl --format csv --out " + output, "cannot write");
    expect_refusal("tessera report bad.jsonl --out " + output, "cannot write");
  }
  expect_refusal("tessera report bad.jsonl --figures tiny.toml", "cannot make the folder");
  expect_refusal("tessera run all --shards 1 --events gc.jsonl", "gc.refs.jsonl");
  expect_refusal("mkdir -p s/cells.csv; touch s/sweep.lock; tessera sweep --out s -- touch worked",
                 "cannot write");
  EXPECT_EQ(sh("echo * s/*").out,
            "bad.jsonl dangling folder gc.refs.jsonl s tiny.toml s/cells.csv s/sweep.lock\n");
}

TEST_F(Outputs, KeepTheModeOfTheFilesThatTheyReplace) {
  succeed(sweep_ + " && touch private target && ln -s target link");
  succeed("chmod 600 private; chmod 640 target; chmod 666 s/runs.csv; umask 022; " + sweep_ +
          " && tessera export s --format csv --out private && tessera export s --format csv --out "
          "link");
  EXPECT_EQ(sh("stat -c %a private target s/runs.csv").out, "600\n640\n666\n");
  EXPECT_EQ(read("private"), read("s/runs.csv"));
  EXPECT_EQ(read("target"), read("s/runs.csv"));
  EXPECT_EQ(succeed("tessera export s --format csv --out /dev/stdout | cat").out, read("target"));
}

}  // namespace
}  // namespace tessera::test
