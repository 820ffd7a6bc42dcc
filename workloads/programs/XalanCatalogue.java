import java.io.StringReader;
import java.io.StringWriter;
import java.util.SplittableRandom;
import javax.xml.transform.Templates;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;
import org.apache.xalan.processor.TransformerFactoryImpl;

/** Usage: XalanCatalogue STYLESHEET DOCUMENTS. Four threads turn catalogues of books into HTML. */
final class XalanCatalogue {
  private XalanCatalogue() {}

  private static String catalogue(SplittableRandom random) {
    var xml = new StringBuilder("<catalogue>");
    for (int book = 50 + random.nextInt(400); book > 0; book--) {
      xml.append("<book shelf='").append(random.nextInt(20));
      xml.append("' price='").append(5 + random.nextInt(60)).append("'>");
      xml.append("<title>").append(Words.text(random, 3)).append("</title>");
      for (int paragraph = random.nextInt(4); paragraph >= 0; paragraph--) {
        xml.append("<p>").append(Words.text(random, 12));
        xml.append(" <term>").append(Words.text(random, 1)).append("</term></p>");
      }
      xml.append("</book>");
    }
    return xml.append("</catalogue>").toString();
  }

  public static void main(String[] arguments) throws Exception {
    Templates style = new TransformerFactoryImpl().newTemplates(new StreamSource(new java.io.File(arguments[0])));
    int documents = Integer.parseInt(arguments[1]) / Threads.COUNT;
    long letters =
        Threads.sum(
            (thread, random) -> {
              long written = 0;
              for (int i = 0; i < documents; i++) {
                var page = new StringWriter();
                style
                    .newTransformer()
                    .transform(new StreamSource(new StringReader(catalogue(random))), new StreamResult(page));
                written += page.getBuffer().length();
              }
              return written;
            });
    System.out.println(letters + " letters of HTML");
  }
}
