// What a BI tool does on connecting: list the views and their columns, preview each, and count it.
import java.sql.*;

public class Browse {
    public static void main(String[] arguments) throws SQLException {
        Connection db = DriverManager.getConnection(
            arguments[0], System.getenv("PGUSER"), System.getenv("PGPASSWORD"));
        db.setAutoCommit(false);
        db.setReadOnly(true);
        ResultSet views = db.getMetaData().getTables(null, null, "%", new String[] {"VIEW"});
        while (views.next()) {
            String schema = views.getString("TABLE_SCHEM"), name = views.getString("TABLE_NAME");
            int described = 0, previewed = 0;
            ResultSet columns = db.getMetaData().getColumns(null, schema, name, "%");
            while (columns.next()) described += columns.getString("REMARKS") == null ? 0 : 1;
            Statement statement = db.createStatement();
            statement.setMaxRows(100);
            ResultSet rows = statement.executeQuery("SELECT * FROM " + schema + "." + name);
            for (; rows.next(); previewed++)
                for (int column = 1; column <= described; column++) rows.getObject(column);
            ResultSet count = statement.executeQuery("SELECT count(*) FROM " + schema + "." + name);
            count.next();
            System.out.printf("%s.%s,%d,%d,%d%n", schema, name, described, previewed, count.getLong(1));
        }
    }
}
