package io.coldgate.sql.tree;

/** The operators that take one or two plain operands, and the logical ones. Synonyms such as {@code !=} have one constant. */
public enum Operator {
    OR("OR"),
    XOR("XOR"),
    AND("AND"),
    NOT("NOT"),
    EQUAL("="),
    NULL_SAFE_EQUAL("<=>"),
    NOT_EQUAL("<>"),
    LESS("<"),
    LESS_OR_EQUAL("<="),
    GREATER(">"),
    GREATER_OR_EQUAL(">="),
    LIKE("LIKE"),
    REGEXP("REGEXP"),
    SOUNDS_LIKE("SOUNDS LIKE"),
    MEMBER_OF("MEMBER OF"),
    BIT_OR("|"),
    BIT_AND("&"),
    SHIFT_LEFT("<<"),
    SHIFT_RIGHT(">>"),
    PLUS("+"),
    MINUS("-"),
    TIMES("*"),
    DIVIDE("/"),
    DIV("DIV"),
    MOD("%"),
    BIT_XOR("^"),
    BIT_NOT("~"),
    /** {@code ||} under PIPES_AS_CONCAT. */
    CONCAT("||"),
    BINARY("BINARY"),
    JSON_EXTRACT("->"),
    JSON_UNQUOTE("->>");

    private final String sql;

    Operator(String sql) {
        this.sql = sql;
    }

    public String sql() {
        return sql;
    }

    public boolean isComparison() {
        return switch (this) {
            case EQUAL, NULL_SAFE_EQUAL, NOT_EQUAL, LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL -> true;
            default -> false;
        };
    }

    /** Whether it reads its operands as numbers. The bit operators do. */
    public boolean isArithmetic() {
        return switch (this) {
            case BIT_OR, BIT_AND, SHIFT_LEFT, SHIFT_RIGHT, PLUS, MINUS, TIMES, DIVIDE, DIV, MOD, BIT_XOR, BIT_NOT ->
                true;
            default -> false;
        };
    }
}
