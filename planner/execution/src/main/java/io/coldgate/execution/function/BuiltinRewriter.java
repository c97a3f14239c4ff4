package io.coldgate.execution.function;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.summary.StatementSummary;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Replaces what only Coldgate knows in a query with SQL that MySQL can run: its functions and its status tables. */
public final class BuiltinRewriter {
    private static final Set<String> SCALARS =
            Set.of("COLDGATE_VALIDATE", "COLDGATE_VALIDATE_EXPORT", "COLDGATE_CHECKSUM");
    private static final Map<String, String> TABLE_COLUMNS = Map.of(
            "COLDGATE_DIFF",
            TableFunctions.DIFF_COLUMNS,
            "COLDGATE_DIFF_EXPORT",
            TableFunctions.DIFF_COLUMNS,
            "COLDGATE_FILES",
            TableFunctions.FILES_COLUMNS);
    private static final Set<String> LISTINGS =
            Keywords.of("tables columns statistics key_column_usage table_constraints partitions");

    private final Fleet fleet;
    private final ShardServer server;
    private final StatementContext context;
    private final HashColumns hashes;

    public BuiltinRewriter(Fleet fleet, ShardServer server, StatementContext context) {
        this.fleet = fleet;
        this.server = server;
        this.context = context;
        this.hashes = new HashColumns(context);
    }

    private static boolean isFunction(String name) {
        String upper = name.toUpperCase(Locale.ROOT);
        return SCALARS.contains(upper) || HashColumns.FUNCTIONS.contains(upper) || TABLE_COLUMNS.containsKey(upper);
    }

    private static boolean isStatusTable(@Nullable String schema, String name) {
        return StatusTables.exists(schema, name);
    }

    /** Whether it is a table of information_schema that would show the catalog. */
    public static boolean isListing(@Nullable TableName table) {
        return table != null
                && table.schema().equalsIgnoreCase("information_schema")
                && LISTINGS.contains(table.lowerCase().name());
    }

    /** Evaluates the statement's functions and tables, and returns what is left for MySQL. */
    public Statement evaluate(QueryStructure structure) {
        return hashes.rewrite(replace(structure, true), structure.namesIgnoreCase());
    }

    /** A statement that MySQL can prepare, with the same parameters and columns. Evaluates nothing. */
    public Statement standIn(QueryStructure structure) {
        return replace(structure, false);
    }

    /** Completes the result of what {@link #evaluate} returned. */
    public ResultSink into(ResultSink client) {
        int warnings = context.warnings().size();
        return hashes.into(
                warnings == 0
                        ? client
                        : new ResultSink.Forwarding(client) {
                            @Override
                            public void end(Completion end) {
                                super.end(new Completion(
                                        end.affectedRows(),
                                        end.insertId(),
                                        end.status(),
                                        Math.min(0xFFFF, end.warnings() + warnings),
                                        end.info()));
                            }
                        });
    }

    private Statement replace(QueryStructure structure, boolean evaluate) {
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
        for (QueryBlock block : structure.blocks()) {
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
        String function = sql.isCall(start) ? sql.get(start).keyword() : "";
        String columns = TABLE_COLUMNS.get(function);
        if (columns != null && evaluate) {
            rows = function.startsWith("COLDGATE_DIFF")
                    ? call(sql, start).diff()
                    : call(sql, start).files();
        } else if (columns != null) {
            rows = new InlineTable(context, 0, "", columns).select() + " WHERE CONCAT("
                    + sql.text(sql.inside(start + 1)) + ") IS NULL";
        } else if (name != null && isStatusTable(name.schema(), name.name())) {
            StatusTables status = new StatusTables(fleet, server, context, name.name());
            rows = evaluate ? status.select() : status.standIn();
        } else {
            return;
        }
        edits.replace(
                table.span(),
                "(" + rows + ") AS " + sql.dialect().name(table.alias().isEmpty() ? function + start : table.alias()));
    }

    private TableFunctions call(Statement sql, int start) {
        List<Span> arguments = sql.list(sql.inside(start + 1));
        // The server evaluates an argument out of the gateway's sight, where a subquery would find hot rows alone.
        List<Constant> values = sql.has(sql.inside(start + 1), Set.of("SELECT"))
                ? List.of()
                : new ConstantEvaluator(context, sql)
                        .of(arguments.stream().map(sql::expressionAt).toList());
        return new TableFunctions(fleet, server, context, sql.get(start).keyword(), values);
    }

    /** A condition, not a derived table, so that the server still looks up only the schema that is asked for. */
    private void hideCatalog(Statement sql, QueryBlock block, Edits edits) {
        String hidden = block.tables().stream()
                .filter(table -> isListing(table.table(context.state().schema())))
                .map(table -> "(LEFT(%s.TABLE_NAME, %d) <=> '%s') = 0"
                        .formatted(
                                sql.dialect().name(table.alias()), CatalogTables.PREFIX.length(), CatalogTables.PREFIX))
                .collect(joining(" AND "));
        if (!hidden.isEmpty()) {
            block.restrict(edits, hidden);
        }
    }

    /** Whether the statement calls one of the functions, or reads a status table. */
    public static boolean isUsedBy(StatementSummary summary) {
        for (StatementSummary.Name call : summary.calls()) {
            if (call.schema() == null && isFunction(call.name())) {
                return true;
            }
        }
        for (StatementSummary.Name table : summary.tables()) {
            if (isStatusTable(table.schema(), table.name())) {
                return true;
            }
        }
        return false;
    }
}
