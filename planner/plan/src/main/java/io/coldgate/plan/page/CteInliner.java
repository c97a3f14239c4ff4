package io.coldgate.plan.page;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Cte;
import io.coldgate.sql.tree.Query.WithQuery;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import java.util.List;
import java.util.Objects;

/**
 * Makes a derived table of a CTE whose one use is in a block with a LIMIT, as the server's optimizer does. The check of
 * a {@linkplain FirstRows page} copies its block, which a table inside a CTE could not do without naming that CTE.
 */
public final class CteInliner {
    private CteInliner() {}

    /** Inlines at most one, since it may use another. */
    public static Statement apply(QueryStructure structure) {
        Statement sql = structure.sql();
        Edits edits = new Edits(sql);
        TableRef use = hasPlainCtes(structure)
                ? structure.tables().filter(CteInliner::isWorthIt).findFirst().orElse(null)
                : null;
        if (use != null) {
            Node body = Objects.requireNonNull(use.query()).node();
            edits.replace(
                    use.node(),
                    RawSql.format("(%s) AS %s", sql.text(body), sql.dialect().name(use.alias())));
            edits.replace(body, RawSql.of("SELECT 1"));
            structure.keepColumnNames(edits);
        }
        return edits.apply();
    }

    private static boolean isWorthIt(TableRef use) {
        QueryExpression cte = use.query();
        QueryBlock body = cte == null ? null : cte.only();
        return cte != null
                && body != null
                && use.node() instanceof NamedTable
                && cte.users().size() == 1
                && cte.columnNames().isEmpty()
                && !body.aggregates()
                && body.select().limit() == null
                && isUnderLimit(use.block());
    }

    private static boolean isUnderLimit(QueryBlock block) {
        List<TableRef> users = block.query().users();
        return block.select().limit() != null
                || (users.size() == 1
                        && users.get(0).node() instanceof DerivedTable
                        && isUnderLimit(users.get(0).block()));
    }

    /** Whether each table's name means the same anywhere in the statement. */
    static boolean hasPlainCtes(QueryStructure structure) {
        Node root = structure.sql().root();
        return root.all(WithQuery.class).stream()
                .allMatch(with -> with.span().equals(root.span())
                        && !with.with().recursive()
                        && with.with().tables().stream().noneMatch(cte -> hidesTable(structure, cte)));
    }

    private static boolean hidesTable(QueryStructure structure, Cte cte) {
        return structure
                .tables()
                .anyMatch(table -> table.query() == null
                        && table.node() instanceof NamedTable named
                        && named.name().schema() == null
                        && named.name().name().equalsIgnoreCase(cte.name()));
    }
}
