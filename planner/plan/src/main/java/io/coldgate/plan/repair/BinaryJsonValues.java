package io.coldgate.plan.repair;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.SelectItem;
import java.util.HashSet;
import java.util.Set;

/**
 * MySQL puts a binary string into a JSON document with the number of its type, as in {@code base64:type254:...}, and
 * compares it with JSON by that number too. Where the UNION changes the type, each such use gets the column's own again.
 */
final class BinaryJsonValues {
    private static final int LONGEST_KEPT_VARBINARY = 512;

    private final QueryContext context;
    private final Statement sql;
    private final Edits edits;
    private final Set<Binding> followed = new HashSet<>();

    BinaryJsonValues(QueryContext context, Edits edits) {
        this.context = context;
        this.sql = context.sql();
        this.edits = edits;
    }

    void repair() {
        boolean stagesBinary = context.archives().values().stream()
                .flatMap(archive -> archive.layout().columns().stream())
                .anyMatch(BinaryJsonValues::changesType);
        if (sql.dialect().version().mariaDb() || !stagesBinary) {
            return;
        }
        for (Expression value : sql.root().all(Expression.class)) {
            if (value.equals(value.unwrapped()) && becomesJson(value)) {
                followed.clear();
                Node user = sql.parent(sql.wrapped(value));
                // What is left is a comparison with a row or a subquery, which the server may turn into a join.
                repairSources(
                        value, !(user instanceof Call || user instanceof Cast || user instanceof Expression.Binary));
            }
        }
    }

    /** A BLOB is staged with its own type, and so is a VARBINARY that is too short for the server to make a BLOB of it. */
    private static boolean changesType(Column column) {
        ColumnType type = column.type();
        return type.declared().startsWith("binary")
                || (type.declared().startsWith("varbinary") && type.precision() > LONGEST_KEPT_VARBINARY);
    }

    private boolean becomesJson(Expression value) {
        Node user = sql.parent(sql.wrapped(value));
        if (user == null || JsonRepairs.isCastToJson(user)) {
            return user != null;
        }
        if (!(user instanceof Expression || user instanceof SelectItem)) {
            return false;
        }
        ValueUsage usage = ValueUsage.of(context.structure(), value);
        return usage.kind() == ValueUsage.Kind.JSON_VALUE
                || usage.others().stream().anyMatch(other -> context.types().of(other) == TypeFamily.JSON);
    }

    /**
     * Repairs the archived binary columns from which the node may take its type.
     *
     * @param refused whether a retyped value would lose its type again on the way, as in the temporary table of an aggregate
     */
    private void repairSources(Node node, boolean refused) {
        if (node instanceof ColumnRef name) {
            ColumnResolver.Origin origin = context.columns().resolve(name);
            Binding binding = context.names().bind(name);
            if (origin != null && binding instanceof TableColumn) {
                retype(name, origin.column(), refused);
            } else if (binding != null) {
                repairSources(binding, refused);
            }
        } else if (node instanceof Subquery subquery && !subquery.has(Query.ValuesQuery.class)) {
            repairSources(context.structure().queryOf(subquery), 0, refused);
        } else if (!(node instanceof Expression expression) || mayBeBinary(expression)) {
            boolean aggregates =
                    FunctionRegistry.callsAggregate(node) || (node instanceof Call call && call.window() != null);
            node.children().forEach(child -> repairSources(child, refused || aggregates));
        }
    }

    private void repairSources(Binding binding, boolean refused) {
        if (!followed.add(binding)) {
            return;
        } else if (binding instanceof OutputColumn output) {
            if (output.starred() != null) {
                repairSources(output.starred(), refused);
            } else {
                repairSources(output.item().expression(), refused);
            }
            return;
        }
        TableColumn column = (TableColumn) binding;
        Column archived = column.archived();
        QueryExpression query = column.table().query();
        if (query != null) {
            repairSources(query, column.position(), refused);
        } else if (archived != null && changesType(archived)) {
            // A star has led here, so there is no name to rewrite.
            throw refusal(archived);
        }
    }

    private void repairSources(QueryExpression query, int position, boolean refused) {
        query.blocks().stream()
                .flatMap(block -> context.names().tables().outputs(block).stream()
                        .skip(position)
                        .limit(1))
                .forEach(output -> repairSources(output, refused));
    }

    private void retype(ColumnRef name, Column column, boolean refused) {
        ColumnType type = column.type();
        if (!changesType(column)) {
            return;
        }
        boolean varying = type.declared().startsWith("varbinary");
        // A rollup does not set a column to NULL inside a subquery.
        if (refused
                || (!varying
                        && requireNonNull(context.structure().blockOf(name))
                                .select()
                                .rollup())) {
            throw refusal(column);
        }
        // The length that LEFT is given decides its type. No function has the type of a BINARY.
        // Without the WHERE, the optimizer overlooks the column, and may run the subquery before it has read that row.
        edits.replace(
                name,
                varying
                        ? RawSql.format("LEFT(%s, %s)", sql.text(name), type.precision())
                        : RawSql.format(
                                "(SELECT _coldgate_value FROM JSON_TABLE(JSON_ARRAY(%1$s), _ascii'$[0]' COLUMNS (_coldgate_value %2$s PATH _ascii'$' ERROR ON ERROR)) AS _coldgate_typed WHERE %1$s IS NOT NULL)",
                                sql.text(name), type.declared()));
    }

    private static SqlError refusal(Column column) {
        return Refusal.TYPE_USE.of(
                "binary", column.name(), "put TO_BASE64() or HEX() of the value into the JSON document");
    }

    /** Most functions of text, such as CONCAT, give a binary string for a binary argument. */
    private boolean mayBeBinary(Expression expression) {
        TypeFamily family = context.types().of(expression);
        if (family == TypeFamily.TEXT && expression instanceof Cast cast) {
            return "binary".equalsIgnoreCase(cast.type().charset())
                    || cast.type().attributes().contains("BYTE");
        }
        boolean encodes = expression instanceof Call call
                && call.is("HEX", "TO_BASE64", "BIN_TO_UUID", "INET6_NTOA", "MD5", "SHA", "SHA1", "SHA2");
        return !encodes && (family == null || family == TypeFamily.TEXT || family == TypeFamily.BINARY);
    }
}
