package io.coldgate.sql.parser;

/** Ends the attempt to parse a part of a statement, which then becomes an opaque node. */
final class UnknownSyntax extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int index;

    UnknownSyntax(int index) {
        super(null, null, false, false);
        this.index = index;
    }

    /** The token that could not be read. */
    int index() {
        return index;
    }
}
