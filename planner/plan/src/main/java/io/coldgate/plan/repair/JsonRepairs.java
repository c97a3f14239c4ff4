package io.coldgate.plan.repair;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.repair.ValueUsage.Kind;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.function.SqlFunction.ArgumentUse;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.SelectItem;
import java.util.ArrayList;
import java.util.List;

/** Restores MariaDB's mark on a JSON column, without which a document is put into another as a quoted string. */
public final class JsonRepairs {
    private final QueryContext context;
    private final Statement sql;
    private final Edits edits;

    JsonRepairs(QueryContext context, Edits edits) {
        this.context = context;
        this.sql = context.sql();
        this.edits = edits;
    }

    /** MariaDB's JSON is this type with a check. */
    public static boolean mayBeJson(ColumnType type, Dialect dialect) {
        return dialect.version().mariaDb()
                && type.declared().equals("longtext")
                && "utf8mb4_bin".equals(type.collation());
    }

    /** Whether the statement puts a value into a JSON document. */
    public static boolean buildsJson(Statement sql) {
        return sql.root().anyMatch(node -> {
            SqlFunction function = node instanceof Call call ? FunctionRegistry.find(call) : null;
            return isCastToJson(node)
                    || (function != null && function.arguments().contains(ArgumentUse.JSON_VALUE))
                    || (node instanceof Binary binary && binary.operator() == Operator.MEMBER_OF);
        });
    }

    static boolean isCastToJson(Node node) {
        return node instanceof Cast cast && cast.type().keyword().equals("JSON");
    }

    void repair(ColumnRef name, Origin origin) {
        if (!mayReachDocument(name)
                || !context.planning()
                        .dictionary()
                        .hasJsonCheck(context.archive(origin.table()).name(), origin.column())) {
            return;
        }
        mark(name, origin.column());
    }

    /** For a column of a UNION, one of whose branches selects the archived column. */
    void repairUnited(ColumnRef name, TableColumn united, Column archived) {
        if (mayReachDocument(name) && isMarked(united, archived)) {
            mark(name, archived);
        }
    }

    /** COALESCE keeps the mark only if all its arguments have it, and the inner array is otherwise quoted. */
    private boolean isMarked(TableColumn united, Column archived) {
        RawSql probe = ProbeQueries.withCtes(
                sql,
                RawSql.format(
                        "SELECT 1 FROM DUAL WHERE JSON_DEPTH(JSON_ARRAY(COALESCE((%s WHERE FALSE), JSON_ARRAY(1)))) = 3 LIMIT 1",
                        ProbeQueries.selecting(sql, united)));
        if (context.session().tryDescribe(probe) == null) {
            throw Refusal.TYPE_USE.of("JSON", archived.name(), "build the document inside the UNION's branches");
        }
        List<byte[][]> rows = new ArrayList<>();
        context.session().evaluate(probe, (columns, row) -> rows.add(row));
        return !rows.isEmpty();
    }

    private void mark(ColumnRef name, Column column) {
        if (sql.callAround(name, "MIN", "MAX") != null) {
            throw Refusal.TYPE_USE.of("JSON", column.name(), "take MIN or MAX in a statement that builds no JSON");
        }
        // JSON_QUERY keeps a document's text, but drops a scalar.
        edits.replace(name, RawSql.format("COALESCE(JSON_QUERY(%1$s, '$'), JSON_EXTRACT(%1$s, '$'))", sql.text(name)));
    }

    /** A column that the statement returns needs no mark, and one that a derived table selects gets it where it is used. */
    private boolean mayReachDocument(ColumnRef name) {
        QueryBlock block = requireNonNull(context.structure().blockOf(name));
        Kind kind = ValueUsage.of(context.structure(), name).kind();
        boolean selected = sql.parent(sql.wrapped(name)) instanceof SelectItem
                && (block.outer() == null || !block.query().users().isEmpty());
        return (kind == Kind.JSON_VALUE || kind == Kind.KEPT) && !selected && buildsJson(sql);
    }
}
