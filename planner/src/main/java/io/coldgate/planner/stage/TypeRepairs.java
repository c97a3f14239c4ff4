package io.coldgate.planner.stage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.planner.session.FieldType;
import io.coldgate.planner.session.Parameter;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.ResultColumn;
import io.coldgate.planner.session.SqlError;
import io.coldgate.planner.sql.Block;
import io.coldgate.planner.sql.Block.Clause;
import io.coldgate.planner.sql.ColumnName;
import io.coldgate.planner.sql.Edits;
import io.coldgate.planner.sql.Span;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Token;
import io.coldgate.planner.stage.Usage.Kind;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.Family;
import io.coldgate.storage.value.Values;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes up for what {@code UNION} does to types. It turns ENUM and SET into plain strings, which sort and count
 * differently, and drops ZEROFILL, NOT NULL and MariaDB's mark on JSON. Each use of such a column is left alone if it
 * cannot tell, rewritten if it can, and refused if that is not known.
 */
final class TypeRepairs {
    private final Staging staging;
    private final Statement sql;
    private final Edits edits;
    private final Set<Column> instants = new HashSet<>();

    TypeRepairs(Staging staging, Edits edits) {
        this.staging = staging;
        this.sql = staging.sql();
        this.edits = edits;
    }

    /** @param gone tokens that another rewrite removes */
    void apply(IntPredicate gone) {
        staging.columns().uses(sql.all()).forEach((name, origin) -> {
            if (!gone.test(name.span().from())) {
                repair(name.span(), origin.column());
            }
        });
        for (Block block : staging.structure().blocks()) {
            if (block.query().blocks().size() == 1 || sql.is(block.span().to(), ")")) {
                sql.list(block.clause(Clause.ORDER)).forEach(key -> repairPosition(block, sql.withoutDirection(key)));
            }
        }
        sortGroups();
    }

    /** The TIMESTAMP columns whose place in time matters, and not just how they print. */
    Set<Column> instants() {
        return instants;
    }

    private void repair(Span span, Column column) {
        ColumnType type = column.type();
        boolean maybeJson = sql.dialect().version().mariaDb()
                && type.declared().equals("longtext")
                && "utf8mb4_bin".equals(type.collation());
        if (type.members().isEmpty()
                && !type.zerofill()
                && !maybeJson
                && !type.family().hasDate()) {
            return;
        }
        Usage usage = Usage.of(staging.structure(), span);
        Kind kind = usage.kind();
        if (!type.members().isEmpty()) {
            if (kind == Kind.SORTED
                    || kind == Kind.NUMBER
                    || (kind == Kind.COMPARED && comparesAsNumber(column, span, usage.other()))) {
                edits.replace(span, number(column, kind == Kind.SORTED ? sorted(span) : sql.text(span)));
            } else if (kind == Kind.UNKNOWN) {
                throw refusal(column);
            }
        } else if (type.zerofill()
                && kind == Kind.STRING
                && type.family() == Family.INTEGER
                && !sql.is(span.from() - 2, "HEX")) {
            String width = type.declared().replaceAll("\\D", "");
            edits.replace(span, "LPAD(%1$s, GREATEST(%2$s, LENGTH(%1$s)), '0')".formatted(sql.text(span), width));
        } else if ((type.zerofill() && (kind == Kind.STRING || kind == Kind.UNKNOWN) && !sql.is(span.from() - 2, "HEX"))
                || (maybeJson && kind == Kind.JSON_VALUE)) {
            throw refusal(column);
        } else if (type.family() == Family.TIMESTAMP
                && (kind == Kind.SORTED
                        || kind == Kind.GROUPED
                        || sql.is(sql.enclosing(span.from()) - 1, "UNIX_TIMESTAMP"))) {
            instants.add(column);
        } else if (type.family().hasDate()
                && type.family() != Family.TIMESTAMP
                && !column.nullable()
                && sql.is(span.to(), "IS")
                && sql.is(span.to() + 1, "NULL")
                && inWhere(span)) {
            // In WHERE, IS NULL finds the zero date of a NOT NULL column.
            edits.replace(
                    new Span(span.from(), span.to() + 2), "(%1$s IS NULL OR %1$s + 0 = 0)".formatted(sql.text(span)));
        }
    }

    private boolean inWhere(Span span) {
        Block block = requireNonNull(staging.structure().blockAt(span.from()));
        return block.clause(Clause.WHERE).contains(span.from()) && !sql.is(span.from() - 1, "NOT");
    }

    /** Inside an expression an alias no longer hides a column of its name, so the aliased column is written out. */
    private String sorted(Span key) {
        Block block = requireNonNull(staging.structure().blockAt(key.from()));
        return block.items().stream()
                .filter(item -> key.size() == 1
                        && block.clause(Clause.ORDER).contains(key.from())
                        && sql.name(key.from()).equalsIgnoreCase(item.alias()))
                .map(item -> sql.text(item.expression()))
                .findFirst()
                .orElse(sql.text(key));
    }

    private boolean comparesAsNumber(Column column, Span span, List<Span> operands) {
        Set<Boolean> numeric = new HashSet<>();
        for (Span operand : operands) {
            if (!(operand.size() == 1 && sql.is(operand.from(), "NULL"))) {
                numeric.add(isNumber(operand, requireNonNull(staging.structure().blockAt(span.from())))
                        .orElseThrow(() -> refusal(column)));
            }
        }
        if (numeric.size() > 1) {
            throw refusal(column);
        }
        return numeric.contains(true);
    }

    /** Empty where the operand's type cannot be found. */
    private Optional<Boolean> isNumber(Span operand, Block block) {
        Token only = operand.size() == 1 ? sql.get(operand.from()) : Token.NOTHING;
        Parameter parameter =
                only.kind() == Token.Kind.PARAMETER ? staging.execution().parameter(only) : null;
        ColumnName name = ColumnName.of(sql, operand);
        Columns.Origin origin = name == null ? null : staging.columns().resolve(name);
        if (only.kind() == Token.Kind.NUMBER && !only.text().matches("0[xb].*")) {
            return Optional.of(true);
        }
        if (only.kind() == Token.Kind.STRING || origin != null || parameter != null) {
            return Optional.of(isNumber(
                    origin != null
                            ? origin.column().type().family()
                            : parameter != null ? FieldType.family(parameter.type()) : Family.TEXT));
        }
        return Stream.iterate(block, Objects::nonNull, Block::outer)
                .flatMap(scope -> Stream.ofNullable(staging.execution()
                        .tryDescribe("SELECT " + sql.text(operand)
                                + (scope.has(Clause.FROM) ? " FROM " + sql.text(scope.clause(Clause.FROM)) : ""))))
                .findFirst()
                .map(columns -> isNumber(columns.get(0).family()));
    }

    private static boolean isNumber(Family family) {
        return Set.of(Family.INTEGER, Family.DECIMAL, Family.FLOAT, Family.DOUBLE, Family.BIT, Family.YEAR)
                .contains(family);
    }

    private void repairPosition(Block block, Span key) {
        if (key.size() != 1 || !sql.get(key.from()).isInteger()) {
            return;
        }
        Block.Item item = staging.columns().itemAt(block, key);
        if (item != null) {
            Columns.Origin origin = staging.columns().originOf(item);
            if (origin != null && !origin.column().type().members().isEmpty()) {
                edits.replace(key, number(origin.column(), sql.text(item.expression())));
            }
            return;
        }
        // Behind a star, the server can say what the position holds.
        List<ResultColumn> columns = staging.execution()
                .tryDescribe("SELECT " + sql.text(block.clause(Clause.SELECT)) + " FROM "
                        + sql.text(block.clause(Clause.FROM)));
        ResultColumn column = columns == null
                ? null
                : columns.get(Integer.parseInt(sql.get(key.from()).text()) - 1);
        if (column == null || column.has(ResultColumn.ENUM) || column.has(ResultColumn.SET)) {
            throw Refusal.SYNTAX.of("ORDER BY " + sql.text(key));
        }
    }

    /** MariaDB sorts groups unasked, by an ENUM's position. */
    private void sortGroups() {
        Block block = staging.structure().root().only();
        if (block == null
                || !sql.dialect().version().mariaDb()
                || !block.has(Clause.GROUP)
                || block.has(Clause.ORDER)
                || block.has(Clause.WINDOW)
                || sql.has(block.clause(Clause.GROUP), Set.of("ROLLUP", "DESC"))) {
            return;
        }
        List<String> keys = new ArrayList<>();
        boolean needed = false;
        for (Span key : sql.list(block.clause(Clause.GROUP))) {
            Block.Item item = staging.columns().itemAt(block, key);
            ColumnName name = ColumnName.of(sql, item == null ? key : item.expression());
            Columns.Origin origin = name == null ? null : staging.columns().resolve(name);
            boolean listed = name != null
                    && origin != null
                    && !origin.column().type().members().isEmpty()
                    && origin.column().type().membersKnown();
            keys.add(
                    name != null && origin != null && listed
                            ? number(origin.column(), sql.text(name.span()))
                            : edits.render(key));
            needed |= listed;
        }
        if (needed) {
            edits.append(
                    block.clause(block.has(Clause.HAVING) ? Clause.HAVING : Clause.GROUP)
                                    .to()
                            - 1,
                    "ORDER BY " + String.join(", ", keys));
        }
    }

    /** The number that an ENUM or SET stands for: an integer on MariaDB, and a double on MySQL. */
    private String number(Column column, String value) {
        ColumnType type = column.type();
        if (!type.membersKnown()) {
            throw refusal(column);
        }
        List<String> labels = type.members().stream()
                .map(member -> Values.literal(type, member.getBytes(UTF_8), ZoneOffset.UTC))
                .toList();
        String number = type.family() == Family.ENUM
                ? "FIELD(" + value + ", " + String.join(", ", labels) + ")"
                : IntStream.range(0, labels.size())
                        .mapToObj(i -> "(FIND_IN_SET(" + labels.get(i) + ", " + value + ") > 0) << " + i)
                        .collect(joining(" | ", "(", ")"));
        return "(" + number + " + IF(" + value + " IS NULL, NULL, "
                + (sql.dialect().version().mariaDb() ? "0" : "0e0") + "))";
    }

    private static SqlError refusal(Column column) {
        ColumnType type = column.type();
        String name = column.name();
        return type.zerofill()
                ? Refusal.TYPE_USE.of("ZEROFILL", name, "write " + name + " + 0 for its number")
                : type.members().isEmpty()
                        ? Refusal.TYPE_USE.of("JSON", name, "write JSON_EXTRACT(" + name + ", '$')")
                        : Refusal.TYPE_USE.of(
                                type.family(),
                                name,
                                "write CONCAT(" + name + ") for its label or " + name + " + 0 for its number");
    }
}
