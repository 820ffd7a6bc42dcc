import java.util.SplittableRandom;

/** Made-up text, whose words have about the frequencies that Zipf's law gives. */
final class Words {
  private static final int VOCABULARY = 200_000;
  private static final String CONSONANTS = "bdfgklmnprstvz";
  private static final String VOWELS = "aeiou";

  private Words() {}

  static StringBuilder append(StringBuilder text, SplittableRandom random) {
    for (int rank = (int) Math.pow(VOCABULARY, random.nextDouble()); rank > 0; rank /= 70)
      text.append(CONSONANTS.charAt(rank % 14)).append(VOWELS.charAt(rank / 14 % 5));
    return text;
  }

  static String text(SplittableRandom random, int words) {
    var text = new StringBuilder(7 * words);
    for (int i = 0; i < words; i++) append(i == 0 ? text : text.append(' '), random);
    return text.toString();
  }
}
