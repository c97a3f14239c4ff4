package io.coldgate.plan.repair;

import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Query.WithClause;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** A UNION pads BINARY columns to the widest of them. A staged column has no fixed width, so it would prevent that. */
record UnitedBinaries(QueryContext context) {
    /** Refuses a UNION, given by its first block, that would pad an archived column or one beside it. */
    void check(QueryBlock first) {
        List<QueryBlock> blocks = first.query().blocks();
        boolean possible = blocks.size() > 1
                && blocks.get(0).equals(first)
                && context.archives().values().stream()
                        .flatMap(archive -> archive.layout().columns().stream())
                        .anyMatch(UnitedBinaries::isFixed);
        if (!possible) {
            return;
        }
        List<List<OutputColumn>> outputs =
                blocks.stream().map(context.names().tables()::outputs).toList();
        int width = outputs.stream().mapToInt(List::size).min().orElse(0);
        for (int position = 0; position < width; position++) {
            int at = position;
            List<OutputColumn> united =
                    outputs.stream().map(each -> each.get(at)).toList();
            Column archived = united.stream()
                    .flatMap(output -> Stream.ofNullable(context.columns().originOf(output)))
                    .map(Origin::column)
                    .filter(UnitedBinaries::isFixed)
                    .findFirst()
                    .orElse(null);
            if (archived != null
                    && united.stream()
                            .mapToLong(this::fixedWidth)
                            .anyMatch(other ->
                                    other > 0 && other != archived.type().precision())) {
                throw Refusal.TYPE_USE.of("BINARY", archived.name(), "RPAD the UNION's columns to one width");
            }
        }
    }

    private static boolean isFixed(Column column) {
        return column.type().declared().startsWith("binary");
    }

    private long fixedWidth(QueryExpression query, int position) {
        // On MariaDB, recursive CTEs can read each other.
        boolean recursive = context.sql().root().anyMatch(node -> node instanceof WithClause with && with.recursive());
        return query.blocks().stream()
                .map(context.names().tables()::outputs)
                .filter(outputs -> !recursive && position < outputs.size())
                .mapToLong(outputs -> fixedWidth(outputs.get(position)))
                .max()
                .orElse(0);
    }

    /** 0 unless the output is known to be a BINARY column. */
    private long fixedWidth(OutputColumn output) {
        Origin origin = context.columns().originOf(output);
        if (origin != null) {
            return isFixed(origin.column()) ? origin.column().type().precision() : 0;
        }
        Binding binding = output.item().expression().unwrapped() instanceof ColumnRef name
                ? context.names().bind(name)
                : output.starred();
        if (binding instanceof TableColumn column && column.table().query() != null) {
            return fixedWidth(Objects.requireNonNull(column.table().query()), column.position());
        }
        List<ResultColumn> described = binding instanceof TableColumn column
                ? context.session()
                        .tryDescribe(RawSql.format(
                                "SELECT %s FROM %s",
                                context.sql().dialect().name(column.name()),
                                context.sql().text(column.table().node())))
                : null;
        ResultColumn column = described == null || described.isEmpty() ? null : described.get(0);
        return column != null && column.type() == FieldType.STRING && column.charset() == ResultColumn.BINARY_CHARSET
                ? column.length()
                : 0;
    }
}
