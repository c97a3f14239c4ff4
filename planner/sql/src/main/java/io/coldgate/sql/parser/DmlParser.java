package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Dml.Delete;
import io.coldgate.sql.tree.Dml.Insert;
import io.coldgate.sql.tree.Dml.Update;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.InsertTarget.InsertHead;
import io.coldgate.sql.tree.InsertTarget.LoadData;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.WithClause;
import io.coldgate.sql.tree.TableExpression;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses INSERT, REPLACE, LOAD DATA, UPDATE and DELETE. */
final class DmlParser {
    private static final Set<String> MODIFIERS = Keywords.of("LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE");

    private DmlParser() {}

    /** Moves past the verb and its modifiers, and returns whether IGNORE is one of them. */
    private static boolean verb(TokenCursor in) {
        boolean ignore = false;
        in.next();
        while (in.peek().in(MODIFIERS)) {
            ignore |= in.next().is("IGNORE");
        }
        return ignore;
    }

    static Insert insert(TokenCursor in) {
        int start = in.position();
        boolean replace = in.sees("REPLACE");
        boolean ignore = verb(in);
        in.take("INTO");
        NamedTable table = insertedTable(in);
        List<ColumnRef> columns = insertedColumns(in);
        List<Row> values = in.take("VALUES") || in.take("VALUE") ? in.list(OperandParser::row) : List.of();
        List<Assignment> set = values.isEmpty() && in.take("SET") ? in.list(DmlParser::assignment) : List.of();
        Query query = values.isEmpty() && set.isEmpty() ? QueryParser.query(in) : null;
        String rowAlias = query == null && in.take("AS") ? in.name() : null;
        List<String> aliasColumns = rowAlias != null && in.sees("(") ? in.enclosedList(TokenCursor::name) : List.of();
        List<Assignment> onDuplicate = List.of();
        if (in.take("ON", "DUPLICATE", "KEY", "UPDATE")) {
            in.enterUpsert();
            onDuplicate = in.list(DmlParser::assignment);
        }
        List<SelectItem> returning = returning(in);
        return new Insert(
                in.since(start),
                replace,
                ignore,
                table,
                columns,
                values,
                set,
                query,
                rowAlias,
                aliasColumns,
                onDuplicate,
                returning);
    }

    static InsertHead insertHead(TokenCursor in) {
        int start = in.position();
        verb(in);
        in.take("INTO");
        NamedTable table = insertedTable(in);
        List<Expression> columns = List.copyOf(insertedColumns(in));
        boolean assigns = in.sees("SET");
        Parser.skipToEnd(in);
        return new InsertHead(in.since(start), table, columns, assigns);
    }

    /** The clauses that describe the file hold only literals, so they are passed over. */
    static LoadData load(TokenCursor in) {
        int start = in.position();
        if (!in.take("LOAD", "DATA")) {
            in.expect("LOAD", "XML");
        }
        in.skipTo(Set.of("INTO"));
        in.expect("INTO", "TABLE");
        NamedTable table = insertedTable(in);
        do {
            in.skipTo(Set.of("CHARACTER", "(", "SET"));
        } while (in.take("CHARACTER", "SET"));
        List<Expression> columns = in.sees("(") ? in.enclosedList(OperandParser::operand) : List.of();
        List<Assignment> assignments = in.take("SET") ? in.list(DmlParser::assignment) : List.of();
        // MySQL's options for bulk loading may follow.
        Parser.skipToEnd(in);
        return new LoadData(in.since(start), table, columns, assignments);
    }

    private static NamedTable insertedTable(TokenCursor in) {
        Identifier name = in.identifier();
        List<String> partitions = TableParser.partitions(in);
        return new NamedTable(in.since(name), name, partitions, null, false);
    }

    private static List<ColumnRef> insertedColumns(TokenCursor in) {
        return in.sees("(") && !QueryParser.startsSubquery(in) ? in.enclosedList(OperandParser::column) : List.of();
    }

    static Update update(TokenCursor in, @Nullable WithClause with) {
        int start = with == null ? in.position() : with.span().from();
        boolean ignore = verb(in);
        TableExpression tables = TableParser.tables(in);
        in.expect("SET");
        List<Assignment> assignments = in.list(DmlParser::assignment);
        Expression where = in.take("WHERE") ? ExpressionParser.whole(in) : null;
        List<OrderKey> orderBy = QueryParser.orderBy(in);
        LimitClause limit = QueryParser.limit(in);
        List<SelectItem> returning = returning(in);
        return new Update(in.since(start), with, ignore, tables, assignments, where, orderBy, limit, returning);
    }

    static Delete delete(TokenCursor in, @Nullable WithClause with) {
        int start = with == null ? in.position() : with.span().from();
        boolean ignore = verb(in);
        List<Identifier> targets = List.of();
        if (!in.take("FROM")) {
            targets = in.list(TableParser::target);
            in.expect("FROM");
        } else if (hasUsing(in)) {
            targets = in.list(TableParser::target);
            in.expect("USING");
        }
        TableExpression tables = targets.isEmpty() ? loneTable(in) : TableParser.tables(in);
        Expression where = in.take("WHERE") ? ExpressionParser.whole(in) : null;
        List<OrderKey> orderBy = QueryParser.orderBy(in);
        LimitClause limit = QueryParser.limit(in);
        List<SelectItem> returning = returning(in);
        return new Delete(in.since(start), with, ignore, targets, tables, where, orderBy, limit, returning);
    }

    private static boolean hasUsing(TokenCursor in) {
        int start = in.position();
        in.skipTo(Set.of("USING", "WHERE"));
        boolean using = in.sees("USING");
        in.moveTo(start);
        return using;
    }

    /** In a DELETE, MySQL wants the partitions after the alias. */
    private static NamedTable loneTable(TokenCursor in) {
        NamedTable table = TableParser.namedTable(in);
        List<String> partitions = TableParser.partitions(in);
        return partitions.isEmpty()
                ? table
                : new NamedTable(in.since(table), table.name(), partitions, table.alias(), table.hinted());
    }

    private static Assignment assignment(TokenCursor in) {
        ColumnRef target = OperandParser.column(in);
        if (!in.take("=")) {
            in.expect(":=");
        }
        Expression value = ExpressionParser.whole(in);
        return new Assignment(in.since(target), target, value);
    }

    private static List<SelectItem> returning(TokenCursor in) {
        return in.mariaDb() && in.take("RETURNING") ? in.list(QueryParser::item) : List.of();
    }
}
