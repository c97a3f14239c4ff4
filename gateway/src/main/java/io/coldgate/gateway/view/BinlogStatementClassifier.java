package io.coldgate.gateway.view;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.AdminCommand.AnalyzeTable;
import io.coldgate.sql.tree.Ddl;
import io.coldgate.sql.tree.Ddl.CreateIndex;
import io.coldgate.sql.tree.Ddl.CreateSequence;
import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Ddl.DropDatabase;
import io.coldgate.sql.tree.Ddl.OptimizeTable;
import io.coldgate.sql.tree.Ddl.OtherDdl;
import io.coldgate.sql.tree.Ddl.ProgramDefinition;
import io.coldgate.sql.tree.Ddl.TruncateTable;
import io.coldgate.sql.tree.Dml;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.SessionCommand.Explain;
import io.coldgate.sql.tree.TableClause.TableOption;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a statement that the binlog has as text may have done to a view's tables, by the names in it. When in
 * doubt, it assumes an effect.
 */
final class BinlogStatementClassifier {
    /** What a statement may have done to a view's tables. */
    enum Effect {
        NONE,
        ROWS,
        DEFINITION
    }

    /** A longer statement is not worth the heap that its tree would take. */
    private static final int MAX_PARSED_CHARS = 1 << 16;

    /** Statements that the parser has no node for, and that change neither rows nor tables. */
    private static final Set<String> HARMLESS_VERBS =
            Set.of("SAVEPOINT", "ROLLBACK", "RELEASE", "GRANT", "REVOKE", "FLUSH");

    private static final Set<String> REBUILD_OPTIONS = Set.of("FORCE", "AUTO_INCREMENT", "ALGORITHM", "LOCK");

    private record Name(Pattern schema, Pattern table) {}

    private final Dialect dialect;
    private final List<Name> names;

    BinlogStatementClassifier(ServerVersion version, Collection<TableName> tables) {
        this.dialect = Dialect.standard(version);
        this.names = tables.stream()
                .map(table -> new Name(word(table.schema()), word(table.name())))
                .toList();
    }

    /** A statement is logged in its client's character set, so only the ASCII of a name is certain. */
    private static Pattern word(String name) {
        String parts = Stream.of(name.split("[^\\p{ASCII}]+|[`\"]", -1))
                .map(Pattern::quote)
                .collect(joining(".{1,256}?"));
        return Pattern.compile("(?is)(?<![a-z_$])" + parts + "(?![\\w$])");
    }

    Effect effect(String schema, String sql) {
        boolean namesSchema =
                names.stream().anyMatch(name -> name.schema().matcher(sql).find());
        boolean namesTable = names.stream()
                .anyMatch(name -> name.table().matcher(sql).find()
                        && (name.schema().matcher(schema).matches()
                                || name.schema().matcher(sql).find()));
        if ((!namesSchema && !namesTable) || sql.startsWith("RENAME " + ViewTable.OWN_DDL)) {
            return Effect.NONE;
        }
        Statement statement = parse(sql);
        if (statement != null && statement.root() instanceof DropDatabase) {
            return namesSchema ? Effect.DEFINITION : Effect.NONE;
        }
        return !namesTable ? Effect.NONE : statement == null ? Effect.DEFINITION : onTables(statement);
    }

    /** Null if it is too large. */
    private @Nullable Statement parse(String sql) {
        try {
            return sql.length() > MAX_PARSED_CHARS ? null : new Statement(dialect.encode(sql), dialect);
        } catch (SqlError e) {
            return null;
        }
    }

    /** What the statement does to the tables that it names. */
    private static Effect onTables(Statement statement) {
        Node root = statement.root();
        if (root instanceof Dml || root instanceof TruncateTable) {
            return Effect.ROWS;
        }
        if (root instanceof Explain analyze) {
            // MariaDB's ANALYZE runs a write.
            return analyze.statement() instanceof Dml ? Effect.ROWS : Effect.NONE;
        }
        boolean harmless = root instanceof OptimizeTable
                || root instanceof AnalyzeTable
                || root instanceof CreateIndex
                || root instanceof ProgramDefinition
                || (root instanceof CreateTable table && !table.replaces())
                || (root instanceof CreateSequence sequence && !sequence.replaces())
                || (root instanceof OtherDdl other && !other.object().isEmpty())
                || (root instanceof Ddl.AlterTable alter && onlyRebuilds(alter))
                || (root instanceof Opaque unknown
                        && HARMLESS_VERBS.contains(unknown.near().toUpperCase(Locale.ROOT))
                        && statement.text().chars().startsWith(unknown.near()));
        return harmless ? Effect.NONE : Effect.DEFINITION;
    }

    /** Whether it only rebuilds the table or sets its next id, in place, as {@code coldgate reclaim} does. */
    private static boolean onlyRebuilds(Ddl.AlterTable alter) {
        return alter.clauses().stream()
                        .allMatch(clause ->
                                clause instanceof TableOption option && REBUILD_OPTIONS.contains(option.keyword()))
                && alter.all(TableOption.class).stream().anyMatch(option -> "INPLACE".equalsIgnoreCase(option.name()));
    }
}
