package io.coldgate.plan.view;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.plan.view.ViewQuery.TableColumn;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.TableFactor;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The equalities by which a view's tables lead to its key. */
final class JoinEqualities {
    /** A row of one table matters to the result only beside a row of the other that has the same value. */
    private record Link(TableColumn from, TableColumn to) {}

    private static final ColumnType TEXT =
            ColumnType.parse("varchar(32)", "utf8mb4_bin").orElseThrow();

    private final ViewQuery query;
    private final List<ViewKeyPart> key;
    private final List<KeyPeriod> periods;
    private final Set<Link> links = new LinkedHashSet<>();

    JoinEqualities(ViewQuery query, List<ViewKeyPart> key) {
        this.query = query;
        this.key = key;
        this.periods = KeyPeriod.of(query, key);
        for (QueryBlock block : query.structure().blocks()) {
            addAll(block.select().conjuncts(), block.tables());
            for (Join join : block.joins()) {
                if (join.right() instanceof TableFactor) {
                    addAll(join, block);
                }
            }
        }
    }

    /** For a join whose right side is one table. */
    private void addAll(Join join, QueryBlock block) {
        TableRef table = block.tablesIn(join.right()).get(0);
        // The rows to the left of a LEFT JOIN matter whatever its condition gives.
        List<TableRef> bound = table.leftJoined() ? List.of(table) : block.tables();
        addAll(table.onConjuncts(), bound);
        for (String shared : join.using()) {
            // Where several tables on the left have the column, an earlier USING has made it the first one's.
            block.tablesIn(join.left()).stream()
                    .filter(other -> query.source(other).position(shared) >= 0)
                    .findFirst()
                    .ifPresent(other -> add(query.place(table, shared), query.place(other, shared), bound));
        }
    }

    private void addAll(List<Expression> conjuncts, List<TableRef> bound) {
        for (Expression conjunct : conjuncts) {
            if (conjunct instanceof Binary equality && equality.operator() == Operator.EQUAL) {
                add(query.place(equality.left()), query.place(equality.right()), bound);
            }
        }
    }

    /** @param bound the tables whose rows do not matter unless the equality holds */
    private void add(@Nullable TableColumn left, @Nullable TableColumn right, List<TableRef> bound) {
        if (left != null
                && right != null
                && !left.table().equals(right.table())
                && compareAlike(left.column().type(), right.column().type())) {
            Stream.of(new Link(left, right), new Link(right, left))
                    .filter(link -> bound.contains(link.from().table()))
                    .forEach(links::add);
        }
    }

    /** Whether one column's value, as a literal, equals the same rows of the other as the column does. */
    private static boolean compareAlike(ColumnType left, ColumnType right) {
        return ViewKeyPart.isComparable(left)
                && left.collationName().equals(right.collationName())
                && (left.family() == right.family() || (left.isExactNumber() && right.isExactNumber()));
    }

    /** The table's column that equals this part of the key in every row that matters, if one does. */
    @Nullable
    TableColumn equalTo(ViewKeyPart part, TableRef table) {
        List<TableColumn> equal =
                new ArrayList<>(Stream.ofNullable(part.plain()).toList());
        for (int i = 0; i < equal.size(); i++) {
            for (Link link : links) {
                if (link.to().equals(equal.get(i)) && !equal.contains(link.from())) {
                    equal.add(link.from());
                }
            }
        }
        return equal.stream()
                .filter(place -> place.table().equals(table))
                .findFirst()
                .orElse(null);
    }

    private List<ViewKeyPart> partsOf(TableRef table) {
        return key.stream()
                .filter(part -> part.isOf(table) || equalTo(part, table) != null)
                .toList();
    }

    private List<Link> between(TableRef from, TableRef to) {
        return links.stream()
                .filter(link ->
                        link.from().table().equals(from) && link.to().table().equals(to))
                .toList();
    }

    /** The shortest way to a table that holds some of the key. */
    KeyLookupPath route(TableRef start) {
        List<List<TableRef>> paths = new ArrayList<>(List.of(List.of(start)));
        Set<TableRef> seen = new HashSet<>(Set.of(start));
        for (int i = 0; i < paths.size(); i++) {
            List<TableRef> path = paths.get(i);
            TableRef last = path.get(path.size() - 1);
            if (!partsOf(last).isEmpty()) {
                return route(path);
            }
            for (Link link : links) {
                if (link.from().table().equals(last) && seen.add(link.to().table())) {
                    paths.add(Stream.concat(path.stream(), Stream.of(link.to().table()))
                            .toList());
                }
            }
        }
        throw query.settings()
                .refusal(
                        "a changed row of " + query.source(start).live().name()
                                + " cannot be mapped to keys. A key column must be computed from the stored columns of one table that is not LEFT JOINed,"
                                + " and every other table must lead to such a table by = between columns of like type and collation");
    }

    private KeyLookupPath route(List<TableRef> path) {
        TableRef last = path.get(path.size() - 1);
        List<ViewKeyPart> parts = partsOf(last);
        List<KeyPeriod> confined = periods.stream()
                .filter(period -> period.place().table().equals(last))
                .toList();
        List<KeyLookupPath.Step> steps = new ArrayList<>();
        for (int i = 0; i < path.size(); i++) {
            List<KeyLookupPath.Output> outputs = new ArrayList<>();
            Set<Column> read = new LinkedHashSet<>();
            if (i + 1 < path.size()) {
                for (Link link : between(path.get(i), path.get(i + 1))) {
                    outputs.add(new KeyLookupPath.Output(
                            link.from().column().sql(), link.from().column().type()));
                    read.add(link.from().column());
                }
            } else {
                for (ViewKeyPart part : parts) {
                    TableColumn equal = equalTo(part, last);
                    outputs.add(new KeyLookupPath.Output(
                            equal != null ? equal.column().sql() : part.unqualified(query),
                            part.column().type()));
                    (equal != null ? List.of(equal) : part.inputs()).forEach(input -> read.add(input.column()));
                }
                confined.forEach(period -> outputs.add(new KeyLookupPath.Output(period.start(), TEXT)));
            }
            List<Column> matched = i == 0
                    ? List.copyOf(read)
                    : between(path.get(i - 1), path.get(i)).stream()
                            .map(link -> link.to().column())
                            .toList();
            steps.add(new KeyLookupPath.Step(query.source(path.get(i)).live().name(), matched, outputs));
        }
        ViewSourceTable first = query.source(path.get(0));
        return new KeyLookupPath(
                steps,
                steps.get(0).matched().stream()
                        .map(column -> first.position(column.name()))
                        .toList(),
                parts,
                confined);
    }

    /**
     * Whether the child's rows matter only beside their parent, whose own images then lead to their keys.
     *
     * @param changed the tables that the parent's cascades reach, where a look-up no longer finds the rows
     */
    boolean follow(ServerObjects.ForeignKey foreign, TableRef child, Set<TableName> changed) {
        return query.sources().entrySet().stream()
                .filter(parent -> parent.getValue().live().name().equals(foreign.parent()))
                .filter(parent -> route(parent.getKey()).steps().stream()
                        .skip(1)
                        .map(KeyLookupPath.Step::table)
                        .noneMatch(changed::contains))
                .anyMatch(parent -> IntStream.range(0, foreign.childColumns().size())
                        .allMatch(i -> {
                            TableColumn from =
                                    query.place(child, foreign.childColumns().get(i));
                            TableColumn to = query.place(
                                    parent.getKey(), foreign.parentColumns().get(i));
                            return from != null && to != null && links.contains(new Link(from, to));
                        }));
    }
}
