package io.coldgate.execution.poll;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.stored.BodySearch;
import io.coldgate.sql.stored.ParsedSql;
import io.coldgate.sql.tree.Ddl.CreateSequence;
import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Ddl.DropTable;
import io.coldgate.sql.tree.Node;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the running statements that may be DDL. The server counts them when they begin, but they take effect when they end. */
final class RunningDdl {
    private static final List<String> VERBS =
            List.of("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "OPTIMIZE", "REPAIR");

    private RunningDdl() {}

    /** A key for each such statement. */
    static Set<String> read(DbConnection db) {
        return db
                .list(
                        "SELECT ID, LEFT(INFO, 4096) FROM information_schema.PROCESSLIST WHERE INFO IS NOT NULL AND ID <> CONNECTION_ID()",
                        row -> Map.entry(row.getLong(1), row.getString(2)))
                .stream()
                .filter(statement -> mayBeDdl(statement.getValue()))
                .map(statement ->
                        statement.getKey() + " " + statement.getValue().hashCode())
                .collect(Collectors.toSet());
    }

    /** The text may be cut short, and a verb in a string may be about to run as dynamic SQL. */
    private static boolean mayBeDdl(String text) {
        return VERBS.stream().anyMatch(verb -> BodySearch.hasWord(text, verb)) && !isAboutTemporaryTable(text);
    }

    private static boolean isAboutTemporaryTable(String text) {
        try {
            Node root = ParsedSql.statement(text).root();
            return (root instanceof CreateTable created && created.temporary())
                    || (root instanceof CreateSequence sequence && sequence.temporary())
                    || (root instanceof DropTable dropped && dropped.temporary());
        } catch (SqlError tooDeeplyNested) {
            return false;
        }
    }
}
