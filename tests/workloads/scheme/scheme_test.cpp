// tessera-scheme, as a user runs it.

#include <fmt/format.h>

#include <tessera/tests/experiments/lab/workbench.hpp>

namespace tessera::test {
namespace {

#ifdef TESSERA_HAS_BOEHM
constexpr std::array kPeers{"scheme-boehm",
                            "GC_ENABLE_INCREMENTAL=1 GC_PAUSE_TIME_TARGET=5 scheme-boehm"};
#endif

class Scheme : public Workbench {
 protected:
  Outcome run(const std::string& program, const std::string& prefix = "") const {
    write("it.scm", program);
    return sh(prefix + " tessera-scheme it.scm one 'two words'");
  }

  /// Runs one of the files in fixtures/, which must pass this many checks.
  void expect_checks(const std::string& command, const std::string& name, int count) const {
    const std::string folder = TESSERA_SOURCE_DIR "/tests/workloads/scheme/fixtures/";
    write("it.scm", read_file(folder + "checks.scm") + read_file(folder + name + ".scm") +
                        "(display checks)");
    EXPECT_EQ(succeed(command + " it.scm").out, std::to_string(count)) << command << ' ' << name;
  }

  // With the smallest Eden, a value that the interpreter had failed to root would soon be
  // overwritten.
  void expect_checks_while_everything_moves(const std::string& name, int count) const {
    for (const char* flags : {"", "--heap 16M --young-size 4K --verify --gc-workers 1"})
      expect_checks(fmt::format("TESSERA_OPTIONS='{}' tessera-scheme", flags), name, count);
  }

  void expect_error(const std::string& program, const std::string& message) const {
    const Outcome outcome = run(program);
    EXPECT_EQ(outcome.status, 1) << program.substr(0, 80);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
};

TEST_F(Scheme, FollowsTheStandardOnEachCollectorAndWhileEverythingMoves) {
  constexpr int kChecks = 69;
  expect_checks_while_everything_moves("language", kChecks);
  if (TESSERA_SANITIZED) return;
  for (const std::string& flags : contenders(Tier::quick)) {
    if (flags.ends_with("none")) continue;
    expect_checks(
        fmt::format("TESSERA_OPTIONS='--heap 64M --initial-heap 512K --verify {}' tessera-scheme",
                    flags),
        "language", kChecks);
  }
}

TEST_F(Scheme, ACircularListGivesAnAnswerOrAnError) {
  expect_checks_while_everything_moves("circular", 24);
  expect_error("(define x (list 1)) (set-cdr! x x) (reverse x)", "this list is circular: (1 1");
  expect_error("#0=(begin . #0#)", "it.scm:1: only `read` takes labels");
}

TEST_F(Scheme, EverySymbolStringAndCharacterReadsBack) {
  expect_checks_while_everything_moves("round_trip", 7);
}

TEST_F(Scheme, ADeepStackKeepsItsValuesAsItRisesAndFalls) {
  expect_checks_while_everything_moves("deep_stack", 4);
}

TEST_F(Scheme, HasBytevectors) { expect_checks_while_everything_moves("bytevectors", 13); }

TEST_F(Scheme, TheLibraryNeedsLittleStack) {
  if (TESSERA_SANITIZED) GTEST_SKIP() << "filling the stack takes too long under a sanitizer";
  expect_checks("tessera-scheme", "little_stack", 22);
}

TEST_F(Scheme, TailCallsNeedNoStackAndEndlessRecursionIsAnError) {
  // More calls than the largest stack has room for.
  if (!TESSERA_SANITIZED) {
    EXPECT_EQ(run("(define (f n) (if (= n 0) 'done (g n))) (define (g n) (f (- n 1)))"
                  "(display (f 20000000))")
                  .out,
              "done");
    expect_error("(define (f) (+ 1 (f)))\n(f)", "it.scm:1: in f: the recursion is too deep");
  }
  EXPECT_EQ(run("(write (command-line)) (exit 7)").out, R"(("it.scm" "one" "two words"))");
  EXPECT_EQ(run("(exit 7)").status, 7);
}

TEST_F(Scheme, AnErrorNamesItsPlaceAndItsCause) {
  expect_error("\n(define (f x)\n  (length x) 1)\n(f 5)",
               "it.scm:2: in f: length needs a list, and was given 5");
  expect_error("(define (f) (error \"no good:\" \"text\" 1))\n(f)",
               "it.scm:1: in f: no good: \"text\" 1");
  expect_error("\n\n(nowhere)", "it.scm:3: this variable is not defined: nowhere");
  expect_error("(set! nowhere 1)", "this variable is not defined: nowhere");
  expect_error("(%capture)", "this variable is not defined: %capture");
  expect_error("(define (f a) a)\n(define (g) (f))\n(g)",
               "it.scm:2: in g: f takes 1 argument, and was given 0");
  expect_error("(list-ref '(1) 5)", "it.scm:1: in list-ref: cdr needs a pair");
  expect_error("(let ((x)) 1)", "it.scm:1: let lacks a part");
  expect_error("(define x (list 1)) (set-cdr! x x) (raise x)", "1 1 ...");
  expect_error("(thread-join (spawn (lambda () (car 1))))", "car needs a pair, and was given 1");
  expect_error("(open-input-file \"absent\")", "cannot open absent: No such file");
  expect_error("1\n(display \"a\"\n", "it.scm:2: a list that starts here has no end");
  expect_error("(let ((a 1) (a 2)) a)", "it.scm:1: a is bound twice");
  expect_error("(define-syntax a b)", "no macros");
  expect_error("99999999999999999999", "no integers beyond 64 bits");
  expect_error(std::string{"\xff\xfe(\0", 4}, "must be UTF-8");
  expect_refusal("tessera-scheme absent.scm", "cannot read absent.scm");
  expect_refusal("TESSERA_OPTIONS='--heap some' tessera-scheme it.scm", "is not a size");
}

TEST_F(Scheme, DeepNestingIsRefusedWhereItBegins) {
  const auto repeated = [](const std::string& piece, std::size_t times) {
    std::string text;
    while (times-- > 0) text += piece;
    return text;
  };
  for (const char* piece : {"(", "#(", "'", "(a . ", "(#;"})
    expect_error(repeated(piece, 1001) + '\n' + repeated(piece, 1'000'000),
                 "it.scm:1: data may be nested only 1000 deep");
  EXPECT_EQ(run("(display " + repeated("(+ 1 ", 999) + "0" + repeated(")", 1000)).out, "999");
  EXPECT_EQ(run("(display (cond " + repeated("(#f 1) ", 20'000) + "(else 2)))").out, "2");
  expect_error("(cond " + repeated("(#f => car) ", 20'000) + ")", "nested too deeply");
}

TEST_F(Scheme, AFileFromWindowsReadsTheSame) {
  EXPECT_EQ(run("\xef\xbb\xbf; note\r\n(write \"a\r\nb\")\r\n(write '(#\\a\r\n))").out,
            R"("a\nb"(#\a))");
}

TEST_F(Scheme, PortsThatAreDroppedAreClosedAndLoseNothing) {
  // UBSan needs a descriptor of its own to check a virtual call.
  const Outcome outcome = run(R"(
    (do ((i 0 (+ i 1))) ((= i 300)) (display i (open-output-file (number->string i))))
    (collect-garbage)
    (display (read (open-input-file "0"))))",
                              TESSERA_SANITIZED ? "" : "ulimit -n 64;");
  EXPECT_EQ(outcome.out, "0") << outcome.err;
  for (int i = 0; i < 300; ++i) EXPECT_EQ(read(std::to_string(i)), std::to_string(i));
  for (const char* ending : {"", "(collect-garbage)"})
    expect_error(std::string{"(display 1 (open-output-file \"/dev/full\"))"} + ending,
                 "cannot write /dev/full: No space");
}

TEST_F(Scheme, RunningOutOfMemoryEndsEveryThread) {
  const Outcome outcome =
      run("(thread-join (spawn (lambda () (do ((all '() (cons (make-vector 99) all))) (#f)))))",
          "TESSERA_OPTIONS='--heap 2M'");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("in a heap of 2 MiB"));
  EXPECT_EQ(sh("tessera run scheme --shards 2 --heap 1M").status, 3);
}

TEST_F(Scheme, TheProgramsGiveTheirChecksums) {
  for (const auto& [arguments, checksum] : {std::pair{"rewrite.scm 100 40", "25112931\n"},
                                            {"parse.scm 100 100", "59043181\n"},
                                            {"server.scm 800 80", "264278196\n"}}) {
    const std::string program =
        fmt::format(" '{}'/workloads/scheme/programs/{}", TESSERA_SOURCE_DIR, arguments);
    EXPECT_EQ(succeed("TESSERA_OPTIONS='--heap 3M' tessera-scheme" + program).out, checksum);
#ifdef TESSERA_HAS_BOEHM
    for (const char* peer : kPeers) EXPECT_EQ(succeed(peer + program).out, checksum) << peer;
#endif
  }
}

#ifdef TESSERA_HAS_BOEHM
// These keep many small objects with no pointers alive, and do input and output.
TEST_F(Scheme, BoehmsCollectorLosesNothingInEitherMode) {
  for (const char* peer : kPeers) {
    expect_checks(peer, "round_trip", 7);
    expect_checks(peer, "bytevectors", 13);
  }
}
#endif

}  // namespace
}  // namespace tessera::test
