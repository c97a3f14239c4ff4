package io.coldgate.plan.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Dml;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Dml.Delete;
import io.coldgate.sql.tree.Dml.Insert;
import io.coldgate.sql.tree.Dml.Searched;
import io.coldgate.sql.tree.Dml.Update;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.LockClause;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.SessionCommand.SetStatement;
import io.coldgate.sql.tree.SessionCommand.VariableSetting;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A statement that writes or locks rows. It gives the parts that its kinds share, and the queries that it implies. */
public final class WriteStatement {
    /** What the statement does. */
    public enum Kind {
        INSERT,
        REPLACE,
        UPDATE,
        DELETE,
        CREATE,
        LOCKING_READ
    }

    /** Coldgate's own queries run outside MariaDB's SET STATEMENT, so it may set only what cannot affect a row. */
    private static final Set<String> HARMLESS_SETTINGS =
            Set.of("max_statement_time", "lock_wait_timeout", "innodb_lock_wait_timeout", "sql_select_limit");

    private final Statement sql;
    private final Node node;
    private final Kind kind;

    private WriteStatement(Statement sql, Node node) {
        this.sql = sql;
        this.node = node;
        this.kind = kindOf(node);
    }

    /** Refuses a form that the parser does not know. */
    public static WriteStatement of(Statement sql) {
        Node node = sql.root();
        if (node instanceof SetStatement scoped) {
            for (VariableSetting setting : scoped.settings()) {
                if (!HARMLESS_SETTINGS.contains(setting.variable().name())) {
                    throw Refusal.SYNTAX.of(sql.dialect().decode(sql.text(setting.variable())));
                }
            }
            node = scoped.statement();
        }
        if (node instanceof Opaque opaque) {
            throw Refusal.SYNTAX.of(opaque.near());
        }
        if (node instanceof CreateTable create && create.query() == null) {
            throw Refusal.SYNTAX.of("CREATE");
        }
        return new WriteStatement(sql, node);
    }

    private static Kind kindOf(Node node) {
        if (node instanceof Insert insert) {
            return insert.replace() ? Kind.REPLACE : Kind.INSERT;
        }
        if (node instanceof Searched) {
            return node instanceof Update ? Kind.UPDATE : Kind.DELETE;
        }
        return node instanceof CreateTable ? Kind.CREATE : Kind.LOCKING_READ;
    }

    public Statement sql() {
        return sql;
    }

    /** The statement without a SET STATEMENT around it. */
    public Node node() {
        return node;
    }

    public Kind kind() {
        return kind;
    }

    /** Null unless it is an INSERT or REPLACE. */
    public @Nullable Insert insert() {
        return node instanceof Insert insert ? insert : null;
    }

    /** Null unless it is an UPDATE or DELETE. */
    public @Nullable Searched searched() {
        return node instanceof Searched searched ? searched : null;
    }

    /** The query of an INSERT or CREATE TABLE, or all of a locking read. */
    public @Nullable Node query() {
        if (node instanceof Insert insert) {
            return insert.query();
        }
        return node instanceof CreateTable create ? create.query() : kind == Kind.LOCKING_READ ? node : null;
    }

    public boolean ignore() {
        return node instanceof Dml dml && dml.ignore();
    }

    public List<SelectItem> returning() {
        return node instanceof Dml dml ? dml.returning() : List.of();
    }

    /** The SET list of an UPDATE, or of ON DUPLICATE KEY UPDATE. */
    public List<Assignment> assignments() {
        if (node instanceof Update update) {
            return update.assignments();
        }
        return node instanceof Insert insert ? insert.onDuplicate() : List.of();
    }

    /** The table that an INSERT or REPLACE names. */
    public @Nullable TableName target(@Nullable String schema) {
        return node instanceof Insert insert ? insert.table().name().in(schema) : null;
    }

    /** The names of the columns that an INSERT or REPLACE gives values for, in the order of those values. */
    public List<String> insertedColumns(LiveTable table) {
        Insert insert = requireNonNull(insert());
        if (!insert.set().isEmpty()) {
            return insert.set().stream().map(each -> each.target().name()).toList();
        }
        return insert.columns().isEmpty()
                ? table.columns().stream()
                        .filter(column -> !column.invisible())
                        .map(Column::name)
                        .toList()
                : insert.columns().stream().map(ColumnRef::name).toList();
    }

    /** The rows that an INSERT or REPLACE writes out, with VALUES or SET. */
    public List<List<Expression>> rows() {
        if (!(node instanceof Insert insert)) {
            return List.of();
        }
        return insert.set().isEmpty()
                ? insert.values().stream().map(Row::items).toList()
                : List.of(insert.set().stream().map(Assignment::value).toList());
    }

    /** Whether it is a DELETE that deletes from the table of this alias. */
    public boolean deletesFrom(String alias) {
        return node instanceof Delete delete
                && (delete.targets().isEmpty()
                        || delete.targets().stream()
                                .anyMatch(target -> target.name().equalsIgnoreCase(alias)));
    }

    /** Whether it is a locking read with a locking clause that ends in these words, such as NOWAIT. */
    public boolean locksWith(String waiting) {
        return kind == Kind.LOCKING_READ
                && node.anyMatch(each ->
                        each instanceof LockClause lock && lock.waiting().equals(waiting));
    }

    /**
     * Queries that between them read every row that the statement reads. An UPDATE or DELETE has just one, whose
     * select list starts with the columns that are set.
     */
    public List<RawSql> impliedQueries() {
        List<RawSql> subqueries = Stream.of(
                        assignments().stream().map(Assignment::value),
                        rows().stream().flatMap(List::stream),
                        returning().stream().map(SelectItem::expression))
                .flatMap(Function.identity())
                .filter(WriteStatement::hasQuery)
                .map(sql::text)
                .toList();
        if (node instanceof Searched searched) {
            List<RawSql> items = new ArrayList<>();
            assignments().forEach(each -> items.add(sql.text(each.target())));
            items.addAll(subqueries);
            items.add(RawSql.of("1"));
            return List.of(select(items, clause("WHERE ", searched.where()).concat(orderAndLimit())));
        }
        List<RawSql> queries = new ArrayList<>();
        Node query = query();
        if (query != null) {
            queries.add(sql.text(query));
        }
        if (!subqueries.isEmpty()) {
            queries.add(RawSql.format("DO %s", RawSql.join(", ", subqueries)));
        }
        return queries;
    }

    /** Whether the node has a subquery, or may hide one. */
    public static boolean hasQuery(Node node) {
        return node.anyMatch(
                each -> each instanceof Subquery || (each instanceof Opaque opaque && opaque.hidesQuery()));
    }

    /** A query over the tables of an UPDATE or DELETE. */
    public RawSql select(List<RawSql> items, RawSql rest) {
        Searched searched = requireNonNull(searched());
        return RawSql.format(
                "%sSELECT %s FROM %s %s",
                clause("", searched.with()), RawSql.join(", ", items), sql.text(searched.tables()), rest);
    }

    /** The ORDER BY and LIMIT of an UPDATE or DELETE. */
    RawSql orderAndLimit() {
        Searched searched = requireNonNull(searched());
        RawSql order = searched.orderBy().isEmpty()
                ? RawSql.EMPTY
                : searched.orderBy().stream().map(sql::text).collect(RawSql.joining(", ", "ORDER BY ", " "));
        return order.concat(clause("", searched.limit()));
    }

    private RawSql clause(String keyword, @Nullable Node part) {
        return part == null ? RawSql.EMPTY : RawSql.format("%s%s ", keyword, sql.text(part));
    }
}
