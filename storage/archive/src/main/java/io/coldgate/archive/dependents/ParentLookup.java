package io.coldgate.archive.dependents;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.Tuple;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Looks for the parents of archived rows by one foreign key. InnoDB cannot, so a parent that is deleted directly on the
 * server leaves its archived children as orphans.
 *
 * @param columns the child's, as its archive has them
 */
public record ParentLookup(ServerObjects.ForeignKey key, List<Column> columns) {
    private static final int VALUES_AT_ONCE = 1000;
    private static final int NO_SUCH_TABLE = 1146;

    /** A look-up for each of these foreign keys that the child table has. */
    public static List<ParentLookup> of(TableLayout child, Collection<ServerObjects.ForeignKey> keys) {
        return keys.stream()
                .filter(key -> key.child().equals(child.name()))
                .map(key -> new ParentLookup(
                        key,
                        key.childColumns().stream()
                                .<Column>map(name -> requireNonNull(child.column(name)))
                                .toList()))
                .toList();
    }

    /** A condition on the child, under its own name, that holds for a row whose parent a locking read does not find. */
    public String isOrphan() {
        String child = key.child().sql() + ".";
        return columns.stream()
                        .map(column -> child + column.sql() + " IS NOT NULL AND ")
                        .collect(joining())
                + IntStream.range(0, columns.size())
                        .mapToObj(i -> key.parent().sql() + "."
                                + Sql.name(key.parentColumns().get(i)) + " = " + child
                                + columns.get(i).sql())
                        .collect(joining(
                                " AND ",
                                "NOT EXISTS (SELECT 1 FROM " + key.parent().sql() + " WHERE ",
                                " LOCK IN SHARE MODE)"));
    }

    /** What a whole row of the child refers to. Null if a part is NULL, since such a row needs no parent. */
    public @Nullable Tuple referenceIn(@Nullable Object[] row) {
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = row[columns.get(i).position()];
            if (values[i] == null) {
                return null;
            }
        }
        return new Tuple(values);
    }

    /** Those of these whole rows of the child that have no parent. */
    public List<@Nullable Object[]> orphans(DbConnection db, List<@Nullable Object[]> rows) {
        Set<Tuple> references = new HashSet<>();
        rows.stream().map(this::referenceIn).filter(Objects::nonNull).forEach(references::add);
        Set<Tuple> missing = missing(db, references);
        return rows.stream().filter(row -> missing.contains(referenceIn(row))).toList();
    }

    /** Those of these references that no parent has. The server compares them, and takes no lock. */
    public Set<Tuple> missing(DbConnection db, Set<Tuple> references) {
        List<Tuple> all = List.copyOf(references);
        Set<Tuple> missing = new HashSet<>();
        try {
            for (int from = 0; from < all.size(); from += VALUES_AT_ONCE) {
                addMissing(db, all.subList(from, Math.min(all.size(), from + VALUES_AT_ONCE)), missing);
            }
        } catch (DatabaseException e) {
            // Under foreign_key_checks = 0 a parent table can be dropped.
            if (e.code() != NO_SUCH_TABLE) {
                throw e;
            }
            missing.addAll(all);
        }
        return missing;
    }

    private void addMissing(DbConnection db, List<Tuple> references, Set<Tuple> missing) {
        String from = " FROM " + key.parent().sql() + " WHERE ";
        String names = key.parentColumns().stream().map(Sql::name).collect(joining(", "));
        String any = columns.size() == 1
                ? references.stream().map(each -> literal(each, 0)).collect(joining(",", names + " IN (", ")"))
                : references.stream().map(this::matching).collect(joining(" OR "));
        if (db.number("SELECT COUNT(DISTINCT " + names + ")" + from + any) == references.size()) {
            return;
        }
        db.stream(
                references.stream()
                        .map(each -> "EXISTS (SELECT 1" + from + matching(each) + ") AS found")
                        .collect(joining(", ", "SELECT ", "")),
                row -> {
                    for (int i = 0; i < references.size(); i++) {
                        if (!row.getBoolean(i + 1)) {
                            missing.add(references.get(i));
                        }
                    }
                });
    }

    private String matching(Tuple reference) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> Sql.name(key.parentColumns().get(i)) + " = " + literal(reference, i))
                .collect(joining(" AND "));
    }

    private String literal(Tuple reference, int part) {
        return RowInserts.literalInAnyZone(
                columns.get(part).type(), requireNonNull(reference.values()[part]));
    }
}
