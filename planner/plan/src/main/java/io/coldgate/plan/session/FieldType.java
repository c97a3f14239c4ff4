package io.coldgate.plan.session;

import io.coldgate.core.value.TypeFamily;

/** The protocol's type codes. */
public final class FieldType {
    public static final int DECIMAL = 0;
    public static final int TINY = 1;
    public static final int SHORT = 2;
    public static final int LONG = 3;
    public static final int FLOAT = 4;
    public static final int DOUBLE = 5;
    public static final int NULL = 6;
    public static final int TIMESTAMP = 7;
    public static final int LONGLONG = 8;
    public static final int INT24 = 9;
    public static final int DATE = 10;
    public static final int TIME = 11;
    public static final int DATETIME = 12;
    public static final int YEAR = 13;
    public static final int VARCHAR = 15;
    public static final int BIT = 16;
    public static final int JSON = 245;
    public static final int NEWDECIMAL = 246;
    public static final int BLOB = 252;
    public static final int VAR_STRING = 253;
    public static final int STRING = 254;
    public static final int GEOMETRY = 255;

    private FieldType() {}

    /** The bytes that a value takes in the binary protocol, or -1 where a length comes before it. */
    public static int binaryWidth(int type) {
        return switch (type) {
            case NULL -> 0;
            case TINY -> 1;
            case SHORT, YEAR -> 2;
            case LONG, INT24, FLOAT -> 4;
            case LONGLONG, DOUBLE -> 8;
            default -> -1;
        };
    }

    /** The kind of value; every string is {@link TypeFamily#TEXT}. */
    public static TypeFamily family(int type) {
        return switch (type) {
            case TINY, SHORT, LONG, INT24, LONGLONG -> TypeFamily.INTEGER;
            case DECIMAL, NEWDECIMAL -> TypeFamily.DECIMAL;
            case FLOAT -> TypeFamily.FLOAT;
            case DOUBLE -> TypeFamily.DOUBLE;
            case TIMESTAMP -> TypeFamily.TIMESTAMP;
            case DATE -> TypeFamily.DATE;
            case TIME -> TypeFamily.TIME;
            case DATETIME -> TypeFamily.DATETIME;
            case YEAR -> TypeFamily.YEAR;
            case BIT -> TypeFamily.BIT;
            case JSON -> TypeFamily.JSON;
            case GEOMETRY -> TypeFamily.GEOMETRY;
            default -> TypeFamily.TEXT;
        };
    }
}
