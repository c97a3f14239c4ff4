package io.coldgate.execution.function;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.TableExpression.TableFunction;
import java.util.ArrayList;
import java.util.Collections;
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
        List<Call> calls = new ArrayList<>(sql.root().all(Call.class));
        // The stand-in for a call is made of its arguments, so inner calls go first.
        Collections.reverse(calls);
        for (Call call : calls) {
            if (HashColumns.callsOneOf(call, SCALARS)
                    || (!evaluate && HashColumns.callsOneOf(call, HashColumns.FUNCTIONS))) {
                boolean text = call.is("COLDGATE_CHECKSUM");
                RawSql value = !evaluate
                        ? concatenated(call, edits)
                        : text
                                ? RawSql.format("'%s'", bind(sql, call).checksum())
                                : RawSql.of(Long.toString(bind(sql, call).validate()));
                edits.replace(call, RawSql.format("CAST(%s AS %s)", value, text ? "CHAR(32)" : "SIGNED"));
            }
        }
        List<TableRef> tables = structure.tables().toList();
        for (int i = 0; i < tables.size(); i++) {
            TableRef table = tables.get(i);
            RawSql rows = rowsOf(sql, table, evaluate);
            if (rows != null) {
                String alias = table.alias().isEmpty() ? CatalogTables.PREFIX + "rows" + i : table.alias();
                edits.replace(
                        table.node(),
                        RawSql.format("(%s) AS %s", rows, sql.dialect().name(alias)));
            }
        }
        for (QueryBlock block : structure.blocks()) {
            if (evaluate) {
                hideCatalog(sql, block, edits);
            }
        }
        structure.keepColumnNames(edits);
        return edits.apply();
    }

    /** An expression with all of the call's parameters. */
    private static RawSql concatenated(Call call, Edits edits) {
        return call.arguments().stream().map(edits::render).collect(RawSql.joining(", ", "CONCAT(", ")"));
    }

    /** A query for the rows of a table function or a status table; null for any other table. */
    private @Nullable RawSql rowsOf(Statement sql, TableRef table, boolean evaluate) {
        if (table.node() instanceof TableFunction function
                && HashColumns.callsOneOf(function.call(), TABLE_COLUMNS.keySet())) {
            Call call = function.call();
            if (evaluate) {
                return call.is("COLDGATE_FILES")
                        ? bind(sql, call).files()
                        : bind(sql, call).diff();
            }
            return RawSql.format(
                    "%s WHERE %s IS NULL",
                    new InlineTable(context, 0, "", requireNonNull(TABLE_COLUMNS.get(call.builtinName()))).select(),
                    concatenated(call, new Edits(sql)));
        }
        TableName name = table.table(null);
        if (name == null || !isStatusTable(name.schema(), name.name())) {
            return null;
        }
        StatusTables status = new StatusTables(fleet, server, context, name.name());
        return evaluate ? status.select() : status.standIn();
    }

    private TableFunctions bind(Statement sql, Call call) {
        // The server evaluates an argument out of the gateway's sight, where a subquery would find hot rows alone.
        List<Constant> values =
                call.has(Subquery.class) ? List.of() : new ConstantEvaluator(context, sql).of(call.arguments());
        return new TableFunctions(fleet, server, context, call.builtinName(), values);
    }

    /** A condition, not a derived table, so that the server still looks up only the schema that is asked for. */
    private void hideCatalog(Statement sql, QueryBlock block, Edits edits) {
        RawSql hidden = block.tables().stream()
                .filter(table -> isListing(table.table(context.state().schema())))
                .map(table -> RawSql.format(
                        "(LEFT(%s.TABLE_NAME, %s) <=> '%s') = 0",
                        sql.dialect().name(table.alias()), CatalogTables.PREFIX.length(), CatalogTables.PREFIX))
                .collect(RawSql.joining(" AND "));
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
