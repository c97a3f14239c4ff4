package io.coldgate.sql.lexer;

/** The tokens from {@code from} up to but not including {@code to}. */
public record Span(int from, int to) {
    public static final Span EMPTY = new Span(0, 0);

    public boolean isEmpty() {
        return from >= to;
    }

    public int size() {
        return to - from;
    }

    public boolean contains(int index) {
        return index >= from && index < to;
    }

    /** From the start of this span to the end of a later one. */
    public Span through(Span last) {
        return new Span(from, last.to);
    }
}
