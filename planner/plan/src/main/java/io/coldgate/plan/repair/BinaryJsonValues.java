package io.coldgate.plan.repair;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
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
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * MySQL puts a binary string into a JSON document with the number of its type, as in {@code base64:type254:...}, and the
 * UNION changes that type. A VARBINARY can be given its own again. No expression has the type of a BINARY or a BLOB.
 */
final class BinaryJsonValues {
    private final QueryContext context;
    private final Statement sql;
    private final Edits edits;

    BinaryJsonValues(QueryContext context, Edits edits) {
        this.context = context;
        this.sql = context.sql();
        this.edits = edits;
    }

    void repair(Predicate<Node> removed) {
        if (sql.dialect().version().mariaDb() || !JsonRepairs.buildsJson(sql)) {
            return;
        }
        for (Expression value : sql.root().all(Expression.class)) {
            if (value.equals(value.unwrapped()) && entersDocument(value) && !removed.test(value)) {
                sources(value, new HashSet<>()).findFirst().ifPresent(column -> repair(value, column));
            }
        }
    }

    private void repair(Expression value, Column column) {
        if (context.columns().resolve(value) == null
                || !column.type().declared().startsWith("varbinary")) {
            throw Refusal.TYPE_USE.of(
                    "binary", column.name(), "put TO_BASE64() or HEX() of the value into the JSON document");
        }
        // The length that LEFT is given decides its type.
        edits.replace(
                value,
                RawSql.format("LEFT(%s, %s)", sql.text(value), column.type().precision()));
    }

    private boolean entersDocument(Expression value) {
        Node user = sql.parent(sql.wrapped(value));
        return user != null
                && (JsonRepairs.isCastToJson(user)
                        || ((user instanceof Call || user instanceof Expression.Binary)
                                && ValueUsage.of(context.structure(), value).kind() == ValueUsage.Kind.JSON_VALUE));
    }

    /** The archived binary columns from which the node may take its type. */
    private Stream<Column> sources(Node node, Set<Binding> seen) {
        if (node instanceof ColumnRef name) {
            Binding binding = context.names().bind(name);
            return binding == null ? Stream.empty() : sources(binding, seen);
        } else if (node instanceof Subquery subquery && !subquery.has(Query.ValuesQuery.class)) {
            return sources(context.structure().queryOf(subquery), 0, seen);
        } else if (node instanceof Expression expression && !mayBeBinary(expression)) {
            return Stream.empty();
        }
        return node.children().stream().flatMap(child -> sources(child, seen));
    }

    private Stream<Column> sources(Binding binding, Set<Binding> seen) {
        if (!seen.add(binding)) {
            return Stream.empty();
        } else if (binding instanceof OutputColumn output) {
            return output.starred() != null
                    ? sources(output.starred(), seen)
                    : sources(output.item().expression(), seen);
        }
        TableColumn column = (TableColumn) binding;
        QueryExpression query = column.table().query();
        return column.archived() == null && query != null
                ? sources(query, column.position(), seen)
                : Stream.ofNullable(column.archived())
                        .filter(archived -> archived.type().family() == TypeFamily.BINARY);
    }

    private Stream<Column> sources(QueryExpression query, int position, Set<Binding> seen) {
        return query.blocks().stream()
                .flatMap(block -> context.names().tables().outputs(block).stream()
                        .skip(position)
                        .limit(1))
                .flatMap(output -> sources(output, seen));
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
