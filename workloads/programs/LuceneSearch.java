import java.io.IOException;
import java.util.SplittableRandom;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.SearcherManager;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;

/**
 * Usage: LuceneSearch ROUNDS. In each round, each of four threads adds or replaces documents in an
 * index in memory, reopens it, and searches it.
 */
final class LuceneSearch {
  private static final int DOCUMENTS = 100_000;
  private static final int UPDATES_PER_ROUND = 1000;
  private static final int QUERIES_PER_ROUND = 100;

  private LuceneSearch() {}

  private static void update(IndexWriter writer, SplittableRandom random) throws IOException {
    String id = Integer.toString(random.nextInt(DOCUMENTS));
    var document = new Document();
    document.add(new StringField("id", id, Field.Store.YES));
    document.add(new TextField("title", Words.text(random, 6), Field.Store.YES));
    document.add(new TextField("body", Words.text(random, 100), Field.Store.YES));
    writer.updateDocument(new Term("id", id), document);
  }

  private static Query query(SplittableRandom random) {
    if (random.nextInt(4) == 0) return new PhraseQuery(2, "body", Words.text(random, 2).split(" "));
    var query = new BooleanQuery.Builder();
    for (String word : Words.text(random, 3).split(" "))
      query.add(new TermQuery(new Term(random.nextBoolean() ? "body" : "title", word)), Occur.SHOULD);
    return query.build();
  }

  private static long search(SearcherManager searchers, SplittableRandom random) throws IOException {
    IndexSearcher searcher = searchers.acquire();
    long letters = 0;
    for (ScoreDoc hit : searcher.search(query(random), 3).scoreDocs)
      letters += searcher.doc(hit.doc).get("title").length();
    searchers.release(searcher);
    return letters;
  }

  public static void main(String[] arguments) throws Exception {
    int rounds = Integer.parseInt(arguments[0]);
    var writer = new IndexWriter(new ByteBuffersDirectory(), new IndexWriterConfig(new StandardAnalyzer()));
    var searchers = new SearcherManager(writer, null);
    long letters =
        Threads.sum(
            (thread, random) -> {
              long found = 0;
              for (int round = 0; round < rounds; round++) {
                for (int i = 0; i < UPDATES_PER_ROUND; i++) update(writer, random);
                searchers.maybeRefreshBlocking();
                for (int i = 0; i < QUERIES_PER_ROUND; i++) found += search(searchers, random);
              }
              return found;
            });
    System.out.println(writer.getDocStats().numDocs + " documents, " + letters + " letters of titles found");
    searchers.close();
    writer.close();
  }
}
