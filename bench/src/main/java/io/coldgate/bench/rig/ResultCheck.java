package io.coldgate.bench.rig;

/** Stops a benchmark whose sides did not do the same work. */
public final class ResultCheck {
    private ResultCheck() {}

    public static void require(String what, Object expected, Object actual) {
        if (!expected.equals(actual)) {
            throw new IllegalStateException(what + ": expected " + expected + ", got " + actual);
        }
    }
}
