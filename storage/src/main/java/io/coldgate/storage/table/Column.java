package io.coldgate.storage.table;

import io.coldgate.storage.mysql.Sql;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column of an archived table.
 *
 * @param id names the column in files, whatever it is later called; the Parquet field id
 * @param position its place in the table and in a row, from 0
 */
public record Column(int id, int position, String name, ColumnType type, boolean nullable, boolean invisible) {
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
