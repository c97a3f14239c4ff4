package io.coldgate.sql.stored;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.TableClause.CheckConstraint;
import io.coldgate.sql.tree.TableClause.PartitionBy;
import io.coldgate.sql.tree.TableClause.TableOption;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A table's definition as SHOW CREATE TABLE prints it. */
public final class PrintedTable {
    private final ParsedSql sql;

    public PrintedTable(String text, ServerVersion version) {
        this.sql = ParsedSql.statement(text, version);
    }

    /** The name of a table's DEFAULT partition, which only MariaDB has; null if there is none. */
    public static @Nullable String defaultPartition(String text) {
        List<PartitionBy> found =
                ParsedSql.statement(text, ParsedSql.ANY_SERVER).root().all(PartitionBy.class);
        return found.isEmpty() ? null : found.get(0).defaultPartition();
    }

    /** Its columns, keys, constraints and options. A view has none. */
    public List<Node> clauses() {
        return sql.root() instanceof CreateTable table ? table.clauses() : List.of();
    }

    /** Those of the table and those of its columns. */
    public List<CheckConstraint> checks() {
        return sql.root().all(CheckConstraint.class);
    }

    /** The conditions that the server enforces, each exactly as it is printed. */
    public List<String> enforcedConditions() {
        return checks().stream()
                .filter(CheckConstraint::enforced)
                .map(check -> sql.typed(check.condition()))
                .toList();
    }

    /** The value of an option such as CHARSET; null if it is not printed. */
    public @Nullable String option(String keyword) {
        for (Node clause : clauses()) {
            if (clause instanceof TableOption option && option.keyword().equals(keyword)) {
                return option.name();
            }
        }
        return null;
    }

    /** A clause as another CREATE TABLE can have it. */
    public String text(Node clause) {
        return sql.text(clause);
    }
}
