package io.coldgate.planner.function;

import static java.util.stream.Collectors.joining;

import io.coldgate.planner.plan.Constant;
import io.coldgate.planner.plan.Constants;
import io.coldgate.planner.read.Reading;
import io.coldgate.planner.route.Archive;
import io.coldgate.planner.route.KnowledgeKeeper;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.ResultSink;
import io.coldgate.planner.sql.Block;
import io.coldgate.planner.sql.Edits;
import io.coldgate.planner.sql.Keywords;
import io.coldgate.planner.sql.Span;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Structure;
import io.coldgate.planner.sql.TableRef;
import io.coldgate.storage.catalog.CatalogTables;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.table.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Replaces what only Coldgate knows in a query with SQL that MySQL can run: its functions and its status tables. */
public final class Builtins {
    private static final Set<String> SCALARS = Set.of("COLDGATE_VALIDATE", "COLDGATE_CHECKSUM");
    private static final String DIFF = "COLDGATE_DIFF";
    private static final Set<String> LISTINGS =
            Keywords.of("tables columns statistics key_column_usage table_constraints partitions");

    private final Reading reading;
    private final Execution execution;
    private final KnowledgeKeeper keeper;
    private final Map<TableName, TableSettings> configured;
    private final HashColumns hashes;

    public Builtins(
            Reading reading, Execution execution, KnowledgeKeeper keeper, Map<TableName, TableSettings> configured) {
        this.reading = reading;
        this.execution = execution;
        this.keeper = keeper;
        this.configured = configured;
        this.hashes = new HashColumns(execution);
    }

    public static boolean isFunction(String name) {
        String upper = name.toUpperCase(Locale.ROOT);
        return SCALARS.contains(upper) || HashColumns.FUNCTIONS.contains(upper) || upper.equals(DIFF);
    }

    public static boolean isStatusTable(@Nullable String schema, String name) {
        return StatusTables.exists(schema, name);
    }

    /** Whether it is a table of information_schema that would show the catalog. */
    public static boolean isListing(@Nullable TableName table) {
        return table != null
                && table.schema().equalsIgnoreCase("information_schema")
                && LISTINGS.contains(table.lowerCase().name());
    }

    /** Evaluates the statement's functions and tables, and returns what is left for MySQL. */
    public Statement evaluate(Structure structure) {
        return hashes.rewrite(replace(structure, true), structure.namesIgnoreCase());
    }

    /** A statement that MySQL can prepare, with the same parameters and columns. Evaluates nothing. */
    public Statement standIn(Structure structure) {
        return replace(structure, false);
    }

    /** Completes the result of what {@link #evaluate} returned. */
    public ResultSink into(ResultSink client) {
        return hashes.into(client);
    }

    private Statement replace(Structure structure, boolean evaluate) {
        Statement sql = structure.sql();
        Edits edits = new Edits(sql);
        for (int i = sql.all().to() - 1; i >= 0; i--) {
            if (sql.isCall(i)
                    && (sql.get(i).in(SCALARS) || (!evaluate && sql.get(i).in(HashColumns.FUNCTIONS)))) {
                boolean text = sql.is(i, "COLDGATE_CHECKSUM");
                String value = !evaluate
                        ? "CONCAT(" + edits.render(sql.inside(i + 1)) + ")"
                        : text
                                ? "'" + call(sql, i).checksum() + "'"
                                : Long.toString(call(sql, i).validate());
                edits.replace(
                        new Span(i, sql.after(i + 1)), "CAST(" + value + (text ? " AS CHAR(32))" : " AS SIGNED)"));
            }
        }
        structure.tables().forEach(table -> replaceTable(sql, table, edits, evaluate));
        for (Block block : structure.blocks()) {
            if (evaluate) {
                hideCatalog(sql, block, edits);
            }
        }
        structure.keepColumnNames(edits);
        return edits.apply();
    }

    private void replaceTable(Statement sql, TableRef table, Edits edits, boolean evaluate) {
        int start = table.nameSpan().from();
        TableName name = table.table(null);
        String rows;
        if (sql.is(start, DIFF) && sql.isCall(start)) {
            rows = evaluate
                    ? call(sql, start).diff()
                    : new Table(execution, 0, "", TableFunctions.DIFF_COLUMNS).select() + " WHERE CONCAT("
                            + sql.text(sql.inside(start + 1)) + ") IS NULL";
        } else if (name != null && isStatusTable(name.schema(), name.name())) {
            rows = StatusTables.select(
                    reading,
                    execution,
                    name.name(),
                    evaluate
                            ? keeper.refresh().catalog().stream()
                                    .filter(this::visible)
                                    .toList()
                            : List.of());
        } else {
            return;
        }
        edits.replace(
                table.span(),
                "(" + rows + ") AS " + sql.dialect().name(table.alias().isEmpty() ? DIFF + start : table.alias()));
    }

    private boolean visible(Archive archive) {
        return execution.tryDescribe(execution
                        .dialect()
                        .toRaw("SELECT * FROM " + archive.name().sql()))
                != null;
    }

    private TableFunctions call(Statement sql, int start) {
        List<Span> arguments = sql.list(sql.inside(start + 1));
        // The server evaluates an argument out of the gateway's sight, where a subquery would find hot rows alone.
        List<Constant> values = sql.has(sql.inside(start + 1), Set.of("SELECT"))
                ? List.of()
                : new Constants(execution, sql).of(arguments);
        return new TableFunctions(
                reading, execution, keeper.refresh(), configured, sql.get(start).keyword(), values);
    }

    /** A condition, not a derived table, so that the server still looks up only the schema that is asked for. */
    private void hideCatalog(Statement sql, Block block, Edits edits) {
        String hidden = block.tables().stream()
                .filter(table -> isListing(table.table(execution.state().schema())))
                .map(table -> "(LEFT(%s.TABLE_NAME, %d) <=> '%s') = 0"
                        .formatted(
                                sql.dialect().name(table.alias()), CatalogTables.PREFIX.length(), CatalogTables.PREFIX))
                .collect(joining(" AND "));
        if (!hidden.isEmpty()) {
            block.restrict(edits, hidden);
        }
    }
}
