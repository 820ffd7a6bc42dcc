import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.SplittableRandom;

/**
 * Usage: H2Shop CUSTOMERS TRANSACTIONS. Four threads place, pay for, look up and deliver orders in an
 * H2 database in memory. Each has its own customers, and all share the tables and the stock.
 */
final class H2Shop {
  private static final String URL = "jdbc:h2:mem:shop;LOCK_TIMEOUT=600000";
  private static final int ITEMS = 2000;
  private static final int LINES = 4;
  private static final int OPEN_ORDERS = 500;

  private final Connection connection = DriverManager.getConnection(URL);
  private final SplittableRandom random;
  private long nextOrder;
  private long oldestOrder;

  private H2Shop(int thread, SplittableRandom random) throws SQLException {
    this.random = random;
    nextOrder = oldestOrder = (long) thread << 32;
    connection.setAutoCommit(false);
  }

  /** Returns the sum of the first column, if there is a result. */
  private long execute(String sql, Object... values) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) statement.setObject(i + 1, values[i]);
      if (!statement.execute()) return 0;
      long sum = 0;
      for (ResultSet rows = statement.getResultSet(); rows.next(); ) sum += rows.getLong(1);
      return sum;
    }
  }

  private void order(long customer) throws SQLException {
    // Each transaction locks its items in rising order, so two cannot deadlock.
    for (int line = 0; line < LINES; line++) {
      int item = line * (ITEMS / LINES) + random.nextInt(ITEMS / LINES);
      execute("UPDATE stock SET sold = sold + 1 WHERE item = ?", item);
      execute(
          "INSERT INTO lines VALUES (?, ?, ?, ?)",
          nextOrder * LINES + line, customer, item, Words.text(random, 4));
    }
    nextOrder++;
    if (nextOrder - oldestOrder <= OPEN_ORDERS) return;
    execute("DELETE FROM lines WHERE id BETWEEN ? AND ?", oldestOrder * LINES, ++oldestOrder * LINES - 1);
  }

  private long transact(long customer) throws SQLException {
    int kind = random.nextInt(100);
    long seen = 0;
    if (kind < 30) {
      order(customer);
    } else if (kind < 70) {
      execute(
          "UPDATE customers SET balance = balance + ?, history = ? WHERE id = ?",
          random.nextInt(1000), Words.text(random, 150), customer);
    } else {
      seen = execute("SELECT balance FROM customers WHERE id BETWEEN ? AND ? ORDER BY name", customer, customer + 20);
      seen += execute(
          "SELECT s.sold FROM lines l JOIN stock s ON s.item = l.item WHERE l.customer = ?", customer);
    }
    connection.commit();
    return seen;
  }

  private long work(long firstCustomer, int customers, int transactions) throws SQLException {
    for (int i = 0; i < customers; i++) {
      execute(
          "INSERT INTO customers VALUES (?, ?, 0, ?)",
          firstCustomer + i, Words.text(random, 2), Words.text(random, 150));
      if (i % 100 == 99) connection.commit();
    }
    connection.commit();
    for (int i = 0; i < transactions; i++) transact(firstCustomer + random.nextInt(customers));
    connection.close();
    return transactions;
  }

  public static void main(String[] arguments) throws Exception {
    int customers = Integer.parseInt(arguments[0]) / Threads.COUNT;
    int transactions = Integer.parseInt(arguments[1]) / Threads.COUNT;
    var owner = new H2Shop(0, new SplittableRandom(0));
    owner.execute("CREATE TABLE customers(id BIGINT PRIMARY KEY, name VARCHAR, balance BIGINT, history VARCHAR)");
    owner.execute("CREATE TABLE stock(item INT PRIMARY KEY, sold INT)");
    owner.execute("CREATE TABLE lines(id BIGINT PRIMARY KEY, customer BIGINT, item INT, note VARCHAR)");
    owner.execute("CREATE INDEX ON lines(customer)");
    owner.execute("INSERT INTO stock SELECT x - 1, 0 FROM SYSTEM_RANGE(1, ?)", ITEMS);
    owner.connection.commit();
    long done =
        Threads.sum((thread, random) -> new H2Shop(thread, random).work((long) thread * customers, customers, transactions));
    System.out.println(done + " transactions, " + owner.execute("SELECT sold FROM stock") + " items sold");
  }
}
