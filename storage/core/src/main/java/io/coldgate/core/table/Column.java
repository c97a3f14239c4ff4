package io.coldgate.core.table;

import io.coldgate.core.mysql.Sql;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Values;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A column of an archived table.
 *
 * @param id names the column in files, whatever it is later called; the Parquet field id
 * @param position its place in the table and in a row, from 0
 * @param initial what the rows of a file without the column hold: a long in decimal, bytes in hex, or null for NULL
 */
public record Column(
        int id,
        int position,
        String name,
        ColumnType type,
        boolean nullable,
        boolean invisible,
        @Nullable String initial) {
    public Column(int id, int position, String name, ColumnType type, boolean nullable, boolean invisible) {
        this(id, position, name, type, nullable, invisible, null);
    }

    /** This definition, with the id and initial value that the column has in the archive. */
    public Column as(int archivedId, @Nullable Object value) {
        String text = value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : Objects.toString(value, null);
        return new Column(archivedId, position, name, type, nullable, invisible, text);
    }

    public @Nullable Object initialValue() {
        return initial == null
                ? null
                : type.heldAsBytes() ? HexFormat.of().parseHex(initial) : (Object) Long.valueOf(initial);
    }

    public String sql() {
        return Sql.name(name);
    }

    public String readExpression() {
        return Values.readExpression(type, sql());
    }

    /** Reads a row of these columns' {@linkplain #readExpression read expressions}. */
    public static @Nullable Object[] parseRow(List<Column> columns, byte[][] cells) {
        @Nullable Object[] row = new Object[columns.size()];
        for (int i = 0; i < row.length; i++) {
            row[i] = Values.parse(columns.get(i).type(), cells[i]);
        }
        return row;
    }
}
