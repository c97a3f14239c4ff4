package io.coldgate.plan.calcite;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rel.type.RelDataTypeSystemImpl;
import org.apache.calcite.sql.type.SqlTypeName;
import org.jspecify.annotations.Nullable;

/** MySQL's types as Calcite's. Every one is nullable, because on MySQL a NOT NULL date can be found by IS NULL. */
final class MySqlTypes extends RelDataTypeSystemImpl {
    private static final int MAX_DECIMAL_DIGITS = 65;
    private static final int MAX_DECIMAL_SCALE = 38;
    private static final int MAX_SECOND_DIGITS = 6;
    private static final int UNSIGNED_BIGINT_DIGITS = 20;

    @Override
    public int getMaxPrecision(SqlTypeName name) {
        return switch (name) {
            case DECIMAL -> MAX_DECIMAL_DIGITS;
            case TIME, TIMESTAMP -> MAX_SECOND_DIGITS;
            default -> super.getMaxPrecision(name);
        };
    }

    @Override
    public int getMaxScale(SqlTypeName name) {
        return name == SqlTypeName.DECIMAL ? MAX_DECIMAL_SCALE : super.getMaxScale(name);
    }

    static SqlTypeName nameOf(@Nullable TypeFamily family) {
        if (family == null) {
            return SqlTypeName.ANY;
        }
        return switch (family) {
            case INTEGER, BIT, YEAR -> SqlTypeName.BIGINT;
            case DECIMAL -> SqlTypeName.DECIMAL;
            case FLOAT, DOUBLE -> SqlTypeName.DOUBLE;
            case DATE -> SqlTypeName.DATE;
            case DATETIME, TIMESTAMP -> SqlTypeName.TIMESTAMP;
            case TIME -> SqlTypeName.TIME;
            case TEXT, ENUM, SET, JSON -> SqlTypeName.VARCHAR;
            case BINARY, GEOMETRY -> SqlTypeName.VARBINARY;
        };
    }

    /** Whether Calcite compares the two without a conversion, whose rules would not be MySQL's. */
    static boolean comparable(@Nullable TypeFamily one, @Nullable TypeFamily other) {
        return one == null
                || other == null
                || nameOf(one).getFamily() == nameOf(other).getFamily();
    }

    static RelDataType of(QueryShape.Field field, RelDataTypeFactory types) {
        SqlTypeName name = nameOf(field.family());
        ColumnType column = field.archived() == null ? null : field.archived().type();
        return types.createTypeWithNullability(
                column == null ? types.createSqlType(name) : sized(name, column, types), true);
    }

    private static RelDataType sized(SqlTypeName name, ColumnType column, RelDataTypeFactory types) {
        return switch (name) {
            case DECIMAL -> types.createSqlType(name, column.precision(), column.scale());
            case TIME, TIMESTAMP -> types.createSqlType(name, column.scale());
            case BIGINT ->
                column.unsigned() && column.precision() == Long.SIZE
                        ? types.createSqlType(SqlTypeName.DECIMAL, UNSIGNED_BIGINT_DIGITS, 0)
                        : types.createSqlType(name);
            default -> types.createSqlType(name);
        };
    }
}
