package io.coldgate.execution.stage;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives a rewritten statement's result the names, types and zero padding of the statement that the client sent. */
final class ResultMetadataRestorer extends ResultSink.Forwarding {
    /** The protocol's codes for ENUM and SET, which a table's own column never has. */
    private static final Set<Integer> LISTED_TYPES = Set.of(247, 248);

    private final List<ResultColumn> original;
    private final BitSet retyped;
    private final boolean binary;
    private final boolean hasParameters;
    private final List<ResultColumn> sent = new ArrayList<>();
    private List<ResultColumn> produced = List.of();

    /**
     * Takes the original's description wherever it is the better one.
     *
     * @param retyped the columns whose types the rewrite has changed, such as those computed from an ENUM or SET
     * @param hasParameters an expression's type can depend on one, which the server had not seen when it described it
     */
    ResultMetadataRestorer(
            ResultSink next, List<ResultColumn> original, BitSet retyped, boolean binary, boolean hasParameters) {
        super(next);
        this.retyped = retyped;
        this.original = original;
        this.binary = binary;
        this.hasParameters = hasParameters;
    }

    @Override
    public void columns(List<ResultColumn> columns) {
        if (columns.size() != original.size()) {
            throw Refusal.FAILURE.of("a table's columns changed while the statement ran; try again");
        }
        produced = columns;
        for (int i = 0; i < columns.size(); i++) {
            ResultColumn was = original.get(i);
            ResultColumn is = columns.get(i);
            boolean certain = !onlyPrepared(was, is)
                    && (was.stored() || (!hasParameters && (retyped.get(i) || !changedByPlan(was, is))));
            boolean sameCells = FieldType.binaryWidth(was.type()) == FieldType.binaryWidth(is.type())
                    && (was.family() == is.family() || (isString(was) && isString(is)));
            sent.add(certain && (!binary || sameCells || converts(is, was)) ? was : is.named(was));
        }
        super.columns(sent);
    }

    /** MySQL prepares COALESCE(an ENUM) with a type that it cannot send as binary, and a derived table's YEAR(d) as a YEAR. */
    private boolean onlyPrepared(ResultColumn was, ResultColumn is) {
        return (LISTED_TYPES.contains(was.type()) && (binary || isMaterializedString(is)))
                || (was.family() == TypeFamily.YEAR && is.family() == TypeFamily.INTEGER);
    }

    /** A temporary table narrows an expression's integer and makes VARCHAR of its CHAR, which preparing does not show. */
    private static boolean changedByPlan(ResultColumn was, ResultColumn is) {
        boolean integers =
                Set.of(TypeFamily.INTEGER, TypeFamily.YEAR, TypeFamily.BIT).contains(was.family())
                        && is.family() == TypeFamily.INTEGER;
        return was.type() != is.type()
                && (integers
                        || was.type() == FieldType.NULL
                        || (was.type() == FieldType.STRING && isMaterializedString(is)));
    }

    /** The server describes a computed string as having any number of decimals, and a temporary table's as having none. */
    private static boolean isMaterializedString(ResultColumn column) {
        return column.decimals() == 0;
    }

    private static boolean isString(ResultColumn column) {
        return Set.of(TypeFamily.TEXT, TypeFamily.JSON, TypeFamily.GEOMETRY, TypeFamily.BIT, TypeFamily.DECIMAL)
                .contains(column.family());
    }

    /** A UNION widens integers, and an ENUM's number is rebuilt as a double. */
    private static boolean converts(ResultColumn from, ResultColumn to) {
        return to.family() == TypeFamily.INTEGER
                && (from.family() == TypeFamily.INTEGER || from.family() == TypeFamily.DOUBLE);
    }

    @Override
    public void row(byte[] @Nullable [] cells) {
        for (int i = 0; i < cells.length; i++) {
            byte[] cell = cells[i];
            ResultColumn column = sent.get(i);
            if (cell != null
                    && binary
                    && column.type() != produced.get(i).type()
                    && converts(produced.get(i), column)) {
                cells[i] = Arrays.copyOf(
                        ByteBuffer.allocate(8)
                                .order(ByteOrder.LITTLE_ENDIAN)
                                .putLong(integer(cell, produced.get(i)))
                                .array(),
                        FieldType.binaryWidth(column.type()));
            } else if (cell != null && column.stored() && (!binary || column.family() == TypeFamily.DECIMAL)) {
                cells[i] = column.zeroFilled(cell);
            }
        }
        super.row(cells);
    }

    private static long integer(byte[] cell, ResultColumn column) {
        long bits = ByteBuffer.wrap(Arrays.copyOf(cell, 8))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
        int spare = 64 - 8 * cell.length;
        return column.family() == TypeFamily.DOUBLE
                ? (long) Double.longBitsToDouble(bits)
                : column.has(ResultColumn.UNSIGNED) ? bits : bits << spare >> spare;
    }
}
