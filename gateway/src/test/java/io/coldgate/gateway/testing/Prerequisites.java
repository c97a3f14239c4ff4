package io.coldgate.gateway.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

/** Data and programs that a developer's machine may lack. In CI, which sets {@code CI=true}, a missing one fails the test. */
public final class Prerequisites {
    private static final boolean CI = Boolean.parseBoolean(System.getenv("CI"));

    private Prerequisites() {}

    /** Outside CI, skips the test if the thing is missing. */
    public static void require(String what, boolean present) {
        assumeTrue(available(what, present), "needs " + what);
    }

    /** For a test that can run in part without the thing. */
    public static boolean available(String what, boolean present) {
        assertThat(present || !CI).as("CI must have " + what).isTrue();
        return present;
    }
}
