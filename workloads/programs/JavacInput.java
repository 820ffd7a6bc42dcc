import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Usage: JavacInput FOLDER CLASSES. Writes classes that use each other, for javac to compile, and
 * lists them in FOLDER/sources.
 */
final class JavacInput {
  private static final int METHODS = 12;

  // Each has its own number, that of another class, and that of one of its methods.
  private static final List<String> BODIES =
      List.of(
          """
              int total = %1$d;
              for (Map.Entry<String, List<Integer>> entry : table.entrySet()) {
                if (entry.getKey().startsWith(key)) total += entry.getValue().size() * count;
                else if (total > count) total -= new Unit%2$d().method%3$d(key + total, count - 1);
              }
              return total;
          """,
          """
              return names.stream().filter(name -> name.length() > count + %1$d)
                  .mapToInt(name -> new Unit%2$d().method%3$d(name, count)).sum();
          """,
          """
              switch (count %% 3) {
                case 0: names.add(key.trim().toLowerCase(Locale.ROOT)); break;
                case 1: table.put(key, new ArrayList<>(names.size() + %1$d)); break;
                default: return new Unit%2$d().method%3$d(key, count / 2);
              }
              return names.size() + table.size();
          """,
          """
              StringBuilder text = new StringBuilder(key);
              try {
                for (int i = 0; i < count; i++) text.append(names.get(i)).append(i * %1$d);
              } catch (IndexOutOfBoundsException error) {
                throw new IllegalStateException("no name for " + key + " at " + count, error);
              }
              return new Unit%2$d().method%3$d(text.toString(), text.length());
          """);

  private JavacInput() {}

  public static void main(String[] arguments) throws IOException {
    Path folder = Files.createDirectories(Path.of(arguments[0])).toAbsolutePath();
    int classes = Integer.parseInt(arguments[1]);
    var random = new SplittableRandom(1);
    List<String> files = new ArrayList<>();
    for (int unit = 0; unit < classes; unit++) {
      var source = new StringBuilder("import java.util.*;\n\nclass Unit" + unit + " {\n");
      source.append("  private final List<String> names = new ArrayList<>();\n");
      source.append("  private final Map<String, List<Integer>> table = new HashMap<>();\n");
      for (int method = 0; method < METHODS; method++) {
        source.append("\n  int method" + method + "(String key, int count) {\n");
        String body = BODIES.get(random.nextInt(BODIES.size()));
        source.append(body.formatted(random.nextInt(100), random.nextInt(classes), random.nextInt(METHODS)));
        source.append("  }\n");
      }
      files.add('"' + Files.writeString(folder.resolve("Unit" + unit + ".java"), source.append("}\n")).toString() + '"');
    }
    Files.write(folder.resolve("sources"), files);
  }
}
