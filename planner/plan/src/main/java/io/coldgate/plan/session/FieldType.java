package io.coldgate.plan.session;

import io.coldgate.storage.value.Family;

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

    /** The kind of value; every string is {@link Family#TEXT}. */
    public static Family family(int type) {
        return switch (type) {
            case TINY, SHORT, LONG, INT24, LONGLONG -> Family.INTEGER;
            case DECIMAL, NEWDECIMAL -> Family.DECIMAL;
            case FLOAT -> Family.FLOAT;
            case DOUBLE -> Family.DOUBLE;
            case TIMESTAMP -> Family.TIMESTAMP;
            case DATE -> Family.DATE;
            case TIME -> Family.TIME;
            case DATETIME -> Family.DATETIME;
            case YEAR -> Family.YEAR;
            case BIT -> Family.BIT;
            case JSON -> Family.JSON;
            case GEOMETRY -> Family.GEOMETRY;
            default -> Family.TEXT;
        };
    }
}
